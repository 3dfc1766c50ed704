// One incident as a card: where, when, why, the evidence, and what can be done about it.

import {api, inRoom, mayAct, query} from "./api.js";
import {openIncident, useLoaded, world} from "./feed.js";
import {html} from "./html.js";
import {outline} from "./shapes.js";
import {
  askFirst,
  Button,
  closeDialog,
  Dialog,
  Media,
  openDialog,
  Pairs,
  toast,
  useSteady,
} from "./widgets.js";
import {direction, icon, named, place, sentence, shown, standing, when} from "./words.js";

const reset = ({id}, false_alarm) => api("POST", `incidents/${id}/reset`, {false_alarm});

function FalseAlarm({incident: opened}) {
  const {id} = opened,
    stored = useLoaded(`incidents/${id}`, world.revision).value;
  const incident = openIncident(id) ?? stored ?? opened,
    marked = incident.false_alarm;
  const {value: mask, error} = useLoaded(!inRoom() && `incidents/${id}/proposed-mask`, "once");
  async function settle(withMask) {
    // The mask comes first, or whatever looks like flame would alarm again straight after the reset.
    if (withMask) await api("POST", "areas/mask", mask);
    closeDialog();
    const undo = () => api("DELETE", `areas/mask?${query({name: mask.name, camera: mask.camera})}`);
    const action = html`<${Button} work=${async () => (await undo(), toast("The mask is removed."))}>Undo<//>`;
    if (withMask) toast(`The mask “${mask.name}” is in place.`, {action});
    if (!marked) await reset(incident, true);
  }
  const actions = html`
    <${Button} work=${() => settle(false)} disabled=${marked}>Mark false<//>
    ${
      !inRoom() &&
      html`<${Button} work=${() => settle(true)} disabled=${!mask}>
      ${marked ? "Add the mask" : "Mark false and mask"}<//>`
    }
  `;
  const masking = inRoom()
    ? "A mask is drawn on the unit's own console."
    : (error && sentence(error)) ||
      "A mask is for real, permitted flame. It stops new alarms inside the dashed box until the flame outgrows it.";
  return html`<${Dialog} title=${marked ? "Mask this place?" : "Is this a false alarm?"} actions=${actions}>
    <p><b>${named(place(incident))}, incident ${incident.number}.</b> ${standing(incident)}.</p>
    ${
      incident.media.wide &&
      html`<div class="picture"><${Media} src=${incident.media.wide} alt="Wide picture" />
      <div class="overlay">${mask && outline("mask", mask)}</div>
    </div>`
    }
    <p>${!marked && "Marking it false closes it, and teaches the camera to doubt the like of it there. That can be undone from its page in History. "}${masking}</p>
  <//>`;
}

function askOrReset(incident) {
  if (!(incident.alarmed && incident.burning)) return reset(incident, false);
  const text = `${place(incident)}, incident ${incident.number}. Flame that is still there will alarm anew.`;
  askFirst("This fire may still be burning", text, "Reset anyway", () => reset(incident, false));
}

// Each button keeps its place and size in every state, so that none takes the place of another.
function Actions({incident, lost}) {
  const {id, state, alarmed, false_alarm} = incident;
  return html`<div class="actions slots">
    <${Button} class="primary" disabled=${state !== "alarm"}
      work=${() => api("POST", `incidents/${id}/acknowledge`)}>Acknowledge<//>
    <${Button} disabled=${state === "closed" || lost} work=${() => askOrReset(incident)}>Reset<//>
    <${Button} disabled=${!alarmed || false_alarm || lost}
      work=${() => openDialog(FalseAlarm, {incident})}>False alarm…<//>
  </div>`;
}

export const offerMask = incident => openDialog(FalseAlarm, {incident});

export function Evidence({name, caption, src, poster, missing = `No ${name} picture`}) {
  const file =
    name === "clip"
      ? html`<${Media} tag="video" src=${src} poster=${poster} controls muted playsinline
        preload=${poster ? "none" : "metadata"} />`
      : html`<a href=${src} target="_blank"><${Media} src=${src} alt=${caption} loading="lazy" /></a>`;
  return html`<figure class=${name}>
    ${src ? file : html`<p class="missing">${missing}</p>`}<figcaption>${caption}</figcaption>
  </figure>`;
}

function flameNote({state, burning, acknowledged_by}, lost) {
  if (state === "closed") return "";
  if (!lost) return burning ? "" : "Flame is no longer seen.";
  return `The unit is lost: ${acknowledged_by ? "it hears of that if it returns" : "this is what it last said"}.`;
}

export function Card({incident, children}) {
  const {id, unit, number, state, opened, alarmed, media} = incident,
    data = shown(incident);
  const {lost, clips, has_zoom = true} = world.units.get(unit) ?? {lost: inRoom()};
  const {url = media.clip, making} = clips?.[id] ?? {};
  const reasons = [...new Set([data.cause, ...(data.reasons ?? [])])].filter(Boolean).join("; ");
  const zoomCaption = data.zoom_verified === false ? "Zoom, place uncertain" : "Zoom, recorded";
  const rows = [
    ["When", `${when(alarmed ?? opened)}, incident ${number}`],
    ["Where", sentence(direction(data))],
    ["Zoom", data.zoom_verified === false && `It may show the wrong place: ${data.zoom_note}`],
    ["Why", sentence(reasons)],
  ];
  return html`<article class="incident ${state}" ref=${useSteady(alarmed)}>
    <h2>${icon(alarmed ? "fire" : "suspect")}<a href="#incident/${id}" title=${place(incident)}>
      ${named(place(incident))}</a></h2>
    ${mayAct() && html`<${Actions} incident=${incident} lost=${lost} />`}
    <div class="about">
      <p class="standing">${standing(incident)}. <span class=${lost ? "unheard" : null}>
        ${flameNote(incident, lost)}</span></p>
      <${Pairs} rows=${rows} />
    </div>
    <div class="evidence">
      <${Evidence} name="wide" caption="Wide, recorded" src=${media.wide} />
      ${
        (has_zoom || media.zoom) && html`<${Evidence} name="zoom" caption=${zoomCaption} src=${media.zoom} />`
      }
      ${
        !inRoom() &&
        html`<${Evidence} name="clip" caption=${making && url ? "Clip so far" : "Clip, recorded"} src=${url}
          poster=${media.wide}
        missing=${making ? "The clip is being made" : "No clip"} />`
      }
    </div>
    ${children}
  </article>`;
}
