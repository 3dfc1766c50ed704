// What a camera has learnt of its site: false alarms, and places where suspects come to nothing.

import {api, mayAct, query} from "./api.js";
import {useLoaded} from "./feed.js";
import {html} from "./html.js";
import {LivePicture} from "./live.js";
import {outline} from "./shapes.js";
import {askFirst, Button, Panel, Problem, useSteady} from "./widgets.js";
import {when} from "./words.js";

const LOSS = {
  "false alarm": "The same thing may alarm there again.",
  "busy place": "The zoom camera will look at each suspect there, until the place is learnt again.",
};

const label = ({kind, name}, index) => `${index + 1}. ${kind === "busy place" ? name : `False alarm: ${name}`}`;

function Item({item, index, camera}) {
  const {id, kind, by, time, suspects, set_aside} = item;
  const forget = () =>
    askFirst(`Forget “${label(item, index)}”?`, LOSS[kind], "Forget", () =>
      api("DELETE", `memory/${id}?${query({camera})}`),
    );
  return html`<li ref=${useSteady()}>
    <span>
      <b><bdi>${label(item, index)}</bdi></b>
      <small>${by ? `Marked by ${by}, ${when(time)}` : `${suspects} recent suspects came to nothing`}</small>
      ${set_aside && html`<small class="unheard">Set aside: ${set_aside}</small>`}
    </span>
    ${mayAct() && html`<div class="actions"><${Button} work=${forget}>Forget…<//></div>`}
  </li>`;
}

export function Memory({camera}) {
  const {value: {items} = {}, error} = useLoaded(`memory?${query({camera: camera.name})}`);
  const drawn = ({kind, box, set_aside}, index) =>
    !set_aside && outline(kind === "busy place" ? "suspect" : "footprint", {box, name: `${index + 1}`});
  return html`<${Panel} title="Site memory">
    <${Problem} text=${error} />
    ${items?.length === 0 && html`<p>Nothing yet. An alarm that is marked false teaches this camera.</p>`}
    ${
      items?.length > 0 &&
      html`<div class="coverage">
      <${LivePicture} role="wide" camera=${camera.name} still=${camera.still}>${items.map(drawn)}<//>
      <div class="stack">
        <p>Whatever is like these needs more evidence, or more time. Real flame there still alarms.</p>
        <ul class="rows">${items.map(
          (item, index) => html`<${Item} key=${item.id} camera=${camera.name} ...${{item, index}} />`,
        )}</ul>
      </div>
    </div>`
    }
  <//>`;
}
