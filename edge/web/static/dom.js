// Building elements. Text only ever becomes text nodes, so no name or message can be read as markup.

function build(element, attributes, children) {
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(key, value === true ? "" : value);
  }
  return fill(element, children);
}

export const el = (tag, attributes = {}, ...children) =>
  build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(child => child));
  return element;
}

const drawn = new WeakMap();

// Redraws only when `facts` change, so that a button is not replaced in the middle of a click.
export function redraw(element, facts, draw) {
  const key = JSON.stringify(facts);
  if (drawn.has(element) && drawn.get(element) === key) return;
  drawn.set(element, key);
  fill(element, draw());
}

// Puts elements in order, moving as few as it can: moving one would cost it its focus, or restart its video.
export function arrange(parent, elements) {
  const wanted = new Set(elements);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const element of elements) {
    if (element === next) next = next.nextElementSibling;
    else parent.insertBefore(element, next);
  }
}

export const sleep = ms => new Promise(done => setTimeout(done, ms));

const toasts = el("div", {class: "toasts", role: "status"});

export function toast(text, {failed = false, action, lasting = failed || action} = {}) {
  const close = el("button", {"aria-label": "Close", onclick: () => note.remove()}, "×");
  const note = el("p", {class: failed ? "toast failed" : "toast"}, el("span", {}, text), action, close);
  (document.querySelector("dialog[open]") ?? document.body).append(fill(toasts, note));
  setTimeout(() => note.remove(), lasting ? 60000 : 5000);
}

export const sentence = text => text.charAt(0).toUpperCase() + text.slice(1);

// Waits for its work and reports a failure. A double click counts once: the next alarm may have moved under it.
export function button(label, work, attributes = {}) {
  const onclick = async ({currentTarget, detail}) => {
    if (detail > 1) return;
    currentTarget.disabled = true;
    await reporting(work);
    currentTarget.disabled = false;
  };
  return el("button", {type: "button", onclick, ...attributes}, label);
}

export async function reporting(work) {
  try {
    await work();
  } catch (error) {
    toast(sentence(error.message), {failed: true});
  }
}

// `content` is given the function that closes it.
export function dialog(title, content) {
  const box = el("dialog", {"aria-label": title, onclose: () => box.remove()});
  document.body.append(
    fill(
      box,
      el("h2", {}, title),
      content(() => box.close()),
    ),
  );
  box.showModal();
}

export const field = (label, input) => el("label", {}, el("span", {}, label), input);

export const choice = options =>
  el(
    "select",
    {},
    options.map(([value, label]) => el("option", {value}, label)),
  );

export const panel = (title, ...content) => el("section", {class: "panel"}, el("h2", {}, title), content);

export const pairs = rows =>
  el(
    "dl",
    {},
    rows.filter(([, value]) => value).map(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]),
  );
