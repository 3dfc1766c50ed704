// The first page: open incidents, beside the unit's live pictures or the room's units.

import {api, inRoom, mayAct, query} from "./api.js";
import {Notices} from "./banner.js";
import {alarmAt, cameraNumbered, CameraPicker, pausesAt, several} from "./cameras.js";
import {troublesOf} from "./conditions.js";
import {openIncidents, theUnit, useLoaded, world} from "./feed.js";
import {html, useRef} from "./html.js";
import {Card} from "./incident.js";
import {LivePicture} from "./live.js";
import {outline} from "./shapes.js";
import {Units} from "./units.js";
import {act, Button} from "./widgets.js";

const MOST_SHOWN = 3; // a browser opens six connections to one server: for these, the zoom, the state and a click
const HOLD_MS = {mouse: 30000, touch: 5000};
const LINGER_MS = 3000;

// While a hand is on the list nothing in it moves: new cards join the end, and closed ones keep their places.
function useHeldOrder(incidents) {
  const hold = useRef({until: 0, shown: []}).current,
    held = performance.now() < hold.until;
  const open = new Map(incidents.map(each => [each.id, each])),
    placed = new Set(hold.shown.map(each => each.id));
  hold.shown = held
    ? [
        ...hold.shown.map(each => open.get(each.id) ?? {...each, gone: true}),
        ...incidents.filter(each => !placed.has(each.id)),
      ]
    : incidents;
  const touch = ({pointerType}) => (hold.until = performance.now() + (HOLD_MS[pointerType] ?? HOLD_MS.touch));
  const onMouseLeave = () => (hold.until = Math.min(hold.until, performance.now() + LINGER_MS));
  return [
    hold.shown,
    {onPointerMove: touch, onPointerDown: touch, onMouseLeave, "data-held": held ? "true" : null},
  ];
}

function Closed({incident}) {
  const {value} = useLoaded(`incidents/${incident.id}`, world.revision);
  return html`<${Card} incident=${value?.closed ? value : {...incident, state: "closed", reset_by: "an operator"}} />`;
}

function Incidents() {
  const [incidents, holding] = useHeldOrder(openIncidents());
  return html`<div class="incidents" ...${holding}>
    ${incidents.map(each => html`<${each.gone ? Closed : Card} key=${each.id} incident=${each} />`)}
  </div>`;
}

function Wide({camera: {name, served, still}}) {
  const {zones = [], masks = []} = useLoaded(`areas?${query({camera: name})}`).value ?? {};
  const aims = useRef(0);
  async function aim(box) {
    const mine = ++aims.current;
    await api("PUT", "aim", {box, camera: name}).catch(error => {
      if (mine === aims.current) throw error; // or a later click took its place
    });
  }
  const paused = zones.filter(zone => pausesAt(name).some(pause => pause.zone === zone.name));
  const steers = served && mayAct();
  return html`<${LivePicture} role="wide" camera=${name} still=${still}
    onPick=${steers && (box => act(() => aim(box)))}
    title=${several() ? name : "Wide"} note=${steers && "Click or drag to aim the zoom camera"}>
    ${paused.map(({name, points}) => outline("zone", {points, name: `Paused: ${name}`}))}
    ${masks.filter(mask => mask.in_hours).map(({points}) => outline("mask", {points, name: "masked"}))}
  <//>`;
}

function Zoom() {
  const {head, zoom_still} = theUnit();
  const note = html`
    ${head && (head.note || `Camera is ${head.state}`)}
    ${
      mayAct() &&
      head?.state === "with an operator" &&
      html`<${Button} work=${() => api("DELETE", "aim")}>Back to automatic<//>`
    }
  `;
  return html`<${LivePicture} role="zoom" still=${zoom_still} title="Zoom" note=${note} />`;
}

function Cameras({number}) {
  const {cameras, has_zoom} = theUnit(),
    chosen = cameraNumbered(number);
  const room = MOST_SHOWN + !has_zoom,
    first = cameras.toSorted((a, b) => alarmAt(b.name) - alarmAt(a.name)).slice(0, room);
  const shown = chosen ? [chosen] : cameras.filter(each => first.includes(each));
  return html`
    <${CameraPicker} view="watch" chosen=${chosen} unchosen=${cameras.length > room ? "Alarms first" : "All"} />
    <div class="cameras">${shown.map(each => html`<${Wide} key=${each.name} camera=${each} />`)}${
      has_zoom && html`<${Zoom} key="" />`
    }</div>
    <${Notices} kind="trouble" items=${troublesOf(theUnit())} />
  `;
}

const demoSwitch = ({name, label, on}) =>
  html`<${Button} key=${name} class=${on ? "on" : null} work=${() => api("PUT", `demo/${name}`, {on: !on})}>
    ${label}<//>`;

export const Watch = ({subject}) => html`
  <div class="actions simulator" role="group" aria-label="Simulator">
    ${mayAct() && world.switches.map(demoSwitch)}</div>
  <div class="watch">
    <${Incidents} />
    <div class="stack">${inRoom() ? html`<${Units} />` : html`<${Cameras} number=${subject} />`}</div>
  </div>
`;
