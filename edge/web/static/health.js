// The unit's troubles, figures and temperature.

import {api} from "./api.js";
import {choice, el, field, fill, pairs, panel, redraw, reporting, svg} from "./dom.js";
import {theUnit} from "./feed.js";
import {vitals} from "./units.js";
import {troubleList} from "./watch.js";

const HEIGHT = 260,
  LEFT = 52,
  BOTTOM = 28,
  TOP = 12;
const REPLOT_MS = 30000;

function plot({hot, points}, width) {
  if (!points.length)
    return el(
      "p",
      {class: "empty"},
      "No readings in this period. The unit logs one every 30 s, if it has a sensor.",
    );
  const readings = points.map(({time, celsius}) => [Date.parse(time), celsius]),
    values = readings.map(([, celsius]) => celsius);
  const end = readings.at(-1)[0],
    span = Math.max(end - readings[0][0], 600000);
  const low = 10 * Math.floor(Math.min(...values, hot - 30) / 10),
    high = 10 * Math.ceil(Math.max(...values, hot + 1) / 10);
  const x = time => LEFT + (width - LEFT - 8) * (1 - (end - time) / span);
  const y = celsius => TOP + ((HEIGHT - TOP - BOTTOM) * (high - celsius)) / (high - low);
  const level = (celsius, kind) =>
    svg("line", {class: kind, x1: LEFT, x2: width, y1: y(celsius), y2: y(celsius)});
  const text = (x, y, anchor, words) => svg("text", {x, y, "text-anchor": anchor}, words);
  const format = {hour: "numeric", minute: "2-digit", ...(span > 43200000 && {weekday: "short"})};
  const gap = Math.max(120000, span / 100); // the line breaks where the unit was off
  const line = readings.map(
    ([time, celsius], at) =>
      `${at && time - readings[at - 1][0] < gap ? "L" : "M"}${x(time)} ${y(celsius)}h0`,
  );
  return svg(
    "svg",
    {
      class: "plot",
      viewBox: `0 0 ${width} ${HEIGHT}`,
      role: "img",
      "aria-label": `Peak ${Math.max(...values)} °C`,
    },
    Array.from({length: (high - low) / 10 + 1}, (_, at) => low + 10 * at).map(celsius => [
      level(celsius, "grid"),
      text(LEFT - 6, y(celsius) + 4, "end", `${celsius} °C`),
    ]),
    ["start", "middle", "end"].map((anchor, at) => {
      const time = end - span + (span * at) / 2;
      return text(x(time), HEIGHT - 6, anchor, new Date(time).toLocaleString([], format));
    }),
    level(hot, "hot"),
    text(LEFT + 6, y(hot) + 16, "start", `Analysis slows above ${hot} °C`),
    svg("path", {d: line.join("")}),
  );
}

export function healthView(signal) {
  const figures = el("div", {}),
    chart = el("div", {}),
    troubles = troubleList(() => theUnit().troubles);
  const hours = choice([
    [1, "1 hour"],
    [24, "24 hours"],
    [168, "7 days"],
  ]);
  let plotted = -Infinity;
  addEventListener("resize", () => (plotted = -Infinity), {signal});
  hours.value = 24;
  hours.onchange = () => reporting(replot);

  async function replot() {
    plotted = performance.now();
    fill(chart, plot(await api("GET", `temperature?hours=${hours.value}`), chart.clientWidth));
  }

  function update() {
    const unit = theUnit(),
      {head} = unit,
      troubled = Object.keys(unit.troubles).length;
    const calibration =
      head?.calibration_error != null ? `, calibrated to ${head.calibration_error.toFixed(2)}°` : "";
    const rows = [
      ["Troubles", troubled ? `${troubled}` : "None"],
      ...vitals(unit),
      ["Zoom camera", head && head.state + calibration],
    ];
    troubles.update();
    redraw(figures, rows, () => pairs(rows));
    if (performance.now() - plotted > REPLOT_MS)
      replot().catch(error => fill(chart, el("p", {class: "empty"}, error.message)));
  }

  const panels = el(
    "div",
    {class: "health"},
    panel("Now", figures),
    panel("Temperature", field("Period", hours), chart),
  );
  return {element: [troubles.element, panels], update};
}
