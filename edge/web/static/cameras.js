// Choosing among a unit's wide cameras. Views are addressed by a camera's number: #setup/2.

import {theUnit} from "./feed.js";
import {html} from "./html.js";
import {icon, named} from "./words.js";

export const several = () => theUnit().cameras.length > 1;

export const cameraNumbered = number => theUnit().cameras.find(each => `${each.number}` === number);

export const pausesAt = camera => theUnit().paused.filter(pause => pause.camera === camera);

export const alarmAt = camera =>
  theUnit().incidents.some(each => each.alarmed && each.data.camera === camera);

function statesOf({name, seeing, still}) {
  const troubled = still || !seeing || Object.keys(theUnit().troubles).some(key => key.endsWith(`@${name}`));
  const states = [alarmAt(name) && "fire", troubled && "trouble", pausesAt(name).length && "paused"].filter(
    Boolean,
  );
  return states.length ? states : ["watching"];
}

export function CameraPicker({view, chosen, unchosen}) {
  const link = (href, current, content, title) =>
    html`<a key=${href} class="button" href=${href} title=${title} aria-current=${current ? "page" : null}>
      ${content}</a>`;
  const ofCamera = camera => {
    const states = statesOf(camera);
    return link(
      `#${view}/${camera.number}`,
      camera === chosen,
      [states.map(icon), named(camera.name)],
      states.join(", "),
    );
  };
  return (
    several() &&
    html`<nav class="actions picker" aria-label="Cameras">
      ${unchosen && link(`#${view}`, !chosen, unchosen)}${theUnit().cameras.map(ofCamera)}
    </nav>`
  );
}
