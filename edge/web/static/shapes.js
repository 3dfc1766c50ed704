// Outlines over the wide picture. Positions are fractions of it.

import {html} from "./html.js";

export const corners = ([x0, y0, x1, y1]) => [
  [x0, y0],
  [x1, y0],
  [x1, y1],
  [x0, y1],
];

const side = ([ax, ay], [bx, by], [x, y]) => Math.sign((bx - ax) * (y - ay) - (by - ay) * (x - ax));

const cross = (a, b, c, d) => side(a, b, c) * side(a, b, d) < 0 && side(c, d, a) * side(c, d, b) < 0;

// The same corners, in an order whose edges do not cross. Each reversal shortens the outline, so it ends.
export function untangled(points) {
  for (let i = 0; i < points.length; i++)
    for (let j = i + 2; j < points.length; j++)
      if (cross(points[i], points[i + 1], points[j], points[(j + 1) % points.length]))
        return untangled([
          ...points.slice(0, i + 1),
          ...points.slice(i + 1, j + 1).reverse(),
          ...points.slice(j + 1),
        ]);
  return points;
}

export const at = ([x, y]) => ({left: `${100 * x}%`, top: `${100 * y}%`});

export function outline(kind, {box, points = corners(box), name}) {
  const [left, top, bottom] = [
    [Math.min, 0],
    [Math.min, 1],
    [Math.max, 1],
  ].map(([most, axis]) => most(...points.map(point => point[axis])));
  // A zone's name lies inside it, a mask's below it, and a flame's above it, so that they can all be read.
  const [y, shift] =
    kind === "mask" && bottom < 0.9 ? [bottom, 0] : top > 0.08 && kind !== "zone" ? [top, -100] : [top, 0];
  return html`
    <svg class="outline ${kind}" viewBox="0 0 1 1" preserveAspectRatio="none">
      <polygon points=${points.join(" ")} /></svg>
    ${
      name &&
      html`<span class="tag ${kind}"
      style=${{...at([Math.min(left, 0.85), y]), translate: `0 ${shift}%`}}>${name}</span>`
    }
  `;
}
