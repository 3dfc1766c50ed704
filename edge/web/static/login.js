// Getting a session: the one the browser has, a link's token, or a name and password.

import {api, session, sleep} from "./api.js";
import {html, render, useState} from "./html.js";
import {Field, Problem} from "./widgets.js";

export function Login({problem, done}) {
  const [error, setError] = useState(problem);
  async function onSubmit(event) {
    event.preventDefault();
    try {
      done(
        Object.assign(session, await api("POST", "session", Object.fromEntries(new FormData(event.target)))),
      );
    } catch ({message}) {
      setError(message);
    }
  }
  return html`<form class="panel login" onSubmit=${onSubmit} onInput=${() => error !== problem && setError()}>
    <h2>Log in to Flamewatch</h2>
    <${Field} label="Name"><input name="name" autocomplete="username"
      autocapitalize="none" required autofocus /><//>
    <${Field} label="Password"><input name="password" type="password"
      autocomplete="current-password" required /><//>
    <${Problem} text=${error} />
    <button class="primary">Log in</button>
  </form>`;
}

export async function logIn() {
  // After the #, the token is sent to no server and stands in no log.
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token) history.replaceState(null, "", "/");
  for (;;) {
    try {
      return Object.assign(session, await (token ? api("POST", "session", {token}) : api("GET", "session")));
    } catch ({status, message}) {
      const problem = message === "log in first" ? "" : message;
      // A busy server, or a proxy that is up before it, must not leave an unattended screen at the form.
      if (status < 500 && status !== 429)
        return new Promise(done => render(html`<${Login} problem=${problem} done=${done} />`, document.body));
      render(html`<p class="empty">No connection. Trying again.</p>`, document.body);
      await sleep(1000);
    }
  }
}
