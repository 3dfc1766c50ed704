// Getting a session: the one the browser has, a link's token, or a name and password.

import {api, session} from "./api.js";
import {el, field, fill, sentence, sleep} from "./dom.js";

export function askForLogin(parent, problem = "") {
  return new Promise(done => {
    const name = el("input", {autocomplete: "username", autocapitalize: "none", required: true});
    const password = el("input", {type: "password", autocomplete: "current-password", required: true});
    const error = el("p", {class: "error", role: "alert"}, problem);
    async function onsubmit(event) {
      event.preventDefault();
      try {
        done(
          Object.assign(session, await api("POST", "session", {name: name.value, password: password.value})),
        );
      } catch ({message}) {
        error.textContent = sentence(message);
      }
    }
    fill(
      parent,
      el(
        "form",
        {class: "panel login", onsubmit},
        el("h2", {}, "Log in to Flamewatch"),
        field("Name", name),
        field("Password", password),
        error,
        el("button", {class: "primary"}, "Log in"),
      ),
    );
    name.focus();
  });
}

export async function logIn() {
  // After the #, the token is sent to no server and stands in no log.
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token) history.replaceState(null, "", "/");
  for (;;) {
    try {
      return Object.assign(session, await (token ? api("POST", "session", {token}) : api("GET", "session")));
    } catch ({status, message}) {
      // A busy server, or a proxy that is up before it, must not leave an unattended screen at the form.
      if (status < 500 && status !== 429) return askForLogin(document.body, token ? sentence(message) : "");
      fill(document.body, el("p", {class: "empty"}, "No connection. Trying again."));
      await sleep(1000);
    }
  }
}
