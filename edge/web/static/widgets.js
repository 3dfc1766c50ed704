// The parts that every view is made of.

import {change, every, world} from "./feed.js";
import {html, useLayoutEffect, useRef, useState} from "./html.js";
import {sentence} from "./words.js";

const SETTLE_MS = 700; // longer than a double click, and than a hand takes to stop
const RETRY_MS = 3000;

export function toast(text, {failed = false, action, lasting = failed || action} = {}) {
  change({toast: {text, failed, action, until: performance.now() + (lasting ? 60000 : 5000)}});
}

// Reports a failure. Success ends an earlier failure's notice, and has the views load afresh.
export async function act(work) {
  const earlier = world.toast;
  try {
    await work();
    change({acts: world.acts + 1, toast: world.toast === earlier && earlier?.failed ? null : world.toast});
  } catch (error) {
    toast(sentence(error.message), {failed: true});
  }
}

// For what has just moved or appeared: a click that was aimed at something else must not land on it.
export const settle = element => element?.animate({pointerEvents: ["none", "none"]}, SETTLE_MS);

// Gives a ref. Its element takes no clicks just after it has moved, or its `meaning` has changed.
export function useSteady(meaning) {
  const ref = useRef(),
    last = useRef();
  useLayoutEffect(() => {
    const {offsetLeft, offsetTop, offsetWidth} = ref.current;
    const now = `${offsetLeft} ${offsetTop} ${offsetWidth} ${meaning}`;
    // Once all have been measured, or each would cost a layout.
    if (now !== last.current) queueMicrotask(() => settle(ref.current));
    last.current = now;
  });
  return ref;
}

// It waits for its work. A double click counts once.
export function Button({work, disabled, ...attributes}) {
  const [busy, setBusy] = useState(false);
  async function onClick({detail}) {
    if (detail > 1 || busy) return;
    setBusy(true);
    await act(work);
    setBusy(false);
  }
  return html`<button type="button" ...${{onClick, disabled, ...attributes}} aria-busy=${busy} />`;
}

export function Toast() {
  const {text, failed, action, until = 0} = world.toast ?? {};
  return html`<div class="toasts" role="status">
    ${
      performance.now() < until &&
      html`<p class=${failed ? "toast failed" : "toast"}>
      <span>${text}</span>${action}
      <button aria-label="Close" onClick=${() => change({toast: null})}>×</button>
    </p>`
    }
  </div>`;
}

// `view` is a component that gives a Dialog, so a dialog follows the state as a page does.
export const openDialog = (view, props) => change({dialog: {view, props}});

export const closeDialog = () => change({dialog: null});

export function Dialog({title, children, actions, leave = "Cancel"}) {
  const ref = useRef();
  useLayoutEffect(() => {
    ref.current.showModal();
    return () => settle(document.querySelector("main"));
  }, []);
  return html`<dialog ref=${ref} aria-label=${title} onClose=${closeDialog}>
    <h2><bdi>${title}</bdi></h2>
    ${children}
    <div class="actions" ref=${useSteady()}><button onClick=${closeDialog} autofocus>${leave}</button>
      ${actions}</div>
    <${Toast} />
  </dialog>`;
}

function Question({title, text, label, work}) {
  const yes = html`<${Button} class="danger" work=${async () => (await work(), closeDialog())}>${label}<//>`;
  return html`<${Dialog} title=${title} actions=${yes}><p>${text}</p><//>`;
}

export const askFirst = (title, text, label, work) => openDialog(Question, {title, text, label, work});

// A picture or a video, which is tried again if it fails to load.
export function Media({tag = "img", src, ...attributes}) {
  const [failure, setFailure] = useState({});
  const failed = failure.src === src;
  if (failed && every(RETRY_MS) === failure.at) return html`<p class="missing">Not loaded. Trying again</p>`;
  const onError = () => setFailure({src, at: every(RETRY_MS)});
  return html`<${tag} src=${src} onError=${onError} ...${attributes} />`;
}

export const Field = ({label, children}) => html`<label><span>${label}</span>${children}</label>`;

export const Choice = ({label, options, value, onPick}) =>
  html`<${Field} label=${label}>
    <select value=${value ?? ""} onInput=${({target}) => onPick(target.value)}>
      ${options.map(([value, text]) => html`<option key=${value} value=${value}>${text}</option>`)}
    </select>
  <//>`;

export const Entry = ({label, value = "", onType, ...attributes}) =>
  html`<${Field} label=${label}><input value=${value} onInput=${({target}) => onType(target.value)}
    ...${attributes} /><//>`;

export const Panel = ({title, children}) =>
  html`<section class="panel" aria-label=${title}><h2>${title}</h2>${children}</section>`;

export const Pairs = ({rows}) =>
  html`<dl>${rows
    .filter(([, value]) => value)
    .map(([name, value]) => html`<dt>${name}</dt><dd>${value}</dd>`)}</dl>`;

export const Problem = ({text}) => text && html`<p class="error" role="alert">${sentence(text)}</p>`;

export const Table = ({headings, children}) =>
  html`<table>
    <thead><tr>${headings.map(heading => html`<th>${heading}</th>`)}</tr></thead>
    <tbody>${children}</tbody>
  </table>`;

export const Row = ({cells}) => html`<tr>${cells.map(cell => html`<td>${cell}</td>`)}</tr>`;
