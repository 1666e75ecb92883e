// The map grid of a placed sheet.

import { boundsOf, corners } from "report/geometry.js";

const SQUARE = 100_000;
const MOST_LINES = 40;

/** @param {number[][]} matrix @param {Point} point @returns {Point} */
function apply(matrix, [x, y]) {
  const [u, v, w] = matrix.map(([a, b, c]) => a * x + b * y + c);
  return [u / w, v / w];
}

/** The inverse, up to scale. @param {number[][]} matrix */
const adjugate = ([[a, b, c], [d, e, f], [g, h, i]]) => [
  [e * i - f * h, c * h - b * i, b * f - c * e],
  [f * g - d * i, a * i - c * g, c * d - a * f],
  [d * h - e * g, b * g - a * h, a * e - b * d],
];

/** @param {number} metres @param {number} count */
const digits = (metres, count) =>
  String(Math.floor(((metres % SQUARE) + SQUARE) % SQUARE))
    .padStart(5, "0")
    .slice(0, count);

/**
 * The grid reference of a point, to 10 m. The square is named only where the point is within it.
 * @param {number[][]} matrix @param {Point} point @param {string | null | undefined} square
 */
export function referenceOf(matrix, point, square) {
  const metres = apply(matrix, point);
  const within = metres.every((value) => value >= 0 && value < SQUARE);
  return [within && square, ...metres.map((value) => digits(value, 4))].filter(Boolean).join(" ");
}

/**
 * The kilometre lines that cross a part of the sheet. Each has its number, and a place for it near an edge.
 * @param {number[][]} matrix @param {Box} box @param {number} inset
 */
export function gridLines(matrix, box, inset) {
  const back = adjugate(matrix);
  const ground = boundsOf(corners(box).map((corner) => apply(matrix, corner)));
  return [0, 1].flatMap((axis) => {
    const span = ground[axis + 2] - ground[axis];
    const step = 1000 * 10 ** Math.max(0, Math.ceil(Math.log10(span / 1000 / MOST_LINES)));
    const first = Math.ceil(ground[axis] / step) * step;
    const count = Number.isFinite(span) ? Math.floor((ground[axis + 2] - first) / step) + 1 : 0;
    return Array.from({ length: count }, (_, index) => {
      const metres = first + index * step;
      const ends = [ground[1 - axis], ground[3 - axis]].map((other) =>
        apply(back, axis ? [other, metres] : [metres, other]),
      );
      const [[x1, y1], [x2, y2]] = ends;
      const upright = Math.abs(y2 - y1) > Math.abs(x2 - x1);
      const share = upright ? (box[1] + inset - y1) / (y2 - y1) : (box[0] + inset - x1) / (x2 - x1);
      return { ends, number: digits(metres, 2), x: x1 + share * (x2 - x1), y: y1 + share * (y2 - y1) };
    });
  });
}
