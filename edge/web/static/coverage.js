// The smallest flame that a camera can find at each place.

import {query} from "./api.js";
import {every, useLoaded, world} from "./feed.js";
import {html, useState} from "./html.js";
import {Choice, Media, Panel, Problem} from "./widgets.js";
import {sentence} from "./words.js";

const REDRAW_MS = 30000;
const WAYS = [
  ["", "The wide camera alone"],
  ["true", "With the zoom camera"],
];

export function Coverage({camera}) {
  const [zoom, setZoom] = useState("");
  const {value, error} = useLoaded(`coverage?${query({camera})}`, every(REDRAW_MS));
  const address = query({camera, zoom: value?.zoom && zoom, at: `${every(REDRAW_MS)}-${world.acts}`});
  return html`<${Panel} title="Coverage">
    <${Problem} text=${error} />
    ${
      value &&
      html`<div class="coverage">
      <div class="picture"><${Media} src="/api/coverage.jpg?${address}"
        alt="The picture, coloured by coverage" /></div>
      <div class="stack">
        <p>${sentence(value.note)}</p>
        ${value.zoom && html`<${Choice} label="Seen by" options=${WAYS} value=${zoom} onPick=${setZoom} />`}
        <small>The smallest flame that it finds, in ${value.unit}</small>
        <ul class="legend">${value.bands.map(
          ({colour, label}) => html`<li><i style=${{background: colour}} />${label}</li>`,
        )}</ul>
      </div>
    </div>`
    }
  <//>`;
}
