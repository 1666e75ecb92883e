// Starts the served workbench, and follows what runs, captures and other tabs change.

import { byId, fill, html } from "report/dom.js";
import { reasonOf } from "report/wording.js";
import { Workbench } from "report/workbench.js";
import { ask, pause, RETRY_MILLISECONDS } from "server/api.js";
import { Commands } from "server/commands.js";
import { Editor } from "server/editor.js";
import { Session } from "server/session.js";

/** @param {Card} a @param {Card} b */
const byDoubt = (a, b) =>
  Number(a.state === "complete") - Number(b.state === "complete") || (b.doubt ?? 0) - (a.doubt ?? 0);

/** The list keeps its order while it is worked through. What is new comes first. @param {Card[]} known @param {Changes} changes */
function merged(known, { cards, whole }) {
  const changed = new Map(cards.map((card) => [card.id, card]));
  const kept = known.flatMap((card) => changed.get(card.id) ?? (whole ? [] : card));
  for (const card of known) changed.delete(card.id);
  return [...[...changed.values()].sort(byDoubt), ...kept];
}

/** @returns {Promise<Changes>} */
async function firstIndex() {
  for (;;) {
    try {
      return await ask("index");
    } catch (error) {
      fill(byId("alerts"), html("p", { class: "problem" }, reasonOf(error)));
      await pause(RETRY_MILLISECONDS);
    }
  }
}

const index = await firstIndex();
const session = new Session();
const bench = new Workbench({ ...index, cards: merged([], index) }, session);
const editor = new Editor(bench, session);
new Commands(editor);
if (!location.hash && bench.overlays.length) history.replaceState(null, "", bench.list.hrefOf(bench.overlays[0].id));
bench.follow(true);
session.outbox.send();

let { version } = index;
let wake = () => {};
const { onchange } = session.outbox;
session.outbox.onchange = () => {
  onchange();
  if (!session.outbox.waiting.length) wake();
};
addEventListener("visibilitychange", () => wake());

async function catchUp() {
  /** @type {Changes} */
  const changes = await ask("index", { since: version });
  const { id } = bench.place;
  if (changes.whole) bench.labels.learn(changes.kinds);
  if (changes.whole || changes.cards.length) bench.update(merged(bench.cards, changes));
  if (id && !bench.reading.result && editor.problem) bench.load();
  else if (editor.id && changes.cards.some((card) => card.id === id)) {
    const { content } = await session.result(id);
    if (editor.id === id && content !== bench.reading.result?.content) bench.load();
  }
  version = changes.version;
}

for (;;) {
  const woken = new Promise((resolve) => {
    wake = () => resolve(null);
  });
  if (!document.hidden) {
    editor.problem = await catchUp().then(() => "", reasonOf);
    editor.refresh();
  }
  await Promise.race([woken, pause(RETRY_MILLISECONDS)]);
}
