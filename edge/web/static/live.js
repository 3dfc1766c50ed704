// A live picture, which goes dark as soon as it stops being live.

import {query, request} from "./api.js";
import {el, fill, sleep} from "./dom.js";
import {outline, overlay} from "./shapes.js";

const FRESH_MS = 2000;
const DRAG_PX = 8;

const padded = ([x0, y0, x1, y1]) => [x0 - 0.005, y0 - 0.008, x1 + 0.005, y1 + 0.008]; // or it hides a small flame

function findings({regions = [], footprint = []}) {
  return [
    footprint.length && outline("footprint", {points: footprint}),
    regions.map(({box, verdict}) => outline(verdict, {box: padded(box), name: verdict})),
  ];
}

// Calls `onPick` with a box, which has no size for a click.
function pickable(surface, onPick) {
  const band = surface.appendChild(overlay());
  let start = null;
  const spot = ({clientX, clientY}) => {
    const {left, top, width, height} = surface.getBoundingClientRect();
    return [(clientX - left) / width, (clientY - top) / height].map(
      each => +Math.min(Math.max(each, 0), 1).toFixed(4),
    );
  };
  const boxTo = event => {
    const dragged = Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY) > DRAG_PX;
    const [[x0, y0], [x1, y1]] = [spot(start), spot(dragged ? event : start)];
    return [Math.min(x0, x1), Math.min(y0, y1), Math.max(x0, x1), Math.max(y0, y1)];
  };
  const end = () => ((start = null), fill(band));
  surface.classList.add("pickable");
  surface.onpointerdown = event => {
    if (event.button !== 0 || surface.dataset.live !== "true") return;
    start = event;
    surface.setPointerCapture(event.pointerId);
  };
  surface.onpointermove = event => start && fill(band, outline("draft", {box: boxTo(event)}));
  surface.onpointerup = event => {
    if (start) onPick(boxTo(event));
    end();
  };
  surface.onpointercancel = end;
}

// It asks for pictures until `signal` aborts, and only while the page can be seen.
export function livePicture(role, camera, signal, onPick) {
  const canvas = el("canvas", {width: 960, height: 540, role: "img", "aria-label": `Live ${role} picture`});
  const found = overlay(),
    marks = overlay();
  const notice = el("p", {class: "missing"}, `No live picture from the ${role} camera`);
  const element = el("div", {class: `picture live-${role}`}, canvas, marks, found, notice);
  if (onPick) pickable(element, onPick);
  let expiry;

  function darken() {
    element.dataset.live = false;
    canvas.getContext("2d").clearRect(0, 0, canvas.width, canvas.height);
    fill(found);
  }

  async function showNext(after) {
    const response = await request("GET", `live/${role}?${query({camera, after})}`, undefined, FRESH_MS);
    if (response.status === 204) return darken();
    const picture = await createImageBitmap(await response.blob());
    if (canvas.width !== picture.width || canvas.height !== picture.height) {
      Object.assign(canvas, {width: picture.width, height: picture.height});
    }
    canvas.getContext("2d").drawImage(picture, 0, 0);
    picture.close();
    fill(found, findings(JSON.parse(response.headers.get("X-Overlay"))));
    element.dataset.live = true;
    clearTimeout(expiry);
    expiry = setTimeout(darken, FRESH_MS);
    return response.headers.get("X-Frame");
  }

  document.addEventListener("visibilitychange", darken, {signal}); // a phone that sleeps stops the timer too
  (async () => {
    let seen;
    while (!signal.aborted) {
      seen = document.hidden ? await sleep(200) : await showNext(seen).catch(() => (darken(), sleep(500)));
    }
  })();
  return {element, marks};
}
