// A sheet's plan in words: its sentences, the marks that they leave out, and analysers' own values.

import { addressOf, html, icon } from "report/dom.js";
import { numbersOf } from "report/drawing.js";
import { DETECTION, kindOf, marksOf, standingOf } from "report/labels.js";
import { capital, plural, words } from "report/wording.js";

/** @typedef {import("report/labels.js").Labels} Labels */

/** @param {Mark} mark @param {Labels} labels @param {Sentence | null} sentence @param {number} [number] */
function lineOf(mark, labels, sentence, number) {
  const [about, standing] = [labels.about(mark), standingOf(mark)];
  const lit = [...new Set([mark.id, ...(sentence?.marks ?? []), ...labels.linked(mark)])];
  const score = `${Math.round(mark.score * 100)}%`;
  const line = html(
    "button",
    {
      type: "button",
      class: `line ${standing}`,
      "data-id": mark.id,
      "data-key": `line ${mark.id}`,
      "data-lights": lit.join(" "),
      title: mark.meaning ?? about?.meaning ?? undefined,
    },
    html("b", {}, number),
    icon(about?.icon),
    html("span", {}, sentence?.text ?? labels.describe(mark)),
    html("small", {}, { corrected: "✓ checked", doubt: `unsure, ${score}`, sure: score }[standing]),
  );
  line.style.setProperty("--colour", labels.colour(kindOf(mark)) ?? "");
  return line;
}

/** Every sentence, and a line for each detection that has none. @param {Result} result @param {Labels} labels */
export function sentencesOf(result, labels) {
  const [marks, numbers] = [new Map(marksOf(result).map((mark) => [mark.id, mark])), numbersOf(result)];
  const said = new Set(result.summary?.map((sentence) => sentence.marks?.[0]));
  return [
    ...(result.summary ?? []).map((sentence) => {
      const mark = marks.get(sentence.marks?.[0] ?? "");
      if (mark) return lineOf(mark, labels, sentence, numbers.get(mark.id));
      return html("p", { class: sentence.text.endsWith(":") && "lead" }, sentence.text);
    }),
    ...result.detections
      .filter((mark) => !said.has(mark.id))
      .map((mark) => lineOf(mark, labels, null, numbers.get(mark.id))),
  ];
}

/**
 * The marks of other kinds that no sentence is about, folded by kind.
 * @param {Result} result @param {Labels} labels @param {Set<string>} unfolded
 */
export function otherMarksOf(result, labels, unfolded) {
  const numbers = numbersOf(result);
  const others = marksOf(result).filter((mark) => kindOf(mark) !== DETECTION && !numbers.has(mark.id));
  return [...new Set(others.map(kindOf))].map((kind) => {
    const marks = others.filter((mark) => kindOf(mark) === kind);
    const doubts = marks.filter((mark) => mark.uncertain).length;
    const some = result.marks?.some((mark) => kindOf(mark) === kind && numbers.has(mark.id));
    const title = capital(`${some ? "other " : ""}${plural(labels.noun(kind))}`);
    const ontoggle = () => (group.open ? unfolded.add(kind) : unfolded.delete(kind));
    const count = html("small", {}, `${marks.length}${doubts ? `, ${doubts} in doubt` : ""}`);
    /** @type {HTMLDetailsElement} */
    const group = html(
      "details",
      { open: unfolded.has(kind), ontoggle },
      html("summary", { "data-key": `kind ${kind}` }, title, " ", count),
      ...marks.map((mark) => lineOf(mark, labels, null)),
    );
    return group;
  });
}

/** @param {Placement} placement */
function placedAs({ matrix, error, square, reason }) {
  if (!matrix) return `Not placed: ${reason}`;
  return `Placed${square ? ` in ${square}` : ""}${error === undefined ? "" : `, to about ${Math.round(error)} m`}`;
}

/** Its facts, analysers' own values, and their files. @param {Result} result */
export function valuesOf(result) {
  const data = Object.entries(result.data ?? {}).flatMap(([step, values]) =>
    Object.entries(values).map(([key, value]) => [`${step}: ${key}`, value]),
  );
  const facts = Object.entries(result.provenance ?? {}).map(([key, value]) => [words(key), value]);
  const rows = [...(result.placement ? [["map", placedAs(result.placement)]] : []), ...facts, ...data].flatMap(
    ([name, value]) => [
      html("dt", {}, String(name)),
      html("dd", {}, typeof value === "string" ? value : JSON.stringify(value)),
    ],
  );
  for (const path of result.files ?? []) {
    rows.push(html("dt", {}, "file"), html("dd", {}, html("a", { href: addressOf(path) }, path.split("/").pop())));
  }
  return rows.length > 0 && html("dl", { class: "values" }, ...rows);
}

/** @param {Result} result */
export const noteOf = (result) => result.note && html("p", { class: "note" }, html("b", {}, "Note: "), result.note);
