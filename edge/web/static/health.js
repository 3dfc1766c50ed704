// The unit's troubles, figures and temperature.

import {Notices} from "./banner.js";
import {troublesOf} from "./conditions.js";
import {every, theUnit, useLoaded} from "./feed.js";
import {html, useRef, useState} from "./html.js";
import {vitals} from "./units.js";
import {Choice, Pairs, Panel, Problem} from "./widgets.js";

const HEIGHT = 280,
  LEFT = 52,
  BOTTOM = 44,
  TOP = 12;
const REPLOT_MS = 30000;
const PERIODS = [
  [1, "1 hour"],
  [24, "24 hours"],
  [168, "7 days"],
];

// It spans the whole period up to now, so that readings which have stopped show as a gap.
function Plot({hot, points, since, hours, width}) {
  if (!points.length)
    return html`<p class="empty">
      No readings in this period. The unit logs one every 30 s, if it has a sensor.</p>`;
  const readings = points.map(({time, celsius}) => [Date.parse(time), celsius]),
    values = readings.map(([, celsius]) => celsius);
  const start = Date.parse(since),
    span = hours * 3600000;
  const low = 10 * Math.floor(Math.min(...values, hot - 30) / 10),
    high = 10 * Math.ceil(Math.max(...values, hot + 1) / 10);
  const x = time => LEFT + ((width - LEFT - 8) * (time - start)) / span;
  const y = celsius => TOP + ((HEIGHT - TOP - BOTTOM) * (high - celsius)) / (high - low);
  const level = (celsius, kind) =>
    html`<line class=${kind} x1=${LEFT} x2=${width} y1=${y(celsius)} y2=${y(celsius)} />`;
  const text = (x, y, anchor, words) => html`<text x=${x} y=${y} text-anchor=${anchor}>${words}</text>`;
  const gap = Math.max(120000, span / 100); // the line breaks where the unit was off
  const line = readings.map(
    ([time, celsius], at) =>
      `${at && time - readings[at - 1][0] < gap ? "L" : "M"}${x(time)} ${y(celsius)}h0`,
  );
  const tick = (anchor, at) => {
    const time = new Date(start + (span * at) / 2);
    return [
      text(
        x(time),
        HEIGHT - 24,
        anchor,
        time.toLocaleTimeString([], {timeStyle: "short"}) + (anchor === "end" ? ", now" : ""),
      ),
      text(x(time), HEIGHT - 6, anchor, time.toLocaleDateString([], {dateStyle: "medium"})),
    ];
  };
  const levels = Array.from({length: (high - low) / 10 + 1}, (_, at) => low + 10 * at);
  return html`<svg class="plot" viewBox="0 0 ${width} ${HEIGHT}" role="img"
    aria-label="Peak ${Math.max(...values)} °C">
    ${levels.map(celsius => [level(celsius, "grid"), text(LEFT - 6, y(celsius) + 4, "end", `${celsius} °C`)])}
    ${["start", "middle", "end"].map(tick)}
    ${level(hot, "hot")}${text(LEFT + 6, y(hot) + 16, "start", `Analysis slows above ${hot} °C`)}
    <path d=${line.join("")} />
  </svg>`;
}

export function Health() {
  const unit = theUnit(),
    {head} = unit,
    troubles = troublesOf(unit);
  const [hours, setHours] = useState(24),
    chart = useRef();
  const {value, error} = useLoaded(`temperature?hours=${hours}`, every(REPLOT_MS));
  const calibration =
    head?.calibration_error != null ? `, calibrated to ${head.calibration_error.toFixed(2)}°` : "";
  const rows = [
    ["Troubles", `${troubles.length || "None"}`],
    ...vitals(unit),
    ["Zoom camera", head && head.state + calibration],
  ];
  return html`
    <${Notices} kind="trouble" items=${troubles} />
    <div class="health">
      <${Panel} title="Now"><${Pairs} rows=${rows} /><//>
      <${Panel} title="Temperature">
        <${Choice} label="Period" options=${PERIODS} value=${hours} onPick=${setHours} />
        <div ref=${chart}>${
          value && html`<${Plot} ...${value} hours=${hours} width=${chart.current.clientWidth} />`
        }<${Problem}
          text=${error} /></div>
      <//>
    </div>
  `;
}
