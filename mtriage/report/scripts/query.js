// The language of `mtriage search`. It mirrors mtriage/archive/query.py, and a test holds the two the same.

import { DETECTION, own } from "report/labels.js";

const MOST_CHARACTERS = 1000;
const MOST_DEPTH = 50;
const TOKEN = /[(),]|["“”][^"“”]*["“”]|path:(?:"[^"]*"|[^\s()]+)|[^\s(),"“”:]+:"[^"]*"|[^\s(),"“”]+|["“”]/g;
const FORGIVEN = { fewest: 4, most: 40, score: 0.5 };
const OPERATORS = ["and", "or", "not", "(", ")", ","];

/** How well an overlay matches, from 0 to 1; undefined if it does not. @typedef {(card: Card) => number | undefined} Test */

class Unreadable extends Error {}

/** Python's casefold, which turns ß into ss and keeps the dotless i. @param {string} text */
export const folded = (text) =>
  text
    .normalize("NFKC")
    .replace(/[^ı]+/g, (part) => part.toLowerCase().toUpperCase().toLowerCase())
    .replaceAll("ς", "σ");

/** @param {string} text */
export const squeezed = (text) => folded(text).replace(/[-_\s]/g, "");

/** @param {string} text */
const unquoted = (text) => text.replace(/^["“”]+|["“”]+$/g, "");

/** @type {WeakMap<Card, [string, string]>} */
const FOLDED = new WeakMap();

/** Its path and its text. @param {Card} card */
function foldedOf(card) {
  const both = FOLDED.get(card) ?? [folded(card.id), folded(card.subject?.text ?? "")];
  FOLDED.set(card, both);
  return both;
}

/** @param {string} word @returns {Test} */
const mentions = (word) => (card) => (foldedOf(card).some((text) => text.includes(word)) ? 1 : undefined);

/** Finds the word with one letter wrong, missing or extra, whatever its spaces. @param {string} word */
function misread(word) {
  const characters = [...word];
  const letters = word.match(/\p{L}/gu)?.length ?? 0;
  if (letters < FORGIVEN.fewest || letters > FORGIVEN.most) return null;
  const parts = characters.map((one) => (/\s/.test(one) ? " ?" : one.replace(/[$()*+.?[\\\]^{|}]/, "\\$&")));
  const forms = [parts.join("")];
  for (const run of word.matchAll(/\p{L}{3,}/gu)) {
    const start = [...word.slice(0, run.index)].length;
    for (let at = start; at < start + [...run[0]].length; at++) {
      forms.push(parts.with(at, `(?:\\S?|[\\p{L}_]${parts[at]}|${parts[at]}[\\p{L}_])`).join(""));
    }
  }
  return new RegExp(`(?<![\\p{L}\\p{N}_])(?:${forms.join("|")})(?![\\p{L}\\p{N}_])`, "u");
}

/** An exact match anywhere comes before one that forgives a misread letter. @param {string} word @returns {Test} */
function written(word) {
  const [exact, near] = [mentions(word), misread(word)];
  return (card) => exact(card) ?? (near?.test(folded(card.subject?.writing ?? "")) ? FORGIVEN.score : undefined);
}

/** @param {string[]} names @param {string} wanted @returns {Test} */
function hasValue(names, wanted) {
  const fits = (/** @type {string} */ value) =>
    value.startsWith(wanted) && !/^(?:[\p{L}\p{N}]|\.\d*[1-9])/u.test(value.slice(wanted.length));
  return (card) => (names.some((name) => own(card.subject?.values, name)?.map(folded).some(fits)) ? 1 : undefined);
}

/** @param {Test[]} tests @returns {Test} */
const allOf = (tests) => (card) => {
  const worst = Math.min(1, ...tests.map((test) => test(card) ?? -1));
  return worst < 0 ? undefined : worst;
};

/** @param {Test[]} tests @returns {Test} */
const anyOf = (tests) => (card) => {
  const best = Math.max(...tests.map((test) => test(card) ?? -1));
  return best < 0 ? undefined : best;
};

/** @param {string[]} names */
function bySpelling(names) {
  /** @type {Map<string, string[]>} */
  const spelt = new Map();
  for (const name of new Set(names)) spelt.set(squeezed(name), [...(spelt.get(squeezed(name)) ?? []), name]);
  return spelt;
}

/** The labels, terms and fields that are declared, and those that are there. @param {Card[]} cards @param {Record<string, Kind>} kinds */
function vocabulary(cards, kinds) {
  const present = (/** @type {"scores" | "terms" | "values"} */ part) =>
    cards.flatMap((card) => Object.keys(card.subject?.[part] ?? {}));
  const declared = Object.entries(kinds);
  const choices = declared.flatMap(([, kind]) =>
    Object.values(kind.attributes).flatMap((attribute) => attribute.choices),
  );
  const others = declared.flatMap(([name, kind]) => (name === DETECTION ? [] : [name, ...Object.keys(kind.labels)]));
  const labels = [...new Set([...Object.keys(kinds[DETECTION]?.labels ?? {}), ...present("scores")])];
  // Terms such as `enemy:attack` join a detection's label to a label or a choice of a mark that it is tied to.
  const qualified = Object.values(kinds[DETECTION]?.attributes ?? {})
    .flatMap(({ type, to }) => (type !== "links" ? [] : to.length ? to : Object.keys(kinds)))
    .flatMap((name) => own(kinds, name) ?? [])
    .flatMap((kind) => [...Object.keys(kind.labels), ...Object.values(kind.attributes).flatMap((one) => one.choices)])
    .flatMap((quality) => labels.map((label) => `${quality}:${label}`));
  return {
    labels: bySpelling(labels),
    terms: bySpelling([...present("terms"), ...others, ...choices, ...qualified]),
    fields: bySpelling([...present("values"), ...declared.flatMap(([, kind]) => Object.keys(kind.attributes))]),
  };
}

/** @type {WeakMap<Card[], ReturnType<typeof vocabulary>>} */
const VOCABULARIES = new WeakMap();

class Query {
  /** @param {string} text @param {ReturnType<typeof vocabulary>} known */
  constructor(text, known) {
    if (text.length > MOST_CHARACTERS) throw new Unreadable("it is longer than the limit of 1,000 characters");
    this.known = known;
    /** @type {string[]} */
    this.tokens = folded(text).match(TOKEN) ?? [];
    this.test = this.either(0);
    if (this.tokens.length) throw new Unreadable("a bracket closes that was not opened");
  }

  /** @param {string} wanted */
  take(wanted) {
    return this.tokens[0] === wanted && Boolean(this.tokens.shift());
  }

  /** @param {number} depth @returns {Test} */
  either(depth) {
    const tests = [this.both(depth)];
    while (this.take("or")) tests.push(this.both(depth));
    return anyOf(tests);
  }

  /** @param {number} depth */
  both(depth) {
    const tests = [this.one(depth)];
    while (this.tokens.length && !["or", ")"].includes(this.tokens[0])) {
      this.take(",");
      this.take("and");
      tests.push(this.one(depth));
    }
    return allOf(tests);
  }

  /** @param {number} depth @returns {Test} */
  one(depth) {
    if (depth > MOST_DEPTH) throw new Unreadable(`it nests deeper than the limit of ${MOST_DEPTH}`);
    if (this.take("not")) {
      const inner = this.one(depth + 1);
      return (card) => (inner(card) === undefined ? 1 : undefined);
    }
    if (this.take("(")) {
      const inner = this.either(depth + 1);
      if (!this.take(")")) throw new Unreadable("a bracket is not closed");
      return inner;
    }
    const [next] = this.tokens;
    if (!next || OPERATORS.includes(next))
      throw new Unreadable(`expected a word ${next ? `before ${next}` : "at the end"}`);
    return this.named() ?? this.term();
  }

  /** The longest run of words that is a label or a term. @returns {Test | undefined} */
  named() {
    for (let count = Math.min(this.tokens.length, 5); count > 0; count--) {
      const phrase = unquoted(this.tokens.slice(0, count).join(" "));
      const [label, terms = []] = [
        this.known.labels.get(squeezed(phrase))?.[0],
        this.known.terms.get(squeezed(phrase)),
      ];
      if (!label && !terms.length) continue;
      this.tokens.splice(0, count);
      const tests = terms.map((term) => (/** @type {Card} */ card) => own(card.subject?.terms, term));
      return anyOf([...tests, label ? (card) => own(card.subject?.scores, label) : mentions(phrase)]);
    }
  }

  /** @returns {Test} */
  term() {
    const token = this.tokens.shift() ?? "";
    const [name, ...rest] = token.split(":");
    const [value, names] = [rest.join(":").replace(/^"+|"+$/g, ""), this.known.fields.get(squeezed(name))];
    if (name !== "path" && value && names) return hasValue(names, value);
    const word = unquoted(token.replace(/^path:/, "")).replaceAll("\\", "/");
    if (!word) throw new Unreadable("a quotation is empty or not closed");
    return token.startsWith("path:") ? (card) => (foldedOf(card)[0].includes(word) ? 1 : undefined) : written(word);
  }
}

/**
 * The matches, best first; or why the query cannot be read.
 * @param {string} text @param {Card[]} cards @param {Record<string, Kind>} kinds
 * @returns {{matches?: Card[], problem?: string}}
 */
export function search(text, cards, kinds) {
  if (!text.trim()) return { matches: cards };
  const known = VOCABULARIES.get(cards) ?? vocabulary(cards, kinds);
  VOCABULARIES.set(cards, known);
  try {
    const { test } = new Query(text, known);
    const scored = cards.map((card) => ({ card, score: test(card) ?? -1 })).filter(({ score }) => score >= 0);
    return { matches: scored.sort((a, b) => b.score - a.score).map(({ card }) => card) };
  } catch (error) {
    if (error instanceof Unreadable) return { problem: `The query cannot be read: ${error.message}.` };
    throw error;
  }
}
