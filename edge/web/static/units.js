// The room's units, the worst first.

import {api, mayAct, query} from "./api.js";
import {arrange, button, dialog, el, field, pairs, redraw, sentence, toast} from "./dom.js";
import {world} from "./feed.js";
import {count, dated, icon, named} from "./words.js";

const STATES = ["fire", "lost", "trouble", "suspect", "paused", "watching"];
const {compare} = new Intl.Collator([], {numeric: true});

export const vitals = ({health, backlog}) => [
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

function details(name) {
  const unit = world.units.get(name);
  const remove = async close => (await api("DELETE", `units?${query({name})}`), close());
  dialog(name, close => [
    pairs([
      ["State", unit.lost ? "Lost. The rest is what it last said." : sentence(unit.state)],
      ["Last heard", unit.heard && dated(unit.heard)],
      ["Version", unit.version],
      ["Last test alarm", unit.tested && dated(unit.tested)],
      ...Object.values(unit.troubles).map(message => ["Trouble", message]),
      ...vitals(unit),
    ]),
    el(
      "div",
      {class: "actions"},
      button("Close", close),
      unit.lost && mayAct() && button("Remove from the room, and close its incidents", () => remove(close)),
    ),
  ]);
}

function note({state, lost, troubles}) {
  if (state === "fire") return lost ? "Fire, and lost" : "Fire";
  return state === "trouble" ? (Object.values(troubles)[0] ?? "Trouble") : sentence(state);
}

export function unitTiles() {
  const tiles = el("div", {class: "units"}),
    tally = el("h2", {});
  const search = el("input", {type: "search", oninput: update});
  const tests = new Map();
  let known = new Map();

  function update() {
    const all = [...world.units.values()],
      wanted = search.value.trim().toLowerCase();
    known = new Map(
      all.map(({name}) => [name, known.get(name) ?? el("button", {onclick: () => details(name)})]),
    );
    for (const {name, tested} of all) {
      if (tested && tests.has(name) && tests.get(name) !== tested)
        toast(`TEST from ${name}. There is no fire.`, {lasting: true});
      tests.set(name, tested);
    }
    const units = all.filter(({name}) => name.toLowerCase().includes(wanted));
    units.sort((a, b) => STATES.indexOf(a.state) - STATES.indexOf(b.state) || compare(a.name, b.name));
    for (const unit of units) {
      const tile = known.get(unit.name);
      redraw(tile, [unit.state, note(unit)], () => {
        tile.className = `unit ${unit.state}`;
        return [icon(unit.state), el("b", {}, named(unit.name)), el("span", {}, note(unit))];
      });
    }
    arrange(
      tiles,
      units.map(({name}) => known.get(name)),
    );
    const counts = STATES.map(state => [all.filter(unit => unit.state === state).length, state]).filter(
      ([number]) => number,
    );
    redraw(tally, counts, () => [
      count(all.length, "unit"),
      el("small", {}, counts.map(each => each.join(" ")).join(", ")),
    ]);
  }

  return {
    element: el("section", {}, el("div", {class: "toolbar"}, tally, field("Find a unit", search)), tiles),
    update,
  };
}
