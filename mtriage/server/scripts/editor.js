// Makes the workbench editable, and keeps it in step with the session.

import { byId, fill, html, set } from "report/dom.js";
import { DETECTION, marksOf } from "report/labels.js";
import { capital, counted, plural, words } from "report/wording.js";
import { saveTyping, typable } from "server/fields.js";
import { completeKinds, nameOf } from "server/foreseeing.js";
import { Inspector } from "server/inspector.js";
import { Tools } from "server/tools.js";

export class Editor {
  /** The overlay that is on the screen, and the JSON of what is shown of it. */
  id = "";
  shown = "";
  /** Why the server cannot be followed. */
  problem = "";
  alerted = "";
  /** Whether a control is held down. Drawing it again before it is let go would lose the click. */
  pressed = false;

  /** @param {import("report/workbench.js").Workbench} bench @param {import("server/session.js").Session} session */
  constructor(bench, session) {
    this.bench = bench;
    this.session = session;
    this.reading = bench.reading;
    this.tools = new Tools(bench.reading.viewer);
    this.inspector = new Inspector(bench.labels, this.tools, (id, mark, fields) => this.change(id, mark, fields));
    this.showNote = typable(/** @type {HTMLTextAreaElement} */ (byId("note")), () => {
      const { id = "", note = "" } = this.reading.result ?? {};
      return (text) => session.edit(id, { action: "note", text, was: { note } }, `note “${text}”`);
    });
    bench.onchange = () => this.follow();
    session.outbox.onchange = () => this.pressed || this.refresh();
    addEventListener("pointerdown", ({ target }) => {
      this.pressed = target instanceof Element && target.closest("button, summary, #kinds") !== null;
    });
    const release = () => {
      if (!this.pressed) return;
      this.pressed = false;
      setTimeout(() => this.refresh());
    };
    addEventListener("pointerup", release);
    addEventListener("pointercancel", release);
    addEventListener("pagehide", saveTyping);
    addEventListener("visibilitychange", saveTyping);
  }

  /** @param {string} id The overlay's. @param {string} name The mark's. @param {Partial<Mark>} fields */
  change(id, name, fields) {
    const result = this.session.view(id)?.result;
    const mark = result && marksOf(result).find((one) => one.id === name);
    const was =
      mark && Object.fromEntries(["label", "box", ...Object.keys(fields)].map((key) => [key, mark[key] ?? null]));
    const what = Object.entries(fields).map(([key, value]) =>
      typeof value === "object" ? words(key) : `${words(key)} to ${value}`,
    );
    this.session.edit(
      id,
      { action: "set", mark: name, fields, was },
      `set ${what.join(" and ")} of ${words(mark?.label ?? name)}`,
    );
  }

  /** @param {string} kind @param {boolean} on */
  complete(kind, on) {
    const action = on ? "complete" : "reopen";
    this.session.edit(this.id, { action, kinds: [kind] }, `${action} ${plural(this.bench.labels.noun(kind))}`);
  }

  /** The address has changed. An overlay opens with its most doubtful mark chosen. */
  follow() {
    const { result } = this.reading;
    const isNew = (result?.id ?? "") !== this.id;
    [this.id, this.shown] = [result?.id ?? "", isNew ? "" : this.shown];
    saveTyping();
    this.tools.active?.cancel();
    this.refresh();
    if (!isNew || !result || this.bench.place.mark) return;
    const doubts = (result.detections.length ? result.detections : marksOf(result)).filter((mark) => mark.uncertain);
    const [worst] = doubts.sort((a, b) => a.score - b.score);
    if (worst) this.reading.onchoose(worst.id);
  }

  refresh() {
    const view = this.id ? this.session.view(this.id) : undefined;
    const shown = JSON.stringify(view) ?? "";
    if (view && shown !== this.shown) {
      this.reading.show({ ...view.result });
      this.showSheet(view.result, view.rejected);
    }
    this.shown = shown;
    byId("sheet-edits").hidden = !view;
    set(byId("complete"), { "aria-pressed": Boolean(view?.result.complete) });
    this.inspector.show(this.reading.result, this.reading.mark);
    this.tools.rest(this.reading.mark);
    this.showSaving();
  }

  /** @param {Result} result @param {Mark[]} rejected */
  showSheet(result, rejected) {
    const { labels } = this.bench;
    this.showNote(result.note);
    const rows = rejected.map((mark) => {
      const onclick = (/** @type {MouseEvent} */ event) =>
        event.detail < 2 &&
        this.session.edit(result.id, { action: "restore", mark: nameOf(mark) }, `restore ${words(mark.label)}`);
      const onpointerenter = () => this.tools.rest(mark);
      const restore = html("button", { type: "button", "data-key": nameOf(mark), onclick }, "Restore");
      return html(
        "p",
        { onpointerenter, onpointerleave: () => this.tools.rest(this.reading.mark) },
        `Rejected: ${words(mark.label)}`,
        restore,
      );
    });
    fill(byId("rejected"), ...rows);
    const boxes = labels.names.map((kind) => {
      const box = html("input", { type: "checkbox", "data-key": kind, checked: completeKinds(result).includes(kind) });
      box.onchange = () => this.complete(kind, box.checked);
      return html("label", {}, box, ` ${capital(plural(labels.noun(kind)))}`);
    });
    fill(byId("kinds"), html("legend", {}, "Complete for"), ...boxes).hidden = labels.names.every(
      (kind) => kind === DETECTION,
    );
  }

  showSaving() {
    const { outbox } = this.session;
    const [{ waiting }, steps, problem] = [outbox, this.session.steps(this.id), outbox.problem || this.problem];
    const refused = outbox.items.filter((item) => item.refusal);
    const unsaved = waiting.length + refused.length;
    const saved = steps.undo.length + steps.redo.length ? "Saved" : "";
    fill(
      byId("status"),
      problem && unsaved ? `${unsaved} not saved` : waiting.length ? "Saving…" : unsaved ? "Not saved" : saved,
    );
    for (const [key, way] of /** @type {const} */ ([
      ["u", "undo"],
      ["r", "redo"],
    ])) {
      const button = document.querySelector(`[data-press=${key}]`);
      if (button) set(button, { "aria-disabled": !steps[way].length, title: steps[way].at(-1)?.about });
    }
    const held = waiting.length
      ? ` This browser holds ${counted(waiting.length, "edit")}, and keeps trying to save.`
      : "";
    const state = JSON.stringify([problem && problem + held, refused]);
    if (state === this.alerted) return;
    this.alerted = state;
    fill(
      byId("alerts"),
      problem && html("p", { class: "problem" }, problem, held),
      ...refused.map((item) => this.alertOf(item)),
    );
  }

  /** A refused edit stays until the person has decided what becomes of it. @param {Pending} item */
  alertOf(item) {
    const { outbox } = this.session;
    const { key: _, was, ...change } = item.edit;
    const button = (/** @type {string} */ text, /** @type {() => void} */ then) => {
      const onclick = () => {
        outbox.drop(item);
        then();
      };
      return html("button", { type: "button", onclick }, text);
    };
    // After a reload the overlay may not be here yet. The server then refuses an edit of a changed picture.
    const known = this.session.saved.get(item.id);
    const same = !known || known.result.content === change.content;
    return html(
      "p",
      { class: "problem" },
      `Not saved on ${item.id}: ${item.about}. ${item.refusal}`,
      was && same && button("Save mine anyway", () => this.session.edit(item.id, change, item.about)),
      button("Discard", () => this.refresh()),
    );
  }
}
