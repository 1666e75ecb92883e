// The page: it shows whatever the address says.

import { hashOf, placeIn } from "report/address.js";
import { byId, fill, html, inputOf, isShortcut, set } from "report/dom.js";
import { Facets } from "report/facets.js";
import { Labels } from "report/labels.js";
import { badgesOf, List, unreadOf } from "report/list.js";
import { Printer } from "report/printing.js";
import { search } from "report/query.js";
import { Reading } from "report/reading.js";
import { counted, figure, reasonOf } from "report/wording.js";

/** @param {Place} place */
const filterOf = (place) => hashOf({ ...place, id: "", mark: "" });

export class Workbench {
  /** @type {Card[]} */
  cards = [];
  /** @type {Card[]} */
  overlays = [];
  /** @type {Card[]} */
  matching = [];
  /** What the last query that could be read has found. @type {Card[]} */
  found = [];
  place = placeIn("");
  /** Where the open overlay last stood in the list. Its correction may take it out of the filter. */
  position = 0;
  /** Called when the open overlay or the chosen mark has changed. */
  onchange = () => {};
  onfilter = () => {};

  /** @param {Index} index @param {Source} source */
  constructor(index, source) {
    this.source = source;
    this.labels = new Labels(index.kinds);
    this.reading = new Reading(byId("stage"), byId("plan"), this.labels);
    this.reading.onchoose = (mark) => this.go({ mark }, true);
    this.list = new List(byId("list"), (id) => hashOf({ ...this.place, id, mark: "" }));
    this.facets = new Facets(byId("groups"), this.labels, (facet) => this.toggle(facet));
    this.printer = new Printer(this);
    this.learn(index.cards);
    this.listen();
  }

  listen() {
    addEventListener("popstate", () => this.follow());
    addEventListener("keydown", (event) => this.pressed(event));
    // Typing makes one entry in the history, and not one for each letter.
    inputOf("query").oninput = () => this.go({ query: inputOf("query").value }, history.state === "typed", "typed");
    byId("search").onsubmit = (event) => {
      event.preventDefault();
      if (this.matching.length) this.open(this.matching[0].id);
      if (this.matching.length) this.reading.viewer.root.focus();
    };
    for (const name of ["from", "to"]) inputOf(name).onchange = () => this.go({ [name]: inputOf(name).value });
    byId("all").onclick = () => this.open("");
    byId("previous").onclick = () => this.step(-1);
    byId("next").onclick = () => this.step(1);
    byId("help").onclick = () => /** @type {HTMLDialogElement} */ (byId("keys")).showModal();
    byId("unfold").onclick = () =>
      set(byId("unfold"), { "aria-expanded": byId("facets").classList.toggle("unfolded") });
  }

  /** @param {KeyboardEvent} event */
  pressed(event) {
    const { reading } = this;
    const framed = reading.viewer.camera.framed?.[1] ?? 1;
    /** @type {Record<string, () => unknown>} */
    const always = {
      "/": () => inputOf("query").select(),
      "?": () => byId("help").click(),
      n: () => this.step(1),
      p: () => this.step(-1),
    };
    /** @type {Record<string, () => unknown>} */
    const onSheet = {
      arrowdown: () => reading.step(1),
      arrowup: () => reading.step(-1),
      z: () => (reading.mark && framed > 0.9 ? reading.zoomTo(reading.chosen) : reading.viewer.fit()),
      g: () => this.open(""),
      escape: () => this.go({ mark: "" }, true),
    };
    const action = { ...always, ...(this.place.id && onSheet) }[event.key.toLowerCase()];
    if (!action || !isShortcut(event)) return;
    event.preventDefault();
    action();
  }

  /** @param {Card[]} cards */
  learn(cards) {
    this.cards = cards;
    this.overlays = cards.filter((card) => card.status === "ok");
    this.facets.learn(this.overlays);
    const unread = cards.filter((card) => card.status !== "ok");
    if (JSON.stringify(unread) !== this.unread) fill(byId("unread"), ...unreadOf(unread, false));
    this.unread = JSON.stringify(unread);
    const [done, all] = [this.overlays.filter((card) => card.state === "complete").length, this.overlays.length];
    fill(
      byId("progress"),
      html("progress", { value: done, max: all || 1, "aria-hidden": true }),
      `${figure(done)} of ${figure(all)} complete`,
    );
  }

  /** The archive has changed under the open page. @param {Card[]} cards */
  update(cards) {
    this.learn(cards);
    this.filter(false);
    this.showHeading();
  }

  /** @param {Partial<Place>} changes @param {string | null} state */
  go(changes, replace = false, state = null) {
    history[replace ? "replaceState" : "pushState"](state, "", hashOf({ ...this.place, ...changes }));
    this.follow();
  }

