// Starts report.html. Whole results follow this script in the file, each compressed, and are read when needed.

import { byId } from "report/dom.js";
import { marksOf } from "report/labels.js";
import { Workbench } from "report/workbench.js";

/** So many overlays are kept ready for the browser's own Print command. */
const PRINTABLE = 200;

/** @type {Index} */
const index = JSON.parse(byId("index").textContent ?? "");
const numbers = new Map(index.cards.map((card, number) => [card.id, number]));
const parsed = new Promise((resolve) => {
  if (document.readyState === "loading") addEventListener("DOMContentLoaded", resolve);
  else resolve(null);
});

/** @param {string} id */
const holderOf = (id) => document.getElementById(`result-${numbers.get(id)}`);

/** @param {string} id */
async function result(id) {
  if (!holderOf(id)?.nextSibling) await parsed;
  const packed = holderOf(id)?.textContent;
  if (!packed) throw new Error("It is not in this report.");
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  /** @type {Result} */
  const whole = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
  // Each point is stored as a step from the last.
  for (const stroke of marksOf(whole).flatMap((mark) => mark.strokes ?? [])) {
    for (let at = 1; at < stroke.length; at++)
      stroke[at] = [stroke[at - 1][0] + stroke[at][0], stroke[at - 1][1] + stroke[at][1]];
  }
  return whole;
}

const bench = new Workbench(index, { result, scan: (id) => holderOf(id)?.dataset.scan });
let pause = 0;
bench.onfilter = () => {
  clearTimeout(pause);
  pause = setTimeout(() => parsed.then(() => bench.printer.prepare(bench.matching.slice(0, PRINTABLE))), 100);
};
bench.follow(true);
