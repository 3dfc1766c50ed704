// What is read from across the room: one word, and a lamp each for fire, trouble and pause, as on a fire panel.

import {inRoom} from "./api.js";
import {conditions} from "./conditions.js";
import {change, world} from "./feed.js";
import {html} from "./html.js";
import {siren} from "./sound.js";
import {closeDialog, Dialog, openDialog} from "./widgets.js";
import {count, icon, place, when} from "./words.js";

function headline({fires, suspects, troubles, pauses}) {
  if (world.connection === "opening") return ["lost", "Connecting", "Nothing is known yet."];
  if (world.connection !== "up") {
    const since = world.heard ? `Nothing here has been live since ${when(world.heard)}.` : "";
    return ["lost", world.connection === "lost" ? "No connection" : "Logged out", since];
  }
  const suspect = suspects.length > 0 && `Possible fire at ${place(suspects[0])}.`;
  if (fires.length) {
    const waiting = fires.filter(fire => fire.state === "alarm").length;
    return [
      "fire",
      "Fire",
      waiting ? `${fires.length > 1 ? `${waiting} not` : "Not"} acknowledged.` : "Acknowledged.",
    ];
  }
  if (troubles.length) return ["trouble", world.units.size ? "Trouble" : "No units", suspect];
  if (suspect) return ["suspect", "Suspect", suspect];
  if (pauses.length) return ["paused", "Paused", "Some alarms are held back."];
  return [
    "watching",
    "Watching",
    inRoom() ? `All well at ${count(world.units.size, "unit")}.` : "Nothing is wrong.",
  ];
}

export function showAlarms() {
  closeDialog();
  if (!/^(#watch|$)/.test(location.hash)) location.hash = "watch";
  scrollTo(0, 0);
  const list = document.querySelector(".incidents");
  if (!list?.dataset.held) list?.scrollTo(0, 0);
}

export const Notices = ({kind, items}) =>
  html`<ul class="notices">${items.map(
    ({unit, key, text}) => html`<li key="${unit}/${key}">${icon(kind)}<bdi>${text}</bdi></li>`,
  )}</ul>`;

function List({kind, title, name}) {
  const items = conditions()[name];
  return html`<${Dialog} title=${title} leave="Close">
    <${Notices} kind=${kind} items=${items} />${!items.length && html`<p class="empty">None.</p>`}
  <//>`;
}

const Lamp = ({kind, title, texts, onClick}) =>
  html`<button id="${kind}-lamp" class="lamp ${kind} ${texts.length ? "lit" : ""}" onClick=${onClick}>
    <b>${icon(kind)}${title} <span class="count">${texts.length}</span></b>
    <bdi>${texts[0] ?? (world.connection === "up" ? "None" : "Not known")}</bdi>
  </button>`;

function Sound({waiting}) {
  const state = siren.blocked ? "blocked" : siren.sounding ? "sounding" : "quiet";
  const content = {
    blocked: html`<span>The browser blocks the alarm's sound.</span><button>Turn sound on</button>`,
    sounding: html`<button onClick=${() => (siren.silence(), change())}>Silence for 2 minutes</button>`,
    quiet: html`<span>${waiting ? "Silenced on this page for now." : "Sound is on."}</span>`,
  };
  return html`<div id="sound" data-siren=${state}>${content[state]}</div>`;
}

export function Banner() {
  const now = conditions(),
    [kind, word, detail] = headline(now);
  const waiting = now.fires.some(fire => fire.state === "alarm");
  const listing = (kind, title, name) =>
    html`<${Lamp} kind=${kind} title=${title} texts=${now[name].map(each => each.text)}
      onClick=${() => openDialog(List, {kind, title, name})} />`;
  document.title = `${word} · Flamewatch`;
  return html`<div class="banner">
    <div id="state" role="alert" class="${kind} ${waiting && kind === "fire" ? "urgent" : ""}">
      ${icon(kind)}<h1>${word}</h1><p>${detail}</p>
    </div>
    <${Lamp} kind="fire" title="Fire" texts=${now.fires.map(place)} onClick=${showAlarms} />
    ${listing("trouble", "Trouble", "troubles")}${listing("paused", "Paused", "pauses")}
    <${Sound} waiting=${waiting} />
  </div>`;
}
