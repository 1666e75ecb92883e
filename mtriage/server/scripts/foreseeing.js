// An overlay as it will be once its waiting edits are saved, so that each shows at once.

import { DETECTION, kindOf, marksOf } from "report/labels.js";

const CHECKED = { corrected: true, uncertain: false, score: 1 };

/** The kinds that a result is complete for. @param {Result} result */
export const completeKinds = (result) => [...(result.complete ? [DETECTION] : []), ...(result.complete_for ?? [])];

/** The name by which the server restores it. Format 1 gave a rejected mark no id. @param {Mark} mark */
export const nameOf = (mark) => mark.id || [mark.label, ...mark.box.map(Math.round)].join();

/** @param {Overlay} overlay @param {Edit[]} edits @returns {{result: Result, rejected: Mark[]}} */
export function foreseen({ result, correction }, edits) {
  let [marks, rejected, complete] = [marksOf(result), correction.rejected, completeKinds(result)];
  let { summary = [], note } = result;
  const undone = new Set();
  for (const edit of edits.toReversed()) if (!undone.has(edit.key)) undone.add(edit.undoes);
  for (const { key, action, mark: id = "", fields = {}, text, kinds = [] } of edits) {
    if (undone.has(key)) continue;
    const others = marks.filter((mark) => mark.id !== id);
    if (action === "reject") [marks, rejected] = [others, [...rejected, ...marks.filter((mark) => mark.id === id)]];
    if (action === "add") marks = [...others, /** @type {Mark} */ ({ ...fields, id, ...CHECKED })];
    if (action === "set") marks = marks.map((mark) => (mark.id === id ? { ...mark, ...fields, ...CHECKED } : mark));
    if (action === "restore") {
      marks = [...marks, ...rejected.filter((mark) => nameOf(mark) === id)];
      rejected = rejected.filter((mark) => nameOf(mark) !== id);
    }
    // A sentence about a changed mark is out of date until the server has worded it again.
    if (action === "reject" || "label" in fields) summary = summary.filter((sentence) => sentence.marks?.[0] !== id);
    if (action === "note") note = text;
    if (action === "complete") complete = [...complete, ...kinds];
    if (action === "reopen") complete = complete.filter((kind) => !kinds.includes(kind));
  }
  const detections = marks.filter((mark) => kindOf(mark) === DETECTION);
  const changes = { detections, marks: marks.filter((mark) => kindOf(mark) !== DETECTION), summary, note };
  const completeness = {
    complete: complete.includes(DETECTION),
    complete_for: complete.filter((kind) => kind !== DETECTION),
  };
  return { result: { ...result, ...changes, ...completeness }, rejected };
}
