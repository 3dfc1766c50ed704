// States, places and times, as an operator reads them.

import {html} from "./html.js";

// Each state has a word and a shape of its own, as well as a colour.
const SHAPES = {
  watching: "M12 2a10 10 0 1 0 0 20 10 10 0 0 0 0-20zM7 12l3.5 3.5L17 9",
  suspect: "M12 1.5 22.5 12 12 22.5 1.5 12zM9.5 10a2.5 2.5 0 1 1 2.5 2.5v1M12 16.5v.1",
  fire: "M12 2c1 5 7.5 7.5 7.5 13a7.5 7.5 0 0 1-15 0c0-2.5 1-4.5 2.5-6 .5 2 2 3 3 3-1-4 0-7 2-10z",
  trouble: "M12 3 1.5 21h21zM12 10v5M12 18v.1",
  paused: "M12 2a10 10 0 1 0 0 20 10 10 0 0 0 0-20zM9.5 8v8M14.5 8v8",
  lost: "M3 3h18v18H3zM8 8l8 8M16 8l-8 8",
};

export const icon = state =>
  html`<svg class="icon ${state}" viewBox="0 0 24 24" aria-hidden="true"><path d=${SHAPES[state]} /></svg>`;

export const named = text => html`<bdi>${text}</bdi>`;

export const sentence = text => text.charAt(0).toUpperCase() + text.slice(1);

export const count = (number, thing) => `${number.toLocaleString()} ${thing}${number === 1 ? "" : "s"}`;

const CLOCK = new Intl.DateTimeFormat([], {timeStyle: "medium"});
const CALENDAR = new Intl.DateTimeFormat([], {dateStyle: "medium", timeStyle: "medium"});

export function when(time) {
  const date = new Date(time);
  return (date.toDateString() === new Date().toDateString() ? CLOCK : CALENDAR).format(date);
}

export const dated = time => CALENDAR.format(new Date(time));

// An open incident is shown by its latest alarm, and a closed one by its first.
export const shown = ({state, data, latest}) => (state !== "closed" && latest) || data;

export function place(incident) {
  const {camera, zone} = shown(incident);
  return [incident.unit, camera !== "wide" && camera, zone].filter(Boolean).join(", ");
}

export function direction({bearing, bearing_from, distance, latitude, longitude}) {
  const turn = Math.round(bearing) % 360;
  const fromMiddle = turn <= 180 ? `${turn}° right of centre` : `${360 - turn}° left of centre`;
  return [
    bearing != null && (bearing_from === "north" ? `bearing ${turn}°` : fromMiddle),
    distance != null && `${Math.round(distance)} m away`,
    latitude != null && longitude != null && `at ${latitude.toFixed(5)}, ${longitude.toFixed(5)}`,
  ]
    .filter(Boolean)
    .join(", ");
}

export function standing({
  state,
  alarmed,
  false_alarm,
  acknowledged_by,
  reset_by,
  marked_false_by,
  abandoned_by,
}) {
  if (false_alarm) return `Marked false by ${marked_false_by}`;
  if (abandoned_by) return `Never reset: ${abandoned_by} removed its unit`;
  if (state === "closed") return alarmed ? `Reset by ${reset_by}` : "Suspect, ended without an alarm";
  if (state === "suspect") return "Possible fire, no alarm";
  return state === "alarm" ? "Not acknowledged" : `Acknowledged by ${acknowledged_by}`;
}

export const {compare} = new Intl.Collator([], {numeric: true});

export const inOrder = names => names.toSorted(compare);
