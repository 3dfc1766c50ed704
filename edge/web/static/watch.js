// The first page: open incidents, then the unit's live pictures or the room's units.

import {api, mayAct, session} from "./api.js";
import {arrange, button, el, redraw, reporting, sentence} from "./dom.js";
import {openIncidents, theUnit, world} from "./feed.js";
import {incidentCard} from "./incident.js";
import {livePicture} from "./live.js";
import {areas, loadAreas, outline} from "./shapes.js";
import {unitTiles} from "./units.js";
import {icon} from "./words.js";

const ASK_MS = 2000;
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

function cameras(signal) {
  const {head, has_zoom} = theUnit(),
    steers = head && mayAct();
  const wide = livePicture("wide", signal, steers && (box => reporting(() => api("PUT", "aim", {box}))));
  const zoomCaption = el("figcaption", {});
  const element = el(
    "div",
    {class: "cameras"},
    el(
      "figure",
      {},
      wide.element,
      el("figcaption", {}, el("b", {}, "Wide, live"), steers && "Click or drag to aim the zoom camera"),
    ),
    has_zoom && el("figure", {}, livePicture("zoom", signal).element, zoomCaption),
  );
  let loaded = -Infinity;

  function update() {
    const {head, pauses} = theUnit(),
      paused = areas.zones.filter(zone => Object.hasOwn(pauses, zone.name));
    if (performance.now() - loaded > ASK_MS) {
      loaded = performance.now();
      loadAreas().catch(() => {});
    }
    redraw(wide.marks, [areas.masks, paused], () => [
      paused.map(({name, points}) => outline("zone", {points, name: `Paused: ${name}`})),
      areas.masks.map(({points}) => outline("mask", {points, name: "masked"})),
    ]);
    redraw(zoomCaption, [head?.state, head?.note], () => [
      el("b", {}, "Zoom, live"),
      head && (head.note || `Camera is ${head.state}`),
      steers && head?.state === "with an operator" && button("Back to automatic", () => api("DELETE", "aim")),
    ]);
  }
  return {element, update};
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

export function watchView(signal) {
  const parts =
    session.kind === "unit"
      ? [demoSwitches(), incidentList(), troubleList(() => theUnit().troubles), cameras(signal)]
      : [demoSwitches(), incidentList(), troubleList(() => world.troubles), unitTiles()];
  return {element: parts.map(part => part.element), update: () => parts.forEach(part => part.update())};
}
