// The room's units, the worst first.

import {api, mayAct, query} from "./api.js";
import {Notices} from "./banner.js";
import {pausesOf, troublesOf} from "./conditions.js";
import {world} from "./feed.js";
import {html, useState} from "./html.js";
import {askFirst, Button, Dialog, Entry, openDialog, Pairs} from "./widgets.js";
import {compare, count, dated, icon, named, sentence} from "./words.js";

const STATES = ["fire", "lost", "trouble", "suspect", "paused", "watching"];

export const vitals = ({health, backlog, version}) => [
  ["Version", version],
  ["Temperature", health.temperature != null && `${health.temperature.toFixed(0)} °C`],
  [
    "Processor",
    health.load != null &&
      `${health.load.toFixed(0)}% busy${health.throttled ? ", slowed by the board" : ""}`,
  ],
  ["Camera", health.fps != null && `${health.fps.toFixed(1)} frames a second`],
  ["Analysis", health.analysis_hz != null && `${health.analysis_hz.toFixed(1)} frames a second`],
  ...Object.entries(backlog).map(([channel, waiting]) => [
    `Channel ${channel}`,
    `${count(waiting, "event")} waiting`,
  ]),
];

// Every one that holds, the worst first.
function statesOf(unit) {
  const holds = {
    fire: unit.state === "fire",
    lost: unit.lost,
    trouble: !unit.lost && (unit.state === "trouble" || troublesOf(unit).length),
    suspect: unit.incidents.some(each => !each.alarmed),
    paused: unit.paused.length,
  };
  const states = STATES.filter(state => holds[state]);
  return states.length ? states : ["watching"];
}

function Details({name}) {
  const unit = world.units.get(name);
  if (!unit)
    return html`<${Dialog} title=${name} leave="Close"><p>It has been removed from the room.</p><//>`;
  const text = `${name} leaves the page until it speaks again. Any open incident is recorded as never reset.`;
  const remove = () =>
    askFirst("Remove this unit?", text, "Remove", () => api("DELETE", `units?${query({name})}`));
  const actions =
    mayAct() && html`<${Button} disabled=${!unit.lost} work=${remove}>Remove from the room…<//>`;
  const rows = [
    ["State", sentence(statesOf(unit).join(", ")) + (unit.lost ? ". The rest is what it last said." : "")],
    ["Last heard", unit.heard && dated(unit.heard)],
    ["Last test alarm", unit.tested && dated(unit.tested)],
    ["Cameras", unit.cameras.length > 1 && unit.cameras.map(each => each.name).join(", ")],
    ...vitals(unit),
  ];
  return html`<${Dialog} title=${name} leave="Close" actions=${actions}>
    <${Notices} kind="trouble" items=${troublesOf(unit)} />
    <${Notices} kind="paused" items=${pausesOf(unit)} />
    <${Pairs} rows=${rows} />
    <a href="#history?${query({unit: name})}" onClick=${() => (world.dialog = null)}>Its history</a>
  <//>`;
}

function note(unit, states) {
  const troubles = troublesOf(unit),
    several = troubles.length > 1 ? `${troubles.length} troubles: ` : "";
  const others = states.filter(state => state !== "trouble");
  const trouble = states.includes("trouble") && several + (troubles[0]?.text ?? "Trouble");
  return [sentence(others.join(", ")), trouble].filter(Boolean).join(". ");
}

const tiles = new WeakMap(); // of the same unit the same tile, which is then not drawn again

function tile({unit, states}) {
  if (tiles.has(unit)) return tiles.get(unit);
  const text = note(unit, states),
    open = () => openDialog(Details, {name: unit.name});
  const drawn = html`<button key=${unit.name} class="unit ${states[0]}" title=${text} onClick=${open}>
    <b>${named(unit.name)}</b><span class="icons">${states.map(icon)}</span><span class="note">${text}</span>
  </button>`;
  return tiles.set(unit, drawn).get(unit);
}

export function Units() {
  const [search, setSearch] = useState("");
  const all = [...world.units.values()].map(unit => ({unit, states: statesOf(unit)}));
  const found = all
    .filter(({unit}) => unit.name.toLowerCase().includes(search.trim().toLowerCase()))
    .sort(
      (a, b) =>
        STATES.indexOf(a.states[0]) - STATES.indexOf(b.states[0]) || compare(a.unit.name, b.unit.name),
    );
  const counts = STATES.map(state => [all.filter(({states}) => states.includes(state)).length, state]).filter(
    ([number]) => number,
  );
  return html`
    <div class="toolbar">
      <h2>${count(all.length, "unit")}<small>${counts.map(each => each.join(" ")).join(", ")}</small></h2>
      <${Entry} label="Find a unit" type="search" value=${search} onType=${setSearch} />
    </div>
    <div class="units">${found.map(tile)}</div>
  `;
}
