// On paper: every overlay that the filter leaves, under a heading that names the filter and what was not read.

import { addressOf, byId, fill, html, svg } from "report/dom.js";
import { drawMarks, extentOf, imageOf } from "report/drawing.js";
import { badgesOf, unreadOf } from "report/list.js";
import { noteOf, sentencesOf, valuesOf } from "report/plan.js";

/** @param {Result} result @param {import("report/labels.js").Labels} labels */
function figureOf(result, labels) {
  if (!result.preview) return null;
  const [left, top, right, bottom] = extentOf(result);
  const image = imageOf(result, addressOf(result.preview));
  const sheet = svg(
    "svg",
    { class: "sheet", viewBox: `${left} ${top} ${right - left} ${bottom - top}` },
    image,
    ...drawMarks(result, labels),
  );
  const pixel = Math.max((right - left) / 680, (bottom - top) / 400);
  sheet.style.setProperty("--pixel", `${pixel}px`);
  sheet.style.setProperty("--pen", `${pixel}px`);
  const figure = html("figure", {}, sheet);
  image.onerror = () => fill(figure, "The picture is missing.");
  return figure;
}

export class Printer {
  /** A browser does not wait for anything before it prints, so results are kept ready. @type {WeakMap<Card, Result>} */
  ready = new WeakMap();

  /** @param {import("report/workbench.js").Workbench} bench */
  constructor(bench) {
    this.bench = bench;
    addEventListener("beforeprint", () => this.lay());
    addEventListener("afterprint", () => fill(byId("paper")));
    byId("print").onclick = () => this.print();
    addEventListener("keydown", (event) => {
      if (event.key !== "p" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      this.print();
    });
  }

  /** @param {Card[]} cards */
  async prepare(cards) {
    const wanted = cards.filter((card) => !this.ready.has(card));
    while (wanted.length) {
      const some = wanted.splice(0, 50);
      await Promise.allSettled(some.map(async (card) => this.ready.set(card, await this.bench.source.result(card.id))));
    }
  }

  async print() {
    await this.prepare(this.bench.matching);
    print();
  }

  /** @param {Card} card */
  articleOf(card) {
    const [result, { labels }] = [this.ready.get(card), this.bench];
    const head = [html("h2", {}, card.id), html("p", { class: "badges" }, card.day, ...badgesOf(card))];
    if (!result) return html("article", {}, ...head, html("p", {}, card.headline));
    return html(
      "article",
      {},
      ...head,
      figureOf(result, labels),
      noteOf(result),
      ...sentencesOf(result, labels),
      valuesOf(result),
    );
  }

  lay() {
    const { matching, cards, filterInWords } = this.bench;
    const brief = matching.some((card) => !this.ready.has(card));
    fill(
      byId("paper"),
      html("h1", {}, byId("title").textContent),
      html(
        "p",
        {},
        `${byId("count").textContent}. `,
        filterInWords.length ? `Filter: ${filterInWords.join("; ")}.` : "No filter.",
      ),
      brief && html("p", {}, "Some overlays are given in brief. The page's own Print button gives them all in full."),
      ...unreadOf(cards, true),
      ...matching.map((card) => this.articleOf(card)),
    );
  }
}
