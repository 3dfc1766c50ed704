// A drill: a flame painted into the live picture, at a place and size that the installer chooses.

import {api, mayAct} from "./api.js";
import {useLoaded} from "./feed.js";
import {html, useState} from "./html.js";
import {LivePicture} from "./live.js";
import {outline} from "./shapes.js";
import {finding} from "./trials.js";
import {act, Choice, closeDialog, Dialog, openDialog, Panel, Problem} from "./widgets.js";
import {when} from "./words.js";

const TALLNESS = (1.5 * 16) / 9; // of the painted flame, in fractions of a usual picture
const RELAY = [
  ["", "Stays still"],
  ["true", "Moves, as for a real fire"],
];

function Placing({camera, start}) {
  const [flame, setFlame] = useState({x: 0.5, y: 0.7, size: 0.05}),
    [relay, setRelay] = useState("");
  const {x, y, size} = flame;
  const pick = ([x0, , x1, y1]) =>
    setFlame({
      x: (x0 + x1) / 2,
      y: Math.max(y1, 0.02),
      size: x1 > x0 ? Math.min(Math.max(x1 - x0, 0.002), 0.5) : size,
    });
  const onClick = () => (closeDialog(), start({...flame, camera, relay: Boolean(relay)}));
  return html`<${Dialog} title="Run a drill" actions=${html`<button
    onClick=${onClick}>Start the drill</button>`}>
    <${LivePicture} role="wide" camera=${camera} onPick=${pick}>
      ${outline("draft", {box: [x - size / 2, y - size * TALLNESS, x + size / 2, y]})}
    <//>
    <p>Tap where the flame should stand, or drag its width.</p>
    <${Choice} label="The alarm relay" options=${RELAY} value=${relay} onPick=${setRelay} />
  <//>`;
}

const step = ({name, ok, seconds, text}) =>
  finding({
    name,
    grade: ok ? "ok" : "FAIL",
    text: seconds == null ? text : `after ${seconds.toFixed(1)} s: ${text}`,
  });

export function Drill({camera}) {
  const {value, error} = useLoaded("drills");
  const [running, setRunning] = useState(false);
  const last = !running && value?.drills.findLast(each => each.camera === camera);
  async function start(request) {
    setRunning(true);
    await act(() => api("POST", "drill", request));
    setRunning(false);
  }
  const place = () => openDialog(Placing, {camera, start});
  return html`<${Panel} title="Drill">
    <p>Takes a painted flame through the detector, channels and head, marked as a drill.</p>
    ${mayAct() && html`<button disabled=${running} onClick=${place}>Run a drill…</button>`}
    ${last && html`<small>Started by ${last.by}, ${when(last.time)}</small>`}
    <ul class="rows findings">${running ? html`<li>Working…</li>` : last && last.steps.map(step)}</ul>
    <${Problem} text=${error} />
  <//>`;
}
