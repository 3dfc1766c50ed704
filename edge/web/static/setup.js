// For the installer: zones and masks, pauses, calibration, the checklist and a test alarm.

import {api, mayAct, query} from "./api.js";
import {cameraNumbered, cameraPicker, pausesOf} from "./cameras.js";
import {button, choice, el, field, fill, panel, redraw, reporting, sentence, sleep} from "./dom.js";
import {theUnit} from "./feed.js";
import {livePicture} from "./live.js";
import {corners, eraseArea, loadAreas, outline, overlay} from "./shapes.js";
import {icon, named, when} from "./words.js";

const PAUSES = [
  [15, "15 minutes"],
  [30, "30 minutes"],
  [60, "1 hour"],
  [120, "2 hours"],
  [240, "4 hours"],
  [480, "8 hours"],
];

function drawing(camera, areas, signal, changed) {
  const draft = overlay(),
    name = el("input", {maxlength: 100});
  let points = [];
  const redraft = next => fill(draft, (points = next).length && outline("draft", {points}));
  const pick = ([x0, y0, x1, y1]) =>
    redraft(x0 === x1 && y0 === y1 ? [...points, [x0, y0]] : corners([x0, y0, x1, y1]));
  const wide = livePicture("wide", camera, signal, mayAct() && pick);
  wide.element.append(draft);
  wide.element.classList.add("drawing");

  const save = kind => async () => {
    if (points.length < 3) throw new Error("draw it on the picture first");
    if (!name.value.trim()) throw new Error(`give the ${kind} a name`);
    await api("POST", `areas/${kind}`, {name: name.value.trim(), points, camera});
    name.value = "";
    redraft([]);
    await changed();
  };
  const tools = mayAct() && [
    el(
      "p",
      {},
      "Drag a box, or tap the corners one by one. A zone names a place in alarms. A mask holds alarms back.",
    ),
    el(
      "div",
      {class: "toolbar"},
      field("Name", name),
      button("Save as zone", save("zone")),
      button("Save as mask", save("mask")),
      button("Clear", () => redraft([])),
    ),
  ];
  const outlines = () => ["zone", "mask"].map(kind => areas[`${kind}s`].map(area => outline(kind, area)));
  return {
    element: panel("Draw zones and masks", wide.element, tools),
    update: () => redraw(wide.marks, areas, outlines),
  };
}

function areaLists(camera, areas, changed) {
  const zones = el("ul", {class: "rows"}),
    masks = el("ul", {class: "rows"}),
    minutes = choice(PAUSES);
  const pause = (zone, minutes) => api("PUT", "pause", {zone, minutes, camera});
  const item = (kind, {name, by, added, hours, sensitivity}, note, action) =>
    el(
      "li",
      {},
      el(
        "span",
        {},
        el("b", {}, named(name)),
        el("small", {}, note || (by ? `By ${by}, ${when(added)}` : "From unit.toml")),
        (hours || sensitivity) && el("small", {}, [sensitivity && `Sensitivity ${sensitivity}`, hours].filter(Boolean).join(", ")),
      ),
      mayAct() && [action, by && button("Remove", async () => (await eraseArea(kind, name, camera), changed()))],
    );
  const orNone = (items, none) => (items.length ? items : el("li", {class: "empty"}, none));

  function update() {
    const left = new Map(
      pausesOf(camera).map(({zone, by, seconds}) => [zone, `${Math.ceil(seconds / 60)} min more, by ${by}`]),
    );
    const zoneItem = zone =>
      left.has(zone.name)
        ? item(
            "zone",
            zone,
            `PAUSED for ${left.get(zone.name)}`,
            button("End pause", () => pause(zone.name, 0), {class: "on"}),
          )
        : item(
            "zone",
            zone,
            "",
            button("Pause", () => pause(zone.name, Number(minutes.value))),
          );
    redraw(zones, [areas.zones, [...left]], () =>
      orNone(areas.zones.map(zoneItem), "None. Only a zone can be paused."),
    );
    redraw(masks, areas.masks, () =>
      orNone(
        areas.masks.map(mask => item("mask", mask)),
        "None.",
      ),
    );
  }
  const period = mayAct() && field("A pause for hot work ends by itself after", minutes);
  return {element: [panel("Zones", period, zones), panel("Masks", masks)], update};
}

const GRADES = {ok: ["watching", "OK"], note: ["suspect", "Note"], FAIL: ["lost", "Failed"]};

function finding({name, grade, text}) {
  const [shape, word] = GRADES[grade];
  return el(
    "li",
    {},
    icon(shape),
    el("span", {}, el("b", {}, `${sentence(name)}: ${word}`), el("small", {}, sentence(text))),
  );
}

// `work` is given a function to tell its progress with, and returns findings.
function trial(title, about, label, work) {
  const results = el("ul", {class: "rows findings"}),
    tell = text => fill(results, el("li", {}, text));
  async function run() {
    tell("Working…");
    const findings = await work(tell).catch(error => [{name: title, grade: "FAIL", text: error.message}]);
    fill(results, findings.map(finding));
  }
  return panel(title, el("p", {}, about), button(label, run), results);
}

async function calibrate(camera, tell) {
  await api("POST", `calibration?${query({camera})}`);
  for (;;) {
    const {state, message} = await api("GET", "calibration");
    if (state !== "running")
      return [{name: "calibration", grade: state === "done" ? "ok" : "FAIL", text: message}];
    tell(message);
    await sleep(700);
  }
}

async function testAlarm() {
  const {outcomes} = await api("POST", "test-alarm");
  if (!outcomes.length) throw new Error("there is no channel, so an alarm would reach nobody");
  return outcomes.map(({channel, arrived, detail}) => ({
    name: `channel ${channel}`,
    grade: arrived ? "ok" : "FAIL",
    text: detail,
  }));
}

export function setupView(signal, number) {
  const camera = cameraNumbered(number) ?? theUnit().cameras[0],
    areas = {zones: [], masks: []};
  const changed = async () => (Object.assign(areas, await loadAreas(camera.name)), update());
  const picker = cameraPicker("setup", [camera]),
    board = drawing(camera.name, areas, signal, changed),
    lists = areaLists(camera.name, areas, changed),
    update = () => [picker, board, lists].forEach(each => each.update());
  reporting(changed);
  const trials =
    mayAct() &&
    el(
      "div",
      {class: "trials"},
      trial(
        "Checklist",
        "Tries the cameras, head, channels and board. The head moves.",
        "Run the checklist",
        async () => (await api("POST", "checklist")).findings,
      ),
      trial(
        "Test alarm",
        "Sends a marked test through every channel. Warn the room first.",
        "Send a test alarm",
        testAlarm,
      ),
      theUnit().head &&
        trial(
          "Calibration",
          "The zoom camera looks round for a minute or two. A fire interrupts it.",
          "Calibrate",
          tell => calibrate(camera.name, tell),
        ),
    );
  return {
    element: [
      picker.element,
      el("div", {class: "setup"}, board.element, el("div", {class: "stack"}, lists.element)),
      trials,
    ],
    update,
  };
}
