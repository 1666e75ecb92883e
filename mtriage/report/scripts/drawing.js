// A result's marks as SVG, for the screen and for paper.

import { svg } from "report/dom.js";
import { area, boundsOf, corners, inkOf, pathOf } from "report/geometry.js";
import { kindOf, marksOf, standingOf } from "report/labels.js";

/** The part of a sheet that holds its plan. @param {Result} result @returns {Box} */
export function extentOf(result) {
  const { width = 1, height = 1 } = result;
  const points = marksOf(result).flatMap((mark) => corners(mark.box));
  if (!points.length) return [0, 0, width, height];
  const [left, top, right, bottom] = boundsOf(points, Math.max(width, height) / 25);
  return [Math.max(left, 0), Math.max(top, 0), Math.min(right, width), Math.min(bottom, height)];
}

/** The number of each mark that a line of the plan is about. @param {Result} result */
export function numbersOf(result) {
  const subjects = (result.summary ?? []).flatMap((sentence) => sentence.marks?.slice(0, 1) ?? []);
  const ids = new Set([...subjects, ...result.detections.map((mark) => mark.id)]);
  return new Map([...ids].map((id, index) => [id, index + 1]));
}

/** @param {Result} result @param {string} href */
export const imageOf = ({ width, height }, href) => svg("image", { href, width, height, preserveAspectRatio: "none" });

/**
 * A group for each mark, with the largest lowest.
 * @param {Result} result @param {import("report/labels.js").Labels} labels
 */
export function drawMarks(result, labels) {
  const numbers = numbersOf(result);
  return marksOf(result)
    .sort((a, b) => area(b.box) - area(a.box))
    .map((mark) => {
      const ink = inkOf(mark);
      const [d, number] = [pathOf(ink), numbers.get(mark.id)];
      const [x, y] = ink.flat().reduce((highest, point) => (point[1] < highest[1] ? point : highest));
      const group = svg(
        "g",
        { class: `mark ${standingOf(mark)}`, "data-id": mark.id, "data-kind": kindOf(mark) },
        svg("path", { class: "halo", d }),
        svg("path", { class: mark.strokes?.length ? "ink" : "ink frame", d }),
        number && svg("text", { x, y, dy: y > (result.height ?? 0) / 20 ? "-.45em" : "1.2em" }, number),
      );
      group.style.color = labels.colour(kindOf(mark)) ?? "";
      return group;
    });
}
