// The page: a banner that is always there, and one view under it.

import {api, session} from "./api.js";
import {banner} from "./banner.js";
import {button, el, fill, redraw} from "./dom.js";
import {follow, theUnit, world} from "./feed.js";
import {healthView} from "./health.js";
import {historyView, storyView} from "./history.js";
import {askForLogin, logIn} from "./login.js";
import {setupView} from "./setup.js";
import {watchView} from "./watch.js";
import {named} from "./words.js";

await logIn();

const views = new Map([
  ["watch", ["Watch", watchView]],
  ["history", ["History", historyView]],
  ...(session.kind === "unit"
    ? [
        ["health", ["Health", healthView]],
        ["setup", ["Set-up", setupView]],
      ]
    : []),
  ["incident", [null, storyView]],
]);
const header = el("header", {}),
  main = el("main", {});
let view = null,
  viewName = "watch",
  leaving = new AbortController();

function showAlarm() {
  document.querySelector("dialog")?.close();
  if (viewName !== "watch") location.hash = "watch";
  scrollTo(0, 0);
}

function route() {
  const [name] = location.hash.slice(1).split("/");
  viewName = views.has(name) ? name : "watch";
  leaving.abort();
  leaving = new AbortController();
  view = null;
  update();
}

function drawHeader(title) {
  const link = ([name, [label]]) =>
    label && el("a", {href: `#${name}`, "aria-current": name === viewName && "page"}, label);
  const logOut = async () => (await api("DELETE", "session"), location.reload());
  return [
    el("b", {class: "title"}, el("img", {src: "/static/icon.svg", alt: ""}), named(title)),
    el("nav", {}, [...views].map(link)),
    el("span", {class: "user"}, named(session.name), session.role === "viewer" && " (view only)"),
    button("Log out", logOut),
  ];
}

function update() {
  const title = session.kind === "room" ? "Monitoring room" : (theUnit()?.name ?? "Flamewatch");
  state.update();
  redraw(header, [title, viewName, session], () => drawHeader(title));
  main.classList.toggle("stale", world.connection === "lost");
  if (world.connection !== "up") return;
  if (!view) {
    view = views.get(viewName)[1](leaving.signal, location.hash.split("/")[1]);
    fill(main, view.element);
  }
  view.update?.();
}

const state = banner(showAlarm);
document.body.dataset.kind = session.kind;
fill(document.body, header, state.element, main);
addEventListener("hashchange", route);
for (;;) {
  route();
  await follow(update);
  leaving.abort();
  const reminder = setInterval(state.update, 1000); // a screen that was logged out must not fall silent
  await askForLogin(main);
  clearInterval(reminder);
  world.connection = "opening";
}
