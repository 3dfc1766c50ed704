// One incident's page: its card, its peak, everything that happened, and the keeping of its media.

import {api, inRoom, mayAct} from "./api.js";
import {openIncident, useLoaded, world} from "./feed.js";
import {html} from "./html.js";
import {Card, Evidence, offerMask} from "./incident.js";
import {askFirst, Button, Panel, Problem, Row, Table} from "./widgets.js";
import {dated, direction, sentence, when} from "./words.js";

const HAPPENED = {
  "fire.suspect": "Possible fire",
  "fire.alarm": "Alarm",
  "fire.peak": "Flame at its largest so far",
  "fire.gone": "Flame no longer seen",
  "fire.acknowledged": "Acknowledged",
  "fire.abandoned": "Its unit was removed from the room",
};

function happened(type, {false_alarm, amends, zoom_verified, zoom_note, picture_number, summary}) {
  if (type === "fire.reset")
    return false_alarm ? "Marked false" : amends ? "No longer marked false" : "Reset";
  if (type !== "fire.update") return HAPPENED[type] ?? summary ?? type;
  if (zoom_verified !== false) return "The zoom camera looked";
  const what = picture_number
    ? "The zoom camera took a picture, perhaps of another place"
    : "The zoom camera could not look";
  return zoom_note ? `${what}: ${zoom_note}` : what;
}

function step({id, type, timestamp, data, files, undelivered}) {
  const notes = [
    type.startsWith("fire.") && data.by && `by ${data.by}`,
    type === "fire.alarm" && data.cause && `(${data.cause})`,
    data.inferred && "(written by the room)",
    ...Object.keys(undelivered).map(channel => `(not delivered to ${channel})`),
  ];
  const links = Object.entries(files).map(([name, href]) => [
    html`<a href=${href} target="_blank">${name}</a>`,
    " ",
  ]);
  return html`<${Row} key=${id}
    cells=${[dated(timestamp), [happened(type, data), ...notes].filter(Boolean).join(" "), links]} />`;
}

function Peak({incident: {peak, data, media}}) {
  if (!peak || peak.time === data.time) return null;
  const facts = [
    peak.time && when(peak.time),
    direction(peak),
    peak.confidence && `${Math.round(100 * peak.confidence)}% sure`,
  ];
  return html`<${Panel} title="At its worst">
    <p>${sentence(facts.filter(Boolean).join(", "))}</p>
    <div class="evidence peak">
      ${["wide", "zoom"].map(
        name =>
          html`<${Evidence} name=${name} caption="${sentence(name)}, at the peak"
        src=${media[`peak_${name}`]} />`,
      )}
    </div>
  <//>`;
}

function Keeping({incident}) {
  const {id, kept, closed, false_alarm, media} = incident,
    path = `incidents/${id}`;
  const erase = () =>
    askFirst("Delete its pictures and clips?", "That cannot be undone. The record stays.", "Delete", () =>
      api("DELETE", `${path}/media`),
    );
  return html`
    <${Button} class=${kept ? "on" : null} work=${() => api(kept ? "DELETE" : "PUT", `${path}/keep`)}>
      ${kept ? "Stop keeping" : "Keep from deletion"}
    <//>
    <${Button} disabled=${kept || !closed || !Object.keys(media).length} work=${erase}>Delete media…<//>
    <${Button} disabled=${!false_alarm}
      work=${() => api("DELETE", `${path}/false-alarm`)}>Undo “marked false”<//>
    ${
      !inRoom() &&
      html`<${Button} disabled=${!false_alarm}
      work=${() => offerMask(incident)}>Mask this place…<//>`
    }
  `;
}

export function Story({subject: id}) {
  const {value: stored, error} = useLoaded(`incidents/${encodeURIComponent(id)}`, world.revision);
  const incident = openIncident(id) ?? stored;
  // Events that were sent again arrived late.
  const events = inRoom()
    ? stored?.events.toSorted((a, b) => a.timestamp.localeCompare(b.timestamp))
    : stored?.events;
  return html`
    ${incident && html`<${Card} incident=${incident} />`}
    <${Problem} text=${error} />
    ${
      stored &&
      html`<${Peak} incident=${stored} />
      <${Panel} title="What happened">
        <div class="actions">
          <a class="button" href="/api/export/zip?incident=${stored.id}" download>Export as ZIP</a>
          ${mayAct() && html`<${Keeping} incident=${stored} />`}
          <small>${stored.kept && "It is kept from deletion. "}${inRoom() && "The clip stays on the unit."}</small>
        </div>
        <${Table} headings=${["When", "What", "Files"]}>${events.map(step)}<//>
      <//>`
    }
  `;
}
