// The first page: open incidents, then the unit's live pictures or the room's units.

import {api, mayAct, session} from "./api.js";
import {cameraNumbered, cameraPicker, pausesOf, several} from "./cameras.js";
import {arrange, button, el, redraw, reporting, sentence} from "./dom.js";
import {openIncidents, theUnit, world} from "./feed.js";
import {incidentCard} from "./incident.js";
import {livePicture} from "./live.js";
import {loadAreas, outline} from "./shapes.js";
import {unitTiles} from "./units.js";
import {icon, named} from "./words.js";

const ASK_MS = 2000;
const MOST_SHOWN = 4; // a browser opens six connections to one server, and the state needs one
const CLIP_DUE_MS = 120000;

// Clips are looked up apart from the state, which must never wait for the disk.
// The lead-up comes first, and the whole clip replaces it.
function clipFinder() {
  const clips = new Map();
  return ({id, alarmed}) => {
    const key = `${id} ${alarmed}`,
      now = performance.now();
    const clip = clips.get(key) ?? clips.set(key, {first: now, asked: -Infinity}).get(key);
    if (alarmed && now - clip.first < CLIP_DUE_MS && now - clip.asked > ASK_MS) {
      clip.asked = now;
      api("GET", `incidents/${id}`).then(
        ({media}) => (clip.url = media.latest_clip),
        () => {},
      );
    }
    return clip.url;
  };
}

function incidentList() {
  const element = el("div", {class: "incidents"}),
    clipOf = session.kind === "unit" && clipFinder();
  let cards = new Map();
  function update() {
    const incidents = openIncidents();
    cards = new Map(incidents.map(({id}) => [id, cards.get(id) ?? incidentCard()]));
    for (const each of incidents)
      cards.get(each.id).update({...each, media: {...each.media, clip: clipOf && clipOf(each)}});
    arrange(
      element,
      [...cards.values()].map(card => card.element),
    );
  }
  return {element, update};
}

export function troubleList(troubles) {
  const element = el("ul", {class: "troubles"});
  const draw = messages => messages.map(message => el("li", {}, icon("trouble"), sentence(message)));
  return {element, update: () => redraw(element, troubles(), () => draw(Object.values(troubles())))};
}

function wideFigure({name, served}, signal) {
  const steers = served && mayAct();
  const aim = box => reporting(() => api("PUT", "aim", {box, camera: name}));
  const wide = livePicture("wide", name, signal, steers && aim);
  const title = el("b", {}, several() ? named(name) : "Wide", ", live");
  const caption = el("figcaption", {}, title, steers && "Click or drag to aim the zoom camera");
  let loaded = -Infinity,
    areas = {zones: [], masks: []};

  function update() {
    if (performance.now() - loaded > ASK_MS) {
      loaded = performance.now();
      loadAreas(name).then(
        fresh => (areas = fresh),
        () => {},
      );
    }
    const paused = areas.zones.filter(zone => pausesOf(name).some(pause => pause.zone === zone.name)),
      masks = areas.masks.filter(mask => mask.in_hours);
    redraw(wide.marks, [masks, paused], () => [
      paused.map(({name, points}) => outline("zone", {points, name: `Paused: ${name}`})),
      masks.map(({points}) => outline("mask", {points, name: "masked"})),
    ]);
  }
  return {element: el("figure", {}, wide.element, caption), update};
}

function zoomFigure(signal) {
  const caption = el("figcaption", {});
  function update() {
    const {head} = theUnit();
    redraw(caption, [head?.state, head?.note], () => [
      el("b", {}, "Zoom, live"),
      head && (head.note || `Camera is ${head.state}`),
      mayAct() && head?.state === "with an operator" && button("Back to automatic", () => api("DELETE", "aim")),
    ]);
  }
  return {element: el("figure", {}, livePicture("zoom", null, signal).element, caption), update};
}

function cameras(signal, number) {
  const {cameras, has_zoom} = theUnit(),
    chosen = cameraNumbered(number);
  const shown = chosen ? [chosen] : cameras.slice(0, cameras.length > MOST_SHOWN ? 1 : MOST_SHOWN);
  const figures = [...shown.map(each => wideFigure(each, signal)), ...(has_zoom ? [zoomFigure(signal)] : [])];
  const grid = el(
    "div",
    {class: "cameras"},
    figures.map(each => each.element),
  );
  return [cameraPicker("watch", shown), {element: grid, update: () => figures.forEach(each => each.update())}];
}

function demoSwitches() {
  const buttons = el("div", {class: "actions simulator", role: "group", "aria-label": "Simulator"});
  const draw = ({name, label, on}) =>
    button(label, () => api("PUT", `demo/${name}`, {on: !on}), {class: on && "on"});
  return {
    element: mayAct() && buttons,
    update: () => redraw(buttons, world.switches, () => world.switches.map(draw)),
  };
}

export function watchView(signal, number) {
  const parts =
    session.kind === "unit"
      ? [demoSwitches(), incidentList(), troubleList(() => theUnit().troubles), ...cameras(signal, number)]
      : [demoSwitches(), incidentList(), troubleList(() => world.troubles), unitTiles()];
  return {element: parts.map(part => part.element), update: () => parts.forEach(part => part.update())};
}
