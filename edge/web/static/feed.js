// The one live state, of which every view is a function. It asks again as soon as the server answers.

import {api, sleep} from "./api.js";
import {useLayoutEffect, useRef, useState} from "./html.js";

const PATIENCE = 4000; // the server answers at least once a second
const POLL_MS = 2000;

export const world = {
  connection: "opening",
  heard: null,
  units: new Map(),
  troubles: {},
  switches: [],
  revision: "", // of the history
  acts: 0, // done from this page
  dialog: null,
  toast: null,
};

export const listeners = [];

export function change(changes) {
  Object.assign(world, changes);
  for (const listener of listeners) {
    try {
      listener();
    } catch (error) {
      reportError(error); // a fault in one view must not stop the next alarm from sounding
    }
  }
}

export const theUnit = () => world.units.values().next().value;

const RANK = {alarm: 0, acknowledged: 1, suspect: 2};

export const openIncidents = () =>
  [...world.units.values()]
    .flatMap(unit => unit.incidents)
    .sort((a, b) => RANK[a.state] - RANK[b.state] || Date.parse(a.opened) - Date.parse(b.opened));

export const openIncident = id => openIncidents().find(each => each.id === id);

// Returns when the login has ended.
export async function follow() {
  let cursor = "";
  while (world.connection !== "logged out") {
    try {
      const state = await api("GET", `state?after=${cursor}`, undefined, cursor ? PATIENCE : 3 * PATIENCE);
      const {troubles, switches, revision} = state;
      if (state.whole) world.units.clear();
      for (const unit of state.units) world.units.set(unit.name, unit);
      change({troubles, switches, revision, heard: new Date(), connection: "up"});
      cursor = state.cursor;
    } catch (error) {
      change({connection: error.status === 401 ? "logged out" : "lost"});
      cursor = "";
      await sleep(500);
    }
  }
}

export const every = ms => Math.floor(performance.now() / ms);

// What is too large for the state: it is loaded again whenever `version` changes, and after a failure.
export function useLoaded(path, version = every(POLL_MS), load = () => api("GET", path)) {
  const [loaded, setLoaded] = useState({});
  const asking = useRef();
  const wanted = `${version} ${world.acts} ${loaded.error ? every(POLL_MS) : ""}`;
  useLayoutEffect(() => {
    if (!path || asking.current?.path === path || (loaded.path === path && loaded.wanted === wanted)) return;
    const ask = (asking.current = {path});
    const settle = result => {
      if (asking.current !== ask) return;
      asking.current = null;
      setLoaded({path, wanted, ...result});
    };
    load().then(
      value => settle({value}),
      error => settle({error: error.message}),
    );
  });
  return loaded.path === path ? loaded : {};
}

// The address holds the view, its subject and its filters, so that Back and a bookmark keep them.
export function route() {
  const [path, filters] = location.hash.slice(1).split("?");
  const [view, subject] = path.split("/");
  return {view, subject, filters: Object.fromEntries(new URLSearchParams(filters))};
}
