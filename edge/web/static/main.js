// The page: a banner that is always there, and one view under it.

import {api, inRoom, session} from "./api.js";
import {Banner, showAlarms} from "./banner.js";
import {change, follow, listeners, route, theUnit, world} from "./feed.js";
import {Health} from "./health.js";
import {History, Log} from "./history.js";
import {html, render, useErrorBoundary} from "./html.js";
import {Login, logIn} from "./login.js";
import {Setup} from "./setup.js";
import {sound} from "./sound.js";
import {Story} from "./story.js";
import {Watch} from "./watch.js";
import {Button, Problem, settle, toast, Toast} from "./widgets.js";
import {named} from "./words.js";

document.body.replaceChildren();
await logIn();

const views = new Map([
  ["watch", ["Watch", Watch]],
  ["history", ["History", History]],
  ["log", ["Log", Log]],
  ...(inRoom()
    ? []
    : [
        ["health", ["Health", Health]],
        ["setup", ["Set-up", Setup]],
      ]),
  ["incident", [null, Story]],
]);

function Header({current}) {
  const logOut = async () => (await api("DELETE", "session"), location.reload());
  const link = ([name, [label]]) =>
    label && html`<a href="#${name}" aria-current=${name === current ? "page" : null}>${label}</a>`;
  return html`<header>
    <b class="title"><img src="/static/icon.svg" alt="" />
      ${named(inRoom() ? "Monitoring room" : (theUnit()?.name ?? "Flamewatch"))}</b>
    <nav>${[...views].map(link)}</nav>
    <span class="user">${named(session.name)}${session.role === "viewer" && " (view only)"}</span>
    <${Button} work=${logOut}>Log out<//>
  </header>`;
}

// A fault in a view must not take the banner with it.
function Guarded({children}) {
  const [error, retry] = useErrorBoundary(error => (reportError(error), setTimeout(retry, 2000)));
  return error ? html`<${Problem} text="This view has failed. The banner is still live." />` : children;
}

function Page() {
  const {view, subject, filters} = route(),
    {connection, dialog} = world;
  const name = views.has(view) ? view : "watch";
  return html`
    <${Header} current=${name} />
    <${Banner} />
    <main class=${connection === "lost" ? "stale" : null}>
      <${Guarded} key="${name}/${name === "watch" ? "" : subject}">
        ${
          connection === "logged out"
            ? html`<${Login} done=${begin} />`
            : world.heard && html`<${views.get(name)[1]} subject=${subject} filters=${filters} />`
        }
      <//>
    </main>
    ${
      dialog && connection === "up"
        ? html`<${Guarded}>
      <${dialog.view} ...${dialog.props} /><//>`
        : html`<${Toast} />`
    }
  `;
}

const tests = new Map();

function noteTests() {
  for (const {name, tested} of world.units.values()) {
    const isNew = tested && tests.has(name) && tests.get(name) !== tested;
    tests.set(name, tested);
    if (isNew) toast(`TEST from ${name}. There is no fire.`, {lasting: true});
  }
}

function begin() {
  change({connection: "opening"});
  follow();
}

listeners.push(
  () => {
    if (!sound()) return;
    if (route().view && route().view !== "watch") settle(document.querySelector("main"));
    showAlarms();
  },
  noteTests,
  () => render(html`<${Page} />`, document.body),
);
document.body.dataset.kind = session.kind;
for (const type of ["hashchange", "resize"]) addEventListener(type, () => change());
setInterval(() => world.connection === "up" || change(), 1000); // time passes without the server too
begin();
