// What this tab knows of the server's overlays, and the steps that it can undo.

import { ARCHIVE, ask, urlOf } from "server/api.js";
import { foreseen } from "server/foreseeing.js";
import { Outbox } from "server/outbox.js";

const MOST_STEPS = 200;

/** @typedef {{key: string, about: string}} Step */

export class Session {
  outbox = new Outbox();
  /** @type {Map<string, Overlay>} */
  saved = new Map();

  constructor() {
    this.outbox.onsaved = (overlay) => this.learn(overlay);
  }

  /** Answers may overtake each other. @param {Overlay} overlay */
  learn(overlay) {
    const known = this.saved.get(overlay.result.id);
    const older = known && known.result.content === overlay.result.content && known.revision > overlay.revision;
    if (!older) this.saved.set(overlay.result.id, overlay);
  }

  /** The overlay with its waiting edits. @param {string} id */
  view(id) {
    const [overlay, waiting] = [this.saved.get(id), this.outbox.waiting.filter((item) => item.id === id)];
    return (
      overlay &&
      foreseen(
        overlay,
        waiting.map((item) => item.edit),
      )
    );
  }

  /** @param {string} id */
  async result(id) {
    /** @type {Overlay} */
    const overlay = await ask("overlay", { id });
    this.learn(overlay);
    return this.view(id)?.result ?? overlay.result;
  }

  /** @param {string} id */
  scan(id) {
    return urlOf("picture", { id });
  }

  /** They last through a reload. @param {string} id @returns {Record<"undo" | "redo", Step[]>} */
  steps(id) {
    return JSON.parse(sessionStorage.getItem(`${ARCHIVE} ${id}`) ?? '{"undo": [], "redo": []}');
  }

  /** @param {string} id @param {Change} change @param {string} about @param {(step: Step) => Record<"undo" | "redo", Step[]>} stacked */
  send(id, change, about, stacked) {
    const { edit } = this.outbox.add(id, { content: this.saved.get(id)?.result.content, ...change }, about);
    sessionStorage.setItem(`${ARCHIVE} ${id}`, JSON.stringify(stacked({ key: edit.key, about })));
    this.outbox.onchange();
  }

  /** @param {string} id @param {Change} change @param {string} about */
  edit(id, change, about) {
    this.send(id, change, about, (step) => ({ undo: [...this.steps(id).undo.slice(-MOST_STEPS), step], redo: [] }));
  }

  /** To redo is to undo an undo. @param {string} id @param {"undo" | "redo"} way */
  revert(id, way) {
    const steps = this.steps(id);
    const last = steps[way].pop();
    if (!last) return;
    this.send(id, { action: "undo", undoes: last.key }, `${way} “${last.about}”`, ({ key }) => {
      steps[way === "undo" ? "redo" : "undo"].push({ key, about: last.about });
      return steps;
    });
  }
}
