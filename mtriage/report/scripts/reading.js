// A sheet beside its plan. Each lights up the other.

import { fill, set } from "report/dom.js";
import { marksOf } from "report/labels.js";
import { noteOf, otherMarksOf, sentencesOf, valuesOf } from "report/plan.js";
import { Viewer } from "report/viewer.js";

/** @param {Event} event */
const lineUnder = (event) => (event.target instanceof Element ? event.target.closest(".line") : null);

/** @param {Element | null | undefined} line */
const litBy = (line) => line?.getAttribute("data-lights")?.split(" ") ?? [];

export class Reading {
  /** @type {Result | null} */
  result = null;
  /** @type {Set<string>} */
  unfolded = new Set();
  chosen = "";
  /** A person has chosen a mark, or none. @type {(id: string) => void} */
  onchoose = (id) => {
    this.choose(id);
    this.reveal();
  };

  /** @param {HTMLElement} stage @param {HTMLElement} plan @param {import("report/labels.js").Labels} labels */
  constructor(stage, plan, labels) {
    this.plan = plan;
    this.labels = labels;
    this.viewer = new Viewer(stage, labels);
    this.viewer.onpick = (mark) => this.onchoose(mark?.id ?? "");
    this.viewer.onhover = (mark) => this.light(mark && this.lineOf(mark.id));
    set(plan, {
      onpointerover: (event) => this.light(lineUnder(event)),
      onfocusin: (event) => this.light(lineUnder(event)),
      onpointerleave: () => this.light(null),
      onfocusout: () => this.light(null),
      onclick: (event) => this.visit(lineUnder(event)?.getAttribute("data-id")),
    });
  }

  get mark() {
    return this.result ? marksOf(this.result).find((mark) => mark.id === this.chosen) : undefined;
  }

  get lines() {
    return /** @type {HTMLElement[]} */ ([...this.plan.querySelectorAll(".line")]);
  }

  /** @param {string} id */
  lineOf(id) {
    return this.lines.find((line) => line.dataset.id === id);
  }

  /** @param {Result | null} result @param {string} [scan] @param {string} [picture] */
  open(result, scan, picture) {
    this.chosen = "";
    this.viewer.open(result, scan, picture);
    this.write(result);
  }

  /** The same sheet, as it has been corrected. @param {Result} result */
  show(result) {
    this.viewer.show(result);
    this.write(result);
  }

  /** @param {Result | null} result */
  write(result) {
    const { labels, plan, unfolded } = this;
    this.result = result;
    if (!result) return void fill(plan);
    const lines = [...sentencesOf(result, labels), ...otherMarksOf(result, labels, unfolded)];
    fill(plan, noteOf(result), ...lines, valuesOf(result));
    this.choose(this.chosen);
  }

  /** @param {Element | null | undefined} line */
  light(line) {
    this.viewer.flag("lit", litBy(line));
    for (const other of this.lines) other.classList.toggle("lit", other === line);
  }

  /** @param {string} id */
  choose(id) {
    this.chosen = id;
    const line = this.lineOf(id);
    this.viewer.flag("chosen", [id]);
    this.viewer.flag("linked", litBy(line).slice(1));
    this.viewer.sheet.classList.toggle("focused", Boolean(line));
    for (const other of this.lines) set(other, { "aria-current": other === line ? "true" : undefined });
    const group = line?.closest("details");
    if (group) group.open = true;
  }

  /** Scrolls the plan to the chosen mark's line. */
  reveal() {
    this.lineOf(this.chosen)?.scrollIntoView({ block: "nearest" });
  }

  /** Brings a mark into view, with what it is linked to. @param {string} id */
  zoomTo(id) {
    this.viewer.zoomTo(litBy(this.lineOf(id)));
  }

  /** @param {string | null | undefined} id */
  visit(id) {
    if (!id) return;
    this.onchoose(id);
    this.zoomTo(id);
  }

  /** The ids of the marks whose layers are shown, in the plan's order. */
  get order() {
    const hidden = new Set(
      this.result?.marks?.filter((mark) => this.viewer.hidden.has(mark.kind ?? "")).map(({ id }) => id),
    );
    return [...new Set(this.lines.map((line) => line.dataset.id ?? ""))].filter((id) => !hidden.has(id));
  }

  /** Goes to the next or the previous mark. @param {1 | -1} by */
  step(by) {
    const { order } = this;
    const at = order.indexOf(this.chosen);
    const following = this.plan.contains(document.activeElement);
    this.visit(order.at(at < 0 ? Math.min(by, 0) : (at + by) % order.length));
    if (following) this.lineOf(this.chosen)?.focus();
  }
}
