// The one line to be read from across the room, and the sound that goes with it.

import {session} from "./api.js";
import {button, el, redraw} from "./dom.js";
import {openIncidents, world} from "./feed.js";
import {Siren} from "./siren.js";
import {count, icon, place, when} from "./words.js";

const REMIND_MS = 15000;

function pauseOf({name, paused: [{camera, zone, by, until}]}) {
  return `Alarms at ${place({unit: name, data: {camera, zone}})} are paused by ${by} until ${when(until)}.`;
}

function headline(incidents) {
  const units = [...world.units.values()],
    inState = state => units.filter(unit => unit.state === state);
  const fires = incidents.filter(incident => incident.state !== "suspect");
  if (world.connection === "opening") return ["lost", "Connecting", "Nothing is known yet."];
  if (world.connection !== "up") {
    const since = world.heard ? `Nothing here has been live since ${when(world.heard)}.` : "";
    const fire = fires.length ? ` There was a FIRE at ${place(fires[0])}.` : "";
    return ["lost", world.connection === "lost" ? "No connection" : "Logged out", since + fire];
  }
  if (fires.length) {
    const waiting = fires.filter(fire => fire.state === "alarm").length;
    const others = fires.length > 1 ? ` and ${fires.length - 1} more` : "";
    const taken = waiting ? `${fires.length > 1 ? `${waiting} not` : "Not"} acknowledged` : "Acknowledged";
    return ["fire", "Fire", `${place(fires[0])}${others}. ${taken}.`];
  }
  const own = Object.values(world.troubles),
    lost = inState("lost"),
    troubled = inState("trouble");
  if (own.length) return ["trouble", "Trouble", own[0]];
  if (session.kind === "unit") {
    const [{state, seeing, troubles}] = units,
      messages = Object.values(troubles);
    const trouble = troubles["wide.lost"] ?? messages[0] ?? "The wide camera gives no usable picture.";
    if (state === "trouble" || !seeing) return ["trouble", seeing ? "Trouble" : "Trouble: blind", trouble];
    if (state === "paused") return ["trouble", "Paused", pauseOf(units[0])];
    if (state === "watching") return [state, "Watching", "No alarm, and nothing is wrong."];
    return ["suspect", "Suspect", "Something may be flame. The unit is checking."];
  }
  if (!units.length) return ["trouble", "No units", "No unit has spoken to this broker yet."];
  const who = some => (some.length > 1 ? `${count(some.length, "unit")} are` : `${some[0].name} is`);
  const tally = [lost.length && `${who(lost)} lost`, troubled.length && `${who(troubled)} in trouble`];
  if (lost.length || troubled.length) return ["trouble", "Trouble", `${tally.filter(Boolean).join(", ")}.`];
  if (incidents.length) return ["suspect", "Suspect", `Possible fire at ${place(incidents[0])}.`];
  if (inState("paused").length) return ["trouble", "Paused", pauseOf(inState("paused")[0])];
  return ["watching", "Watching", `${count(units.length, "unit")}, and nothing is wrong.`];
}

function faults() {
  const ofUnit = ({name, lost, troubles}) =>
    lost ? [name] : Object.keys(troubles).map(key => `${name}/${key}`);
  return [...Object.keys(world.troubles), ...[...world.units.values()].flatMap(ofUnit)];
}

export function banner(onNewAlarm) {
  const state = el("div", {id: "state", role: "alert"});
  const sound = el("div", {id: "sound"});
  const siren = new Siren(update);
  let known = {alarms: null, faults: null},
    reminded = 0;

  function update() {
    const incidents = openIncidents(),
      [kind, word, detail] = headline(incidents);
    const alarms = incidents.filter(each => each.state === "alarm").map(each => `${each.id} ${each.alarmed}`);
    siren.follow(alarms);
    if (world.connection === "up") {
      const now = {alarms: new Set(alarms), faults: new Set(faults())};
      const isNew = key => known[key] && [...now[key]].some(each => !known[key].has(each));
      if (isNew("faults")) siren.chirp();
      if (isNew("alarms")) onNewAlarm();
      known = now;
    } else if (world.connection !== "opening" && performance.now() - reminded > REMIND_MS) {
      reminded = performance.now();
      siren.chirp();
    }
    document.title = `${word} · Flamewatch`;
    state.className = `${kind} ${alarms.length && kind === "fire" ? "urgent" : ""}`;
    redraw(state, [kind, word, detail], () => [icon(kind), el("h1", {}, word), el("p", {}, detail)]);
    sound.dataset.siren = siren.blocked ? "blocked" : siren.sounding ? "sounding" : "quiet";
    redraw(sound, [sound.dataset.siren, alarms.length > 0], () => {
      if (siren.blocked)
        return [el("span", {}, "The browser blocks the alarm's sound."), el("button", {}, "Turn sound on")];
      if (siren.sounding) return button("Silence for 2 minutes", () => (siren.silence(), update()));
      return alarms.length && el("span", {}, "Silenced on this page for now.");
    });
  }

  return {element: el("div", {class: "banner"}, state, sound), update};
}
