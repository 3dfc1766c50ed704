// Choosing among a unit's wide cameras. Views are addressed by a camera's number: #setup/2.

import {el, redraw} from "./dom.js";
import {theUnit} from "./feed.js";
import {icon, named} from "./words.js";

export const several = () => theUnit().cameras.length > 1;

export const cameraNumbered = number => theUnit().cameras.find(each => `${each.number}` === number);

export const pausesOf = camera => theUnit().paused.filter(pause => pause.camera === camera);

function stateOf({name, seeing}) {
  const {incidents, troubles} = theUnit();
  if (incidents.some(each => each.alarmed && each.data.camera === name)) return "fire";
  if (!seeing || Object.keys(troubles).some(key => key.endsWith(`@${name}`))) return "trouble";
  return pausesOf(name).length ? "paused" : "watching";
}

export function cameraPicker(view, shown) {
  const element = el("nav", {class: "actions picker", "aria-label": "Cameras"});
  const link = ([{name, number}, state]) =>
    el(
      "a",
      {
        class: "button",
        href: `#${view}/${number}`,
        title: state,
        "aria-current": shown.length === 1 && shown[0].name === name && "page",
      },
      icon(state),
      named(name),
    );
  function update() {
    const states = several() ? theUnit().cameras.map(each => [each, stateOf(each)]) : [];
    redraw(element, states, () => states.map(link));
  }
  return {element, update};
}
