// The state of every unit, kept current by asking again as soon as the server answers.

import {api} from "./api.js";
import {sleep} from "./dom.js";

const PATIENCE = 4000; // the server answers at least once a second

export const world = {units: new Map(), troubles: {}, switches: [], heard: null, connection: "opening"};

// Alarms nobody has taken come first. Within each kind the oldest leads, so a new one shifts no button.
const RANK = {alarm: 0, acknowledged: 1, suspect: 2};

export const openIncidents = () =>
  [...world.units.values()]
    .flatMap(unit => unit.incidents)
    .sort((a, b) => RANK[a.state] - RANK[b.state] || Date.parse(a.opened) - Date.parse(b.opened));

export const theUnit = () => world.units.values().next().value;

// Returns when the login has ended.
export async function follow(onChange) {
  let cursor = "";
  while (world.connection !== "logged out") {
    try {
      const state = await api("GET", `state?after=${cursor}`, undefined, cursor ? PATIENCE : 3 * PATIENCE);
      if (state.whole) world.units.clear();
      for (const unit of state.units) world.units.set(unit.name, unit);
      Object.assign(world, {troubles: state.troubles, switches: state.switches, heard: new Date()});
      world.connection = "up";
      cursor = state.cursor;
    } catch (error) {
      world.connection = error.status === 401 ? "logged out" : "lost";
      cursor = "";
    }
    try {
      onChange();
    } catch (error) {
      reportError(error); // a fault in one view must not stop the next alarm from sounding
    }
    if (!cursor) await sleep(500);
  }
}
