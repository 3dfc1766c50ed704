// When the page sounds. It follows the state itself, so that no fault in a view can silence it.

import {conditions} from "./conditions.js";
import {change, world} from "./feed.js";
import {Siren} from "./siren.js";

const REMIND_MS = 15000;

export const siren = new Siren(() => change());

let known = {},
  reminded = 0;

// Returns whether an alarm is new.
export function sound() {
  const {fires, troubles} = conditions();
  const alarms = fires.filter(each => each.state === "alarm").map(each => `${each.id} ${each.alarmed}`);
  siren.follow(alarms);
  if (world.connection !== "up") {
    if (world.connection !== "opening" && performance.now() - reminded > REMIND_MS) {
      reminded = performance.now();
      siren.chirp();
    }
    return false;
  }
  const before = known;
  known = {alarms: new Set(alarms), troubles: new Set(troubles.map(({unit, key}) => `${unit}/${key}`))};
  const isNew = kind => before[kind] && [...known[kind]].some(each => !before[kind].has(each));
  if (isNew("troubles")) siren.chirp();
  return isNew("alarms");
}
