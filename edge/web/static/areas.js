// Drawing and changing zones and masks, with their schedules, and pausing zones.

import {api, mayAct, query} from "./api.js";
import {pausesAt} from "./cameras.js";
import {useLoaded} from "./feed.js";
import {html, useState} from "./html.js";
import {LivePicture, spot} from "./live.js";
import {at, corners, outline, untangled} from "./shapes.js";
import {askFirst, Button, Choice, Entry, Panel, Problem, useSteady} from "./widgets.js";
import {named, when} from "./words.js";

const PAUSES = [
  [15, "15 minutes"],
  [30, "30 minutes"],
  [60, "1 hour"],
  [120, "2 hours"],
  [240, "4 hours"],
  [480, "8 hours"],
];
const SENSITIVITIES = [
  ["", "Usual"],
  ["low", "Low"],
  ["normal", "Normal"],
  ["high", "High"],
];
const BLANK = {name: "", points: [], hours: "", sensitivity: "", of: null}; // `of` is the area being changed
const LOSS = {zone: "Alarms there will no longer be named after it.", mask: "Flame there will alarm again."};

function Corner({point, onMove}) {
  const grab = event => (event.stopPropagation(), event.target.setPointerCapture(event.pointerId));
  const move = event =>
    event.target.hasPointerCapture(event.pointerId) && onMove(spot(event, event.target.parentNode));
  return html`<span class="corner" style=${at(point)} onPointerDown=${grab} onPointerMove=${move} />`;
}

function Drawing({camera, areas, draft, setDraft}) {
  const {name, points, hours, sensitivity, of} = draft;
  const edit = changes => setDraft(draft => ({...draft, problem: null, ...changes}));
  const pick = ([x0, y0, x1, y1]) =>
    edit({points: x0 === x1 && y0 === y1 ? [...points, [x0, y0]] : corners([x0, y0, x1, y1])});
  async function save(kind) {
    if (points.length < 3) return edit({problem: "draw it on the picture first"});
    if (!name.trim()) return edit({problem: `give the ${kind} a name`});
    const area = {
      name: name.trim(),
      points: untangled(points),
      camera: camera.name,
      hours: hours?.trim() || null,
    };
    if (kind === "zone") area.sensitivity = sensitivity || null;
    await api(of ? "PUT" : "POST", `areas/${kind}?${query({name: of?.name})}`, area).then(
      () => setDraft(BLANK),
      error => edit({problem: error.message}),
    );
  }
  const others = kind => areas[`${kind}s`].filter(each => !(of?.kind === kind && of.name === each.name));
  const saving = (kind, label) => html`<${Button} key=${label} work=${() => save(kind)}>${label}<//>`;
  return html`<${Panel} title=${of ? `Change the ${of.kind} “${of.name}”` : "Draw zones and masks"}>
    <div class="drawing">
      <${LivePicture} role="wide" camera=${camera.name} still=${camera.still} onPick=${mayAct() && pick}>
        ${["zone", "mask"].map(kind => others(kind).map(area => outline(kind, area)))}
        ${points.length > 0 && outline("draft", {points: untangled(points)})}
        ${points.map(
          (point, index) =>
            html`<${Corner} point=${point} onMove=${to => edit({points: points.with(index, to)})} />`,
        )}
      <//>
    </div>
    ${
      mayAct() &&
      html`<p>Drag a box, or tap the corners, and drag a corner to move it.${" "}
        A zone names a place in alarms. A mask holds alarms back.</p>
      <div class="toolbar">
        <${Entry} label="Name" maxlength="100" value=${name} onType=${name => edit({name})} />
        ${
          of?.kind !== "mask" &&
          html`<${Choice} label="A zone's sensitivity" options=${SENSITIVITIES} value=${sensitivity}
            onPick=${sensitivity => edit({sensitivity})} />`
        }
        <${Entry} label="Hours, if not always" placeholder="Mon-Fri 06:00-18:00" value=${hours ?? ""}
          onType=${hours => edit({hours})} />
      </div>
      <div class="actions">
        ${of ? saving(of.kind, "Save changes") : [saving("zone", "Save as zone"), saving("mask", "Save as mask")]}
        <button onClick=${() => setDraft(BLANK)}>${of ? "Cancel" : "Clear"}</button>
      </div>
      <${Problem} text=${draft.problem} />`
    }
  <//>`;
}

function Area({kind, area, camera, minutes, setDraft}) {
  const {name, by, added, hours, in_hours, sensitivity} = area;
  const paused = kind === "zone" && pausesAt(camera).find(each => each.zone === name);
  const pause = () => api("PUT", "pause", {zone: name, minutes: paused ? 0 : Number(minutes), camera});
  const remove = () =>
    askFirst(`Remove the ${kind} “${name}”?`, LOSS[kind], "Remove", () =>
      api("DELETE", `areas/${kind}?${query({name, camera})}`),
    );
  const adjust = () => (setDraft({...area, of: {kind, name}}), scrollTo(0, 0));
  const schedule = [
    sensitivity && `Sensitivity ${sensitivity}`,
    hours && `${hours} (${in_hours ? "applies now" : "not now"})`,
  ];
  const origin = by ? `By ${by}, ${when(added)}` : "From unit.toml";
  return html`<li ref=${useSteady(Boolean(paused))}>
    <span>
      <b>${named(name)}</b>
      <small>${paused ? `PAUSED for ${Math.ceil(paused.seconds / 60)} min more, by ${paused.by}` : origin}</small>
      <small>${schedule.filter(Boolean).join(", ")}</small>
    </span>
    ${
      mayAct() &&
      html`<div class="actions">
      ${
        kind === "zone" &&
        html`<${Button} class="pause ${paused ? "on" : ""}" work=${pause}>
        ${paused ? "End pause" : "Pause"}<//>`
      }
      ${by && html`<button onClick=${adjust}>Change</button><${Button} work=${remove}>Remove…<//>`}
    </div>`
    }
  </li>`;
}

export function Areas({camera}) {
  const {value: areas = {zones: [], masks: []}, error} = useLoaded(`areas?${query({camera: camera.name})}`);
  const [draft, setDraft] = useState(BLANK),
    [minutes, setMinutes] = useState(15);
  const list = (kind, none) =>
    html`<ul class="rows">
      ${areas[`${kind}s`].map(
        area =>
          html`<${Area} key=${area.name} camera=${camera.name} ...${{kind, area, minutes, setDraft}} />`,
      )}
      ${!areas[`${kind}s`].length && html`<li class="empty">${error ? "Not known" : none}</li>`}
    </ul>`;
  return html`<div class="setup">
    <${Drawing} ...${{camera, areas, draft, setDraft}} />
    <div class="stack">
      <${Panel} title="Zones">
        ${
          mayAct() &&
          html`<${Choice} label="A pause for hot work ends by itself after" options=${PAUSES} value=${minutes}
          onPick=${setMinutes} />`
        }
        ${list("zone", "None. Only a zone can be paused.")}
      <//>
      <${Panel} title="Masks">${list("mask", "None.")}<//>
    </div>
  </div>`;
}
