// Past incidents: the list with its search and exports, and one incident's whole story.

import {api, query, session} from "./api.js";
import {button, choice, el, field, fill, panel, reporting} from "./dom.js";
import {incidentCard} from "./incident.js";
import {dated, named, place, standing} from "./words.js";

const EXPORTS = {csv: "Spreadsheet", jsonl: "JSON Lines", zip: "ZIP with pictures"};
const HAPPENED = {
  "fire.suspect": "Possible fire",
  "fire.alarm": "Alarm",
  "fire.update": "The zoom camera looked",
  "fire.peak": "Flame at its largest so far",
  "fire.gone": "Flame no longer seen",
  "fire.acknowledged": "Acknowledged",
  "fire.reset": "Reset",
};

const download = (format, filters, label) =>
  el("a", {class: "button", href: `/api/export/${format}?${query(filters)}`, download: true}, label);

const table = (headings, body) =>
  el(
    "table",
    {},
    el(
      "thead",
      {},
      el(
        "tr",
        {},
        headings.map(heading => el("th", {}, heading)),
      ),
    ),
    body,
  );

const row = (...cells) =>
  el(
    "tr",
    {},
    cells.map(cell => el("td", {}, cell)),
  );

function midnight(day, daysLater) {
  if (!day) return null;
  const date = new Date(`${day}T00:00`);
  date.setDate(date.getDate() + daysLater);
  return date.toISOString();
}

export function historyView() {
  const words = el("input", {type: "search", maxlength: 200, placeholder: "Place, reason or name"});
  const [from, to] = [0, 1].map(() => el("input", {type: "date", min: "1970-01-02", max: "9000-01-01"}));
  const only = choice([
    ["", "All"],
    ["open", "Open"],
    ["false", "False alarms"],
  ]);
  const rows = el("tbody", {}),
    foot = el("div", {class: "actions"}),
    exports = el("div", {class: "actions"});
  let newest = 0;

  async function load(filters, after) {
    const asked = ++newest,
      {incidents, next} = await api("GET", `incidents?${query({...filters, after})}`);
    if (asked !== newest) return;
    if (!after) fill(rows);
    rows.append(
      ...incidents.map(each =>
        row(
          el("a", {href: `#incident/${each.id}`}, `Incident ${each.number}`),
          dated(each.opened),
          named(place(each)),
          standing(each),
        ),
      ),
    );
    fill(
      foot,
      next && button("Show older", () => load(filters, next)),
      !rows.firstChild && el("p", {class: "empty"}, "No incidents found."),
    );
  }

  function search(event) {
    event?.preventDefault();
    const filters = {
      search: words.value,
      only: only.value,
      since: midnight(from.value, 0),
      until: midnight(to.value, 1),
    };
    fill(
      exports,
      "Export these:",
      Object.entries(EXPORTS).map(([format, label]) => download(format, filters, label)),
    );
    reporting(() => load(filters));
  }

  search();
  const form = el(
    "form",
    {class: "toolbar", onsubmit: search, onchange: ({target}) => target !== words && search()},
    field("Search", words),
    field("From", from),
    field("To", to),
    field("Show", only),
    el("button", {}, "Search"),
  );
  return {
    element: panel("History", form, exports, table(["Number", "Opened", "Place", "State"], rows), foot),
  };
}

function step({type, timestamp, data, files, undelivered}) {
  const what = data.false_alarm ? "Marked false" : (HAPPENED[type] ?? type);
  const notes = [
    data.by && `by ${data.by}`,
    type === "fire.alarm" && data.cause && `(${data.cause})`,
    data.inferred && "(written by the room)",
    ...Object.keys(undelivered).map(channel => `(not delivered to ${channel})`),
  ];
  const links = Object.entries(files).map(([name, href]) => [el("a", {href, target: "_blank"}, name), " "]);
  return row(dated(timestamp), [what, ...notes].filter(Boolean).join(" "), links);
}

export function storyView(signal, id) {
  const card = incidentCard(load),
    steps = el("tbody", {});
  function load() {
    return reporting(async () => {
      const incident = await api("GET", `incidents/${encodeURIComponent(id)}`);
      card.update(incident);
      fill(steps, incident.events.map(step));
    });
  }
  load();
  const clip = session.kind === "room" && "The clip stays on the unit.";
  const saving = el("div", {class: "actions"}, download("zip", {incident: id}, "Export as ZIP"), clip);
  return {element: [card.element, panel("What happened", table(["When", "What", "Files"], steps), saving)]};
}
