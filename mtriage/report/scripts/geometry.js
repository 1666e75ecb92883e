// Arithmetic on points, boxes and strokes, in the picture's pixels.

/** @param {number} value @param {number} least @param {number} most */
export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

/** @param {Point} a @param {Point} b */
export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

/** @param {Box} box @returns {Point} */
export const middle = ([left, top, right, bottom]) => [(left + right) / 2, (top + bottom) / 2];

/** @param {Box} box */
export const area = ([left, top, right, bottom]) => (right - left) * (bottom - top);

/** Clockwise from the top left. @param {Box} box @returns {Point[]} */
export const corners = ([left, top, right, bottom]) => [
  [left, top],
  [right, top],
  [right, bottom],
  [left, bottom],
];

/** @param {Box} box @returns {Stroke} */
export const outline = (box) => [...corners(box), [box[0], box[1]]];

/** @param {Box} box @param {Point} point */
export const holds = ([left, top, right, bottom], [x, y], margin = 0) =>
  x >= left - margin && x <= right + margin && y >= top - margin && y <= bottom + margin;

/** @param {Point[]} points @returns {Box} */
export function boundsOf(points, margin = 0) {
  let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
  for (const [x, y] of points) {
    [left, top, right, bottom] = [Math.min(left, x), Math.min(top, y), Math.max(right, x), Math.max(bottom, y)];
  }
  return [left - margin, top - margin, right + margin, bottom + margin];
}

/** @param {Point} point @param {Point} start @param {Point} end */
function distanceToSegment(point, start, end) {
  const [dx, dy] = [end[0] - start[0], end[1] - start[1]];
  const along = clamp(((point[0] - start[0]) * dx + (point[1] - start[1]) * dy) / (dx * dx + dy * dy || 1), 0, 1);
  return distance(point, [start[0] + along * dx, start[1] + along * dy]);
}

/** @param {Point} point @param {Stroke[]} strokes */
export function distanceToInk(point, strokes) {
  let least = Infinity;
  for (const stroke of strokes) {
    stroke.forEach((end, at) => {
      least = Math.min(least, distanceToSegment(point, stroke[Math.max(at - 1, 0)], end));
    });
  }
  return least;
}

/** By the even-odd rule. @param {Point[]} polygon @param {Point} point */
export function encloses(polygon, [x, y]) {
  const crossings = polygon.filter(([x1, y1], at) => {
    const [x2, y2] = polygon[(at + 1) % polygon.length];
    return y1 > y !== y2 > y && x < x1 + ((y - y1) * (x2 - x1)) / (y2 - y1);
  });
  return crossings.length % 2 === 1;
}

/** SVG path data. A stroke of one point is a dot. @param {Stroke[]} strokes */
export const pathOf = (strokes) => strokes.map((stroke) => `M${stroke.join(" ")}${stroke[1] ? "" : "h0"}`).join("");

/** What is drawn for a mark: its own ink, or else its box. @param {Mark} mark */
export const inkOf = (mark) => (mark.strokes?.length ? mark.strokes : [outline(mark.box)]);

/**
 * The mark whose ink is nearest, within `reach`. Failing that, the smallest whose box holds the point,
 * unless that box is so large that the point is on blank paper between its strokes.
 * @param {Mark[]} marks @param {Point} point @param {number} reach
 */
export function markAt(marks, point, reach) {
  const near = marks
    .filter((mark) => holds(mark.box, point, reach) || mark.strokes?.length)
    .map((mark) => ({ mark, gap: distanceToInk(point, inkOf(mark)) }));
  const touched = near.filter(({ gap }) => gap <= reach).sort((a, b) => a.gap - b.gap);
  const around = near.filter(({ mark, gap }) => holds(mark.box, point) && (!mark.strokes?.length || gap < 4 * reach));
  return (touched[0] ?? around.sort((a, b) => area(a.mark.box) - area(b.mark.box))[0])?.mark;
}
