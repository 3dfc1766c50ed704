// Outlines over the wide picture. Positions are fractions of it.

import {api, query} from "./api.js";
import {el, svg, toast} from "./dom.js";

export const corners = ([x0, y0, x1, y1]) => [
  [x0, y0],
  [x1, y0],
  [x1, y1],
  [x0, y1],
];

export const overlay = (...outlines) => el("div", {class: "overlay"}, outlines);

export function outline(kind, {box, points = corners(box), name}) {
  const polygon = svg("polygon", {points: points.join(" ")});
  const shape = svg(
    "svg",
    {class: `outline ${kind}`, viewBox: "0 0 1 1", preserveAspectRatio: "none"},
    polygon,
  );
  if (!name) return shape;
  const label = el("span", {class: `tag ${kind}`}, name);
  const [left, top, bottom] = [
    [Math.min, 0],
    [Math.min, 1],
    [Math.max, 1],
  ].map(([most, axis]) => most(...points.map(point => point[axis])));
  // A zone's name lies inside it, a mask's below it, and a flame's above it, so that they can all be read.
  const [y, shift] =
    kind === "mask" && bottom < 0.9 ? [bottom, 0] : top > 0.08 && kind !== "zone" ? [top, -100] : [top, 0];
  Object.assign(label.style, {
    left: `${100 * Math.min(left, 0.85)}%`,
    top: `${100 * y}%`,
    translate: `0 ${shift}%`,
  });
  return [shape, label];
}

export const loadAreas = camera => api("GET", `areas?${query({camera})}`);

export async function eraseArea(kind, name, camera) {
  await api("DELETE", `areas/${kind}?${query({name, camera})}`);
  toast(`The ${kind} “${name}” is removed.`);
}
