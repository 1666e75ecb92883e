// All that the pages know of marks comes from the label set that the chain declared.

import { capital, words } from "report/wording.js";

export const DETECTION = "detection";
const COLOURS = ["#1565d8", "#00897b", "#8e44c9", "#6d7f00", "#a3542a", "#0097c4", "#c62828", "#5c6b7a"];
/** @type {Kind} */
const UNDECLARED = { labels: {}, attributes: {}, noun: "", prefix: "" };

/** @param {{kind?: string}} mark */
export const kindOf = (mark) => mark.kind ?? DETECTION;

/** @param {Result} result */
export const marksOf = (result) => [...result.detections, ...(result.marks ?? [])];

/** @param {Mark} mark */
export const standingOf = (mark) => (mark.corrected ? "corrected" : mark.uncertain ? "doubt" : "sure");

/** @param {unknown} link @returns {string[]} */
export const idsIn = (link) => (typeof link === "string" ? [link] : Array.isArray(link) ? link : []);

/** Names such as "constructor" must not find what every object inherits.
 * @template T @param {Record<string, T> | undefined} record @param {string} key */
export const own = (record, key) => (record && Object.hasOwn(record, key) ? record[key] : undefined);

export class Labels {
  /** @type {Record<string, Kind>} */
  kinds = {};
  names = [DETECTION];

  /** @param {Record<string, Kind>} kinds */
  constructor(kinds) {
    this.learn(kinds);
  }

  /** @param {Record<string, Kind>} kinds */
  learn(kinds) {
    this.kinds = kinds;
    this.names = [...new Set([DETECTION, ...Object.keys(kinds)])];
  }

  /** @param {string} name */
  kind(name) {
    return own(this.kinds, name) ?? UNDECLARED;
  }

  /** @param {string} kind */
  noun(kind) {
    return this.kind(kind).noun || words(kind);
  }

  /** @param {string} kind */
  colour(kind) {
    return COLOURS.at(this.names.indexOf(kind) % COLOURS.length);
  }

  /** @param {{kind?: string, label: string}} mark */
  about(mark) {
    return own(this.kind(kindOf(mark)).labels, mark.label);
  }

  /** @param {Mark} mark */
  attributes(mark) {
    return Object.entries(this.kind(kindOf(mark)).attributes);
  }

  /** The ids that a mark links to. @param {Mark} mark */
  linked(mark) {
    return this.attributes(mark).flatMap(([name, { type }]) => (type.startsWith("link") ? idsIn(mark[name]) : []));
  }

  /** A few words that tell a mark from others of its kind. @param {Mark} mark */
  describe(mark) {
    const values = (/** @type {string[]} */ ...types) =>
      this.attributes(mark)
        .filter(([name, { type }]) => types.includes(type) && !name.endsWith("_score") && (mark[name] ?? "") !== "")
        .map(([name, { type }]) => (type === "choice" ? words(String(mark[name])) : String(mark[name])));
    const [texts, choices] = [values("text"), values("choice")];
    if (texts.length && mark.label === mark.kind) return texts.join(" · ");
    const details = texts.length || choices.length ? [...choices, ...texts] : values("number");
    return [capital(words(mark.label)), ...details].join(" · ");
  }
}
