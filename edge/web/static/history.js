// The past: incidents, and the log. Each is a list with a search and exports.

import {api, inRoom, query} from "./api.js";
import {several} from "./cameras.js";
import {change, every, route, theUnit, useLoaded, world} from "./feed.js";
import {html, useRef, useState} from "./html.js";
import {Choice, Entry, Field, Media, Panel, Problem, Row, Table} from "./widgets.js";
import {dated, inOrder, named, place, standing} from "./words.js";

const EXPORTS = {csv: "Spreadsheet", jsonl: "JSON Lines", zip: "ZIP with pictures"};
const KINDS = {
  fire: "Fires",
  flame: "Flame held back",
  trouble: "Troubles",
  pause: "Pauses",
  test: "Tests",
  zone: "Zones",
  mask: "Masks",
  memory: "Site memory",
  settings: "Settings",
  login: "Logins",
  media: "Media",
  unit: "Starts and backups",
};
const REFRESH_MS = 2000;
const [FIRST_DAY, LAST_DAY] = ["1970-01-02", "9000-01-01"];

function setFilter(name, value) {
  const {view, filters} = route();
  history.replaceState(null, "", `#${view}?${query({...filters, [name]: value})}`);
  change();
}

// A year that is still being typed, such as 0020, is no filter yet.
function midnight(day, daysLater) {
  const date = new Date(`${day}T00:00`);
  if (isNaN(date) || date < new Date(FIRST_DAY) || date > new Date(LAST_DAY)) return null;
  date.setDate(date.getDate() + daysLater);
  return date.toISOString();
}

function Day({label, name, filters}) {
  const [first] = useState(filters[name]); // setting the value would wipe a date that is half typed
  const onInput = ({target}) => setFilter(name, target.value);
  return html`<${Field} label=${label}><input type="date" min=${FIRST_DAY} max=${LAST_DAY}
    defaultValue=${first} onInput=${onInput} /><//>`;
}

const Filter = ({label, name, filters, options}) =>
  html`<${Choice} label=${label} options=${[["", "All"], ...options]} value=${filters[name]}
    onPick=${value => setFilter(name, value)} />`;

const namesAsOptions = (names, chosen) =>
  inOrder([...new Set([...names, chosen].filter(Boolean))]).map(name => [name, name]);

async function loadPages(path, list, pages) {
  const items = [];
  let next;
  do {
    const page = await api("GET", `${path}&${query({after: next})}`);
    items.push(...page[list]);
    next = page.next;
  } while (next && --pages);
  return {items, more: Boolean(next)};
}

// The revision, but changing at most every so often: a busy room must not search without a break.
function useRevision() {
  const last = useRef({});
  if (last.current.at !== every(REFRESH_MS)) last.current = {at: every(REFRESH_MS), revision: world.revision};
  return last.current.revision;
}

function Listing({title, path, exports, list, hint, headings, row, filters, children}) {
  const {from, to, ...rest} = filters;
  const asked = `${query({...rest, since: midnight(from, 0), until: midnight(to, 1)})}`;
  const [older, setOlder] = useState({});
  const pages = older.asked === asked ? older.pages : 1;
  const {value, error} = useLoaded(`${path}?${asked}`, `${useRevision()} ${pages}`, () =>
    loadPages(`${path}?${asked}`, list, pages),
  );
  return html`<${Panel} title=${title}>
    <div class="toolbar">
      <${Entry} label="Search" type="search" maxlength="200" placeholder=${hint} value=${filters.search}
        onType=${text => setFilter("search", text)} />
      ${
        inRoom() &&
        html`<${Filter} label="Unit" name="unit" filters=${filters}
        options=${namesAsOptions(world.units.keys(), filters.unit)} />`
      }
      <${Day} label="From" name="from" filters=${filters} />
      <${Day} label="To" name="to" filters=${filters} />
      ${children}
    </div>
    <div class="actions">
      Export these:
      ${Object.entries(EXPORTS).map(
        ([format, label]) =>
          html`<a class="button" href="/api/${exports}/${format}?${asked}" download>${label}</a>`,
      )}
    </div>
    <${Problem} text=${error} />
    <${Table} headings=${headings}>${value?.items.map(row)}<//>
    <div class="actions">
      ${value?.more && html`<button onClick=${() => setOlder({asked, pages: pages + 1})}>Show older</button>`}
      ${value?.items.length === 0 && html`<p class="empty">Nothing found.</p>`}
    </div>
  <//>`;
}

function incidentRow(each) {
  const link = html`<a href="#incident/${each.id}">Incident ${each.number}</a>`;
  return html`<${Row} key=${each.id}
    cells=${[link, dated(each.opened), named(place(each)), standing(each)]} />`;
}

export const History = ({filters}) =>
  html`<${Listing} title="History" path="incidents" exports="export" list="incidents"
    hint="Place, name or “incident 4”"
    headings=${["Number", "Opened", "Place", "State"]} row=${incidentRow} filters=${filters}>
    <${Filter} label="Show" name="only" filters=${filters} options=${[
      ["open", "Open"],
      ["false", "False alarms"],
    ]} />
  <//>`;

function logRow({seq, type, timestamp, data, picture}) {
  const more = [
    data.incident_id && html`<a href="#incident/${data.incident_id}">Open</a>`,
    picture &&
      html`<a href=${picture} target="_blank">
        <${Media} class="thumbnail" src=${picture} alt="Picture" loading="lazy" /></a>`,
  ];
  return html`<${Row} key=${seq} cells=${[dated(timestamp), named(data.summary ?? type), more]} />`;
}

export const Log = ({filters}) =>
  html`<${Listing} title="Log" path="log" exports="log/export" list="entries" hint="Words or a name"
    headings=${["When", "What", ""]} row=${logRow} filters=${filters}>
    <${Filter} label="Show" name="kind" filters=${filters} options=${Object.entries(KINDS)} />
    ${
      !inRoom() &&
      several() &&
      html`<${Filter} label="Camera" name="camera" filters=${filters} options=${namesAsOptions(
        theUnit().cameras.map(each => each.name),
        filters.camera,
      )} />`
    }
  <//>`;
