// Fires, troubles and pauses, each as a list with the worst first. None of them ever hides another.

import {inRoom} from "./api.js";
import {openIncidents, world} from "./feed.js";
import {dated, place, sentence, when} from "./words.js";

const BLINDING = /^wide\.(lost|frozen|covered|dark|glare|defocused|turned|unusable)(?:@(.*))?$/s;
// Not seeing, then not telling, then seeing less well. The rest follow.
const GRAVITY = [/^(room\.broker|lost)/, BLINDING, /^(room|notify|worker)\./, /^(wide|analysis)\./];

const gravity = ({key, over}) =>
  [...GRAVITY, /^/].findIndex(pattern => pattern.test(key) && !(over && pattern === BLINDING));

const worstFirst = troubles => troubles.sort((a, b) => gravity(a) - gravity(b));

const ofCamera = (key, name) => (name === "wide" ? key : `${key}@${name}`);

const cameraCalled = name => (name === "wide" ? "The wide camera" : name);

// A trouble stays raised while its fault comes and goes, and is raised only once a fault has lasted.
function findTroubles({troubles, cameras, lost, heard}) {
  const again = inRoom() ? "It had a picture when last heard" : "It has a picture at the moment";
  const found = Object.entries(troubles).map(([key, message]) => {
    const [, fault, camera = "wide"] = key.match(BLINDING) ?? [];
    const over = fault && !lost && cameras.some(each => each.name === camera && each.seeing && !each.still);
    const habit =
      fault === "lost" ? "keeps dropping out" : `has lately been ${fault === "glare" ? "dazzled" : fault}`;
    const text = over ? `${cameraCalled(camera)} ${habit}. ${again}` : sentence(message);
    return {key, text, over, camera: fault && camera};
  });
  const doubts = (inRoom() ? [] : cameras) // a heartbeat is older than a doubt lasts
    .filter(({name, seeing, still}) => (still || !seeing) && !found.some(each => each.camera === name))
    .map(({name, seeing}) => ({
      key: ofCamera(seeing ? "wide.frozen" : "wide.lost", name),
      text: `${cameraCalled(name)} ${seeing ? "may be frozen: its picture has stopped changing" : "gives no usable picture"}`,
    }));
  const silence = {
    key: "lost",
    text: `Lost. ${heard ? `Last heard ${dated(heard)}` : "Not heard since the room started"}`,
  };
  return worstFirst(lost ? [silence, ...found] : [...found, ...doubts]);
}

const known = new WeakMap(); // a room has thousands of units, and replaces only those that change

export const troublesOf = unit => known.get(unit) ?? known.set(unit, findTroubles(unit)).get(unit);

export const pausesOf = ({name, paused}) =>
  paused.map(({camera, zone, by, until}) => ({
    key: `${name}/${camera}/${zone}`,
    text: `${place({unit: inRoom() && name, data: {camera, zone}})}, by ${by} until ${when(until)}`,
  }));

const NO_UNITS =
  "No unit has spoken to this broker yet. If one should have, its own console tells why the broker refuses it";

export function conditions() {
  const units = [...world.units.values()],
    incidents = openIncidents();
  const own = Object.entries(world.troubles).map(([key, text]) => ({key, text}));
  if (world.connection === "up" && !units.length && !own.length)
    own.push({key: "room.empty", text: NO_UNITS});
  const ofUnit = unit =>
    troublesOf(unit)
      .slice(0, unit.lost ? 1 : undefined)
      .map(each => ({...each, unit: unit.name, text: inRoom() ? `${unit.name}: ${each.text}` : each.text}));
  return {
    fires: incidents.filter(each => each.state !== "suspect"),
    suspects: incidents.filter(each => each.state === "suspect"),
    troubles: worstFirst([...own, ...units.flatMap(ofUnit)]),
    pauses: units.flatMap(pausesOf),
  };
}
