// Photos that are to be kept wait here, in the browser's storage, until the server has them.

import { reasonOf } from "report/wording.js";
import { ARCHIVE, ask, isRefusal, pause, RETRY_MILLISECONDS } from "server/api.js";

/** @template T @param {IDBRequest<T>} request @returns {Promise<T>} */
const settled = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

const opening = indexedDB.open("mtriage", 1);
opening.onupgradeneeded = () => opening.result.createObjectStore("photos", { keyPath: "key" });
const database = settled(opening);
const store = async () => (await database).transaction("photos", "readwrite").objectStore("photos");

export class Photos {
  /** @type {Held[]} */
  items = [];
  /** Those that exist only in this page. @type {Set<Held>} */
  unstored = new Set();
  sending = false;
  problem = "";
  /** @type {(photo: Held, result: Result) => void} */
  onkept = () => {};
  onchange = () => {};

  constructor() {
    addEventListener("beforeunload", (event) => this.unstored.size && event.preventDefault());
  }

  async resume() {
    /** @type {Held[]} */
    const all = await settled((await store()).getAll());
    const left = all.filter(({ archive, key }) => archive === ARCHIVE && !this.items.some((item) => item.key === key));
    this.items.unshift(...left.sort((a, b) => a.taken - b.taken));
    this.onchange();
    this.send();
  }

  /** A photo that is held already is stored again, with its new facts. @param {Held} photo */
  async hold(photo) {
    if (!this.items.includes(photo)) this.items.push(photo);
    this.unstored.add(photo);
    const stored = store().then((photos) => settled(photos.put(photo)));
    await stored.then(() => this.unstored.delete(photo), reasonOf);
    this.onchange();
    this.send();
  }

  /** @param {Held} photo */
  async drop(photo) {
    this.items = this.items.filter((other) => other !== photo);
    this.unstored.delete(photo);
    await store().then((photos) => settled(photos.delete(photo.key)), reasonOf);
  }

  /** The server keeps a picture once, however often it is sent. */
  async send() {
    if (this.sending) return;
    this.sending = true;
    const next = () => this.items.find((item) => !item.refusal);
    for (let photo = next(); photo; photo = next()) {
      try {
        const { facts } = photo;
        const result = await ask("read", { keep: true, ...facts }, "POST", photo.picture);
        this.problem = "";
        if (facts !== photo.facts) continue;
        await this.drop(photo);
        this.onkept(photo, result);
      } catch (error) {
        this.problem = isRefusal(error) ? "" : reasonOf(error);
        if (!this.problem) photo.refusal = reasonOf(error);
      }
      this.onchange();
      if (this.problem) await pause(RETRY_MILLISECONDS);
    }
    this.sending = false;
  }
}
