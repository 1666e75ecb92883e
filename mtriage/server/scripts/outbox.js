// Edits wait here, in the browser's storage, until the server has saved them. They go one at a time, in order.

import { reasonOf } from "report/wording.js";
import { ARCHIVE, ask, isRefusal, newKey, pause, RETRY_MILLISECONDS } from "server/api.js";

const PREFIX = `mtriage edit ${ARCHIVE} `;

export class Outbox {
  /** Those that another tab or an earlier page left are sent too: the server applies each once. @type {Pending[]} */
  items = Object.keys(localStorage)
    .filter((name) => name.startsWith(PREFIX))
    .map((name) => JSON.parse(localStorage[name]))
    .sort((a, b) => a.order - b.order);
  sending = false;
  /** Why sending has stalled. */
  problem = "";
  /** @type {(overlay: Overlay) => void} */
  onsaved = () => {};
  onchange = () => {};

  constructor() {
    addEventListener("beforeunload", (event) => {
      if (this.waiting.some((item) => !(PREFIX + item.edit.key in localStorage))) event.preventDefault();
    });
  }

  get waiting() {
    return this.items.filter((item) => !item.refusal);
  }

  /** @param {Pending} item */
  store(item) {
    try {
      localStorage[PREFIX + item.edit.key] = JSON.stringify(item);
    } catch {
      // The storage is full, so the browser will ask before the page is left.
    }
  }

  /** @param {string} id @param {Omit<Edit, "key">} change @param {string} about */
  add(id, change, about) {
    const order = Math.max(Date.now(), (this.items.at(-1)?.order ?? 0) + 1);
    const item = { id, edit: { ...change, key: newKey() }, about, order };
    this.items.push(item);
    this.store(item);
    this.onchange();
    this.send();
    return item;
  }

  /** @param {Pending} item */
  drop(item) {
    this.items = this.items.filter((other) => other !== item);
    localStorage.removeItem(PREFIX + item.edit.key);
  }

  async send() {
    if (this.sending) return;
    this.sending = true;
    for (let [item] = this.waiting; item; [item] = this.waiting) {
      try {
        const overlay = await ask("edit", { id: item.id }, "POST", item.edit);
        this.problem = "";
        this.drop(item);
        this.onsaved(overlay);
      } catch (error) {
        this.problem = isRefusal(error) ? "" : reasonOf(error);
        if (!this.problem) this.store(Object.assign(item, { refusal: reasonOf(error) }));
      }
      this.onchange();
      if (this.problem) await pause(RETRY_MILLISECONDS);
    }
    this.sending = false;
  }
}
