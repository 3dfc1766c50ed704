// A live picture, which goes dark as soon as it stops being live.

import {query, request, sleep} from "./api.js";
import {html, useLayoutEffect, useRef, useState} from "./html.js";
import {outline} from "./shapes.js";

const FRESH_MS = 2000;
const DRAG_PX = 8;

const padded = ([x0, y0, x1, y1]) => [x0 - 0.005, y0 - 0.008, x1 + 0.005, y1 + 0.008]; // or it hides a small flame

const findings = ({regions = [], footprint = []}) => [
  footprint.length > 0 && outline("footprint", {points: footprint}),
  regions.map(({box, verdict}) => outline(verdict, {box: padded(box), name: verdict})),
];

export function spot({clientX, clientY}, picture) {
  const {left, top, width, height} = picture.getBoundingClientRect();
  return [(clientX - left) / width, (clientY - top) / height].map(
    each => +Math.min(Math.max(each, 0), 1).toFixed(4),
  );
}

// Gives the box being dragged, and the handlers. `onPick` gets a box, which has no size for a click.
export function usePicking(onPick) {
  const start = useRef(),
    [band, setBand] = useState();
  function boxTo(event) {
    const from = start.current,
      dragged = Math.hypot(event.clientX - from.clientX, event.clientY - from.clientY) > DRAG_PX;
    const [[x0, y0], [x1, y1]] = [from, dragged ? event : from].map(each => spot(each, event.currentTarget));
    return [Math.min(x0, x1), Math.min(y0, y1), Math.max(x0, x1), Math.max(y0, y1)];
  }
  const end = () => setBand((start.current = null));
  const handlers = onPick && {
    onPointerDown(event) {
      if (event.button !== 0) return;
      start.current = event;
      event.currentTarget.setPointerCapture(event.pointerId);
    },
    onPointerMove: event => start.current && setBand(boxTo(event)),
    onPointerUp: event => (start.current && onPick(boxTo(event)), end()),
    onPointerCancel: end,
  };
  return [band && outline("draft", {box: band}), handlers];
}

// Draws until `signal` aborts, and only while the page can be seen. `show` gets the overlay, or null when dark.
async function drawLive(canvas, role, camera, show, signal) {
  let expiry, seen;
  function darken() {
    canvas.getContext("2d").clearRect(0, 0, canvas.width, canvas.height);
    show(null);
  }
  async function drawNext(after) {
    const response = await request("GET", `live/${role}?${query({camera, after})}`, undefined, FRESH_MS);
    if (response.status === 204) return darken();
    const picture = await createImageBitmap(await response.blob());
    if (canvas.width !== picture.width || canvas.height !== picture.height)
      Object.assign(canvas, {width: picture.width, height: picture.height});
    canvas.getContext("2d").drawImage(picture, 0, 0);
    picture.close();
    show(JSON.parse(response.headers.get("X-Overlay")));
    clearTimeout(expiry);
    expiry = setTimeout(darken, FRESH_MS);
    return response.headers.get("X-Frame");
  }
  document.addEventListener("visibilitychange", darken, {signal}); // a phone that sleeps stops the timer too
  while (!signal.aborted)
    seen = document.hidden ? await sleep(200) : await drawNext(seen).catch(() => (darken(), sleep(500)));
}

// With a `title` it has a caption, which says "live" only while that is beyond doubt.
export function LivePicture({role, camera, still, onPick, title, note, children}) {
  const canvas = useRef(),
    [found, setFound] = useState(null);
  const [band, handlers] = usePicking(found && onPick);
  useLayoutEffect(() => {
    const leaving = new AbortController();
    drawLive(canvas.current, role, camera, setFound, leaving.signal);
    return () => leaving.abort();
  }, [role, camera]);
  return html`<figure>
    <div class="picture live-${role} ${handlers ? "pickable" : ""}" data-live=${Boolean(found)} ...${handlers}>
      <canvas ref=${canvas} width="960" height="540" role="img" aria-label="Live ${role} picture" />
      <div class="overlay">${children}${found && findings(found)}${band}</div>
      ${still && html`<p class="doubt">This picture has stopped changing</p>`}
      <p class="missing">No live picture from the ${role} camera</p>
    </div>
    ${
      title &&
      html`<figcaption><b><bdi>
      ${title}</bdi>, ${!found ? "no picture" : still ? "may be frozen" : "live"}</b>${note}</figcaption>`
    }
  </figure>`;
}
