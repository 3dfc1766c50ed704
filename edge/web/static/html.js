// Views are functions of the state. Text only ever becomes text nodes, so no name can be read as markup.

import htm from "./vendor/htm.js";
import {h} from "./vendor/preact.js";

export {useErrorBoundary, useLayoutEffect, useRef, useState} from "./vendor/hooks.js";
export {render} from "./vendor/preact.js";

export const html = htm.bind(h);
