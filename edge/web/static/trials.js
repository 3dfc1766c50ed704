// Trying the unit out. The unit keeps each result, so it is the same on every page and after a return.

import {api, mayAct, query} from "./api.js";
import {several} from "./cameras.js";
import {every, useLoaded} from "./feed.js";
import {html} from "./html.js";
import {Button, Panel, Problem} from "./widgets.js";
import {icon, sentence, when} from "./words.js";

const GRADES = {ok: ["watching", "OK"], note: ["suspect", "Note"], FAIL: ["lost", "Failed"]};

export function finding({name, grade, text}) {
  const [shape, word] = GRADES[grade];
  return html`<li>${icon(shape)}<span><b>${sentence(name)}: ${word}</b><small>
    ${sentence(text)}</small></span></li>`;
}

function Trial({title, label, path, camera, findings, children}) {
  const {value: result = {}, error} = useLoaded(path, every(1000));
  const {state, message, by, time} = result;
  const found = {
    running: () => html`<li>${message ?? "Working…"}</li>`,
    failed: () => finding({name: title, grade: "FAIL", text: message}),
    done: () => findings(result).map(finding),
  };
  return html`<${Panel} title=${title}>
    <p>${children}</p>
    ${
      mayAct() &&
      html`<${Button} disabled=${state === "running"}
      work=${() => api("POST", `${path}?${query({camera})}`)}>${label}<//>`
    }
    ${time && html`<small>Started by ${by}, ${when(time)}${result.camera && several() && `, for ${result.camera}`}</small>`}
    <ul class="rows findings">${found[state]?.()}</ul>
    <${Problem} text=${error} />
  <//>`;
}

const arrivals = ({outcomes}) =>
  outcomes.length
    ? outcomes.map(({channel, arrived, detail}) => ({
        name: `channel ${channel}`,
        grade: arrived ? "ok" : "FAIL",
        text: detail,
      }))
    : [{name: "test alarm", grade: "FAIL", text: "there is no channel, so an alarm would reach nobody"}];

export const Trials = ({camera, calibrates, children}) => html`<div class="trials">
  <${Trial} title="Checklist" label="Run the checklist" path="checklist" findings=${result => result.findings}>
    Tries the cameras, head, channels and board. The head moves.
  <//>
  <${Trial} title="Test alarm" label="Send a test alarm" path="test-alarm" findings=${arrivals}>
    Sends a marked test through every channel. Warn the room first.
  <//>
  ${
    calibrates &&
    html`<${Trial} title="Calibration" label="Calibrate" path="calibration" camera=${camera}
    findings=${({message}) => [{name: "calibration", grade: "ok", text: message}]}>
    The zoom camera looks round for a minute or two. A fire interrupts it.
  <//>`
  }
  ${children}
</div>`;