  /** @param {string} id */
  open(id) {
    this.go({ id, mark: "" });
  }

  /** @param {string} facet */
  toggle(facet) {
    const others = this.place.facets.filter((other) => other !== facet);
    this.go({ facets: others.length < this.place.facets.length ? others : [...others, facet] });
  }

  /** @param {1 | -1} by */
  neighbour(by) {
    const at = this.matching.findIndex((card) => card.id === this.place.id);
    return this.matching[at >= 0 ? at + by : (this.place.id ? this.position : 0) + Math.min(by, 0)];
  }

  /** @param {1 | -1} by */
  step(by) {
    const card = this.neighbour(by);
    if (card) this.open(card.id);
  }

  follow(first = false) {
    const [before, place] = [this.place, placeIn(location.hash)];
    this.place = place;
    document.body.dataset.view = place.id ? "sheet" : "gallery";
    if (first || filterOf(before) !== filterOf(place)) this.filter(true);
    if (first || before.id !== place.id) this.load();
    else if (before.mark !== place.mark) {
      this.reading.choose(place.mark);
      this.onchange();
      this.reading.reveal();
    }
    this.showHeading();
  }

  get filterInWords() {
    const { query, facets, from, to } = this.place;
    const parts = [
      query.trim(),
      ...facets.map((facet) => this.facets.describe(facet)),
      from && `from ${from}`,
      to && `to ${to}`,
    ];
    return parts.filter(Boolean);
  }

  /** @param {boolean} afresh */
  filter(afresh) {
    const { query, facets, from, to } = this.place;
    for (const [name, value] of Object.entries({ query, from, to })) {
      if (inputOf(name).value !== value) inputOf(name).value = value;
    }
    const { matches, problem } = search(query, this.overlays, this.labels.kinds);
    fill(byId("problem"), problem);
    set(byId("query"), { "aria-invalid": Boolean(problem && !matches) });
    // While a query is half typed, the list stays as it was.
    this.found = matches ?? this.found;
    const dated = this.found.filter((card) => card.day >= from && (!to || card.day <= to));
    this.matching = this.facets.filter(dated, facets);
    this.facets.show(dated, facets);
    this.list.show(this.matching, afresh);
    const all = counted(this.overlays.length, "overlay");
    fill(byId("count"), this.filterInWords.length ? `${figure(this.matching.length)} of ${all}` : all);
    const chip = (/** @type {string} */ text, /** @type {string} */ title, /** @type {() => void} */ onclick) =>
      html("button", { type: "button", class: "chip", "data-key": text, title, onclick }, text);
    fill(
      byId("chips"),
      ...facets.map((facet) =>
        chip(`${this.facets.describe(facet)} ×`, "Remove from the filter", () => this.toggle(facet)),
      ),
      this.filterInWords.length > 0 &&
        chip("Clear", "Show every overlay", () => this.go({ query: "", facets: [], from: "", to: "" })),
    );
    byId("nothing").hidden = this.matching.length > 0;
    this.onfilter();
  }

  showHeading() {
    const { id } = this.place;
    const [card, at] = [this.overlays.find((one) => one.id === id), this.matching.findIndex((one) => one.id === id)];
    if (at >= 0) this.position = at;
    document.title = [id, byId("title").textContent, "mtriage"].filter(Boolean).join(" · ");
    fill(byId("name"), id);
    fill(byId("standing"), ...(card ? [html("time", {}, card.day), ...badgesOf(card)] : []));
    fill(byId("position"), at >= 0 && `${figure(at + 1)} of ${figure(this.matching.length)}`);
    set(byId("previous"), { "aria-disabled": !this.neighbour(-1) });
    set(byId("next"), { "aria-disabled": !this.neighbour(1) });
  }

  /** The last sheet goes at once, so that nothing can be done to it under another's name. */
  async load() {
    const { id } = this.place;
    const loading = Symbol();
    this.loading = loading;
    this.reading.open(null);
    this.list.point(id);
    this.onchange();
    if (!id) return;
    try {
      const result = await this.source.result(id);
      if (this.loading !== loading) return;
      this.reading.open(result, this.source.scan(id));
      byId("plan").parentElement?.scrollTo(0, 0);
      if (this.place.mark) this.reading.zoomTo(this.place.mark);
      this.reading.choose(this.place.mark);
      this.onchange();
      this.reading.reveal();
    } catch (error) {
      if (this.loading !== loading) return;
      const again = html("button", { type: "button", onclick: () => this.load() }, "Try again");
      fill(
        byId("plan"),
        html("p", { class: "problem", role: "alert" }, `This overlay cannot be shown. ${reasonOf(error)}`),
        again,
      );
    }
  }
}
