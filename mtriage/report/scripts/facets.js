// The facets, and the filter that they make with the query. A facet counts overlays, never marks.

import { fill, html, icon } from "report/dom.js";
import { DETECTION, own } from "report/labels.js";
import { capital, figure, plural, words } from "report/wording.js";

const MOST_VALUES = 200;
const STATES = { corrected: "In review", complete: "Complete", none: "Not reviewed" };

/**
 * @typedef {object} Group
 * @property {string} key
 * @property {string} title
 * @property {(card: Card) => Record<string, number> | undefined} values 1 where it is sure, 0 where in doubt.
 * @property {string} [kind] Its values are the labels of this kind, and an overlay must have all that are chosen.
 * @property {boolean} [open]
 */

/** @param {string} source */
const foldersOf = (source) =>
  Object.fromEntries([...source.matchAll(/\//g)].map((slash) => [source.slice(0, slash.index + 1), 1]));

/** @param {import("report/labels.js").Labels} labels @param {Card[]} cards @returns {Group[]} */
function groupsOf(labels, cards) {
  const facts = new Set(cards.flatMap((card) => Object.keys(card.facts ?? {})));
  const [first, ...kinds] = labels.names.map((kind) => ({
    key: `kind.${kind}`,
    title: capital(plural(labels.noun(kind))),
    values: (/** @type {Card} */ card) => own(card.labels, kind),
    open: kind === DETECTION,
    kind,
  }));
  return [
    { key: "review", title: "Review", open: true, values: (card) => ({ [STATES[card.state ?? "none"]]: 1 }) },
    {
      key: "doubt",
      title: "Doubt",
      open: true,
      values: (card) => ({ [card.doubts ? "With doubts" : "Without doubts"]: 1 }),
    },
    first,
    ...kinds,
    ...[...facts].map((name) => ({
      key: `fact.${name}`,
      title: capital(words(name)),
      values: (/** @type {Card} */ card) => (own(card.facts, name) ? { [String(card.facts?.[name])]: 1 } : undefined),
    })),
    { key: "folder", title: "Folder", values: (card) => foldersOf(card.source) },
  ];
}

export class Facets {
  /** @type {Group[]} */
  groups = [];
  /** @type {Map<string, boolean>} */
  unfolded = new Map();

  /**
   * @param {HTMLElement} root @param {import("report/labels.js").Labels} labels
   * @param {(facet: string) => void} toggle
   */
  constructor(root, labels, toggle) {
    this.root = root;
    this.labels = labels;
    this.toggle = toggle;
  }

  /** @param {Card[]} cards */
  learn(cards) {
    this.groups = groupsOf(this.labels, cards).filter((group) =>
      cards.some((card) => Object.keys(group.values(card) ?? {}).length),
    );
  }

  /** @param {Group} group @param {string[]} facets */
  chosenIn(group, facets) {
    return facets
      .filter((facet) => facet.startsWith(`${group.key}:`))
      .map((facet) => facet.slice(group.key.length + 1));
  }

  /** @param {Card[]} cards @param {string[]} facets @param {Group} [except] */
  filter(cards, facets, except) {
    const known = (/** @type {string} */ facet) => this.groups.some((group) => facet.startsWith(`${group.key}:`));
    let left = facets.every(known) ? cards : [];
    for (const group of this.groups) {
      const chosen = group === except ? [] : this.chosenIn(group, facets);
      const has = (/** @type {Card} */ card) =>
        chosen[group.kind ? "every" : "some"]((value) => own(group.values(card), value) !== undefined);
      if (chosen.length) left = left.filter(has);
    }
    return left;
  }

  /** @param {string} facet */
  describe(facet) {
    const group = this.groups.find(({ key }) => facet.startsWith(`${key}:`));
    const value = facet.slice((group?.key.length ?? facet.indexOf(":")) + 1);
    return group?.kind ? words(value) : group && !group.open ? `${group.title}: ${value}` : value;
  }

  /** @param {Card[]} cards Those that the query and the dates leave. @param {string[]} facets */
  show(cards, facets) {
    fill(
      this.root,
      ...this.groups.map((group) => {
        const chosen = this.chosenIn(group, facets);
        const body = html("div", {});
        // A folded group is counted only when it is opened.
        const count = () =>
          fill(body, ...this.rowsOf(group, this.filter(cards, facets, group.kind ? undefined : group), chosen));
        const open = this.unfolded.get(group.key) ?? Boolean(group.open || chosen.length);
        const ontoggle = () => {
          this.unfolded.set(group.key, details.open);
          if (details.open && !body.firstChild) count();
        };
        if (open) count();
        /** @type {HTMLDetailsElement} */
        const details = html(
          "details",
          { open, ontoggle },
          html("summary", { "data-key": group.key }, group.title),
          body,
        );
        return details;
      }),
    );
  }

  /** @param {Group} group @param {Card[]} cards @param {string[]} chosen */
  rowsOf(group, cards, chosen) {
    const counts = new Map(chosen.map((value) => [value, { all: 0, sure: 0 }]));
    for (const card of cards) {
      for (const [value, sure] of Object.entries(group.values(card) ?? {})) {
        const count = counts.get(value) ?? { all: 0, sure: 0 };
        counts.set(value, { all: count.all + 1, sure: count.sure + sure });
      }
    }
    const ranked = [...counts].sort(([a, x], [b, y]) => (group.kind && y.all - x.all) || (a < b ? -1 : 1));
    const rows = ranked.slice(0, MOST_VALUES).map(([value, { all, sure }]) => {
      const facet = `${group.key}:${value}`;
      const about = group.kind ? this.labels.about({ kind: group.kind, label: value }) : undefined;
      const button = html(
        "button",
        {
          type: "button",
          class: "facet",
          "data-key": facet,
          "aria-pressed": chosen.includes(value),
          title: about?.meaning ?? undefined,
          onclick: () => this.toggle(facet),
        },
        group.kind && icon(about?.icon),
        html("span", {}, group.kind ? words(value) : value),
        group.kind && html("i", { class: "bar" }),
        html("b", {}, figure(all)),
      );
      button.style.setProperty("--sure", `${(100 * sure) / (ranked[0][1].all || 1)}%`);
      button.style.setProperty("--all", `${(100 * all) / (ranked[0][1].all || 1)}%`);
      return button;
    });
    const key = (/** @type {string} */ name, /** @type {string} */ text) =>
      html("span", { class: `key ${name}` }, text);
    return [
      group.kind && html("p", { class: "legend" }, "Overlays:", key("sure", "sure"), key("doubt", "only in doubt")),
      ...rows,
      ranked.length > MOST_VALUES &&
        html("p", { class: "legend" }, `${figure(ranked.length - MOST_VALUES)} more: use the query.`),
    ];
  }
}
