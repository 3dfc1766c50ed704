// For the installer, one camera at a time.

import {Areas} from "./areas.js";
import {cameraNumbered, CameraPicker} from "./cameras.js";
import {Coverage} from "./coverage.js";
import {Drill} from "./drill.js";
import {theUnit} from "./feed.js";
import {html} from "./html.js";
import {Memory} from "./memory.js";
import {Trials} from "./trials.js";

export function Setup({subject}) {
  const {cameras, head} = theUnit(),
    camera = cameraNumbered(subject) ?? cameras[0];
  return html`
    <${CameraPicker} view="setup" chosen=${camera} />
    <${Areas} key=${camera.name} camera=${camera} />
    <${Memory} camera=${camera} />
    <${Coverage} camera=${camera.name} />
    <${Trials} camera=${camera.name} calibrates=${head}><${Drill} camera=${camera.name} /><//>
  `;
}
