// The one list of overlays. It is a gallery until one is opened, and then a strip beside it.

import { addressOf, fill, html, set } from "report/dom.js";
import { counted, figure } from "report/wording.js";

const PAGE = 24;
const MOST_UNREAD = 2000;
/** The width of a thumbnail over its height. */
const SHAPE = 1.5;

/** The preview, cut to the plan. @param {Card} card */
function thumbnailOf({ preview, width = 1, height = 1, extent = [0, 0, width, height] }) {
  const frame = html("span", { class: "thumbnail" });
  if (!preview) return fill(frame, "No picture");
  const [left, top, right, bottom] = extent;
  const across = Math.max(
    Math.min(1.15 * Math.max(right - left, (bottom - top) * SHAPE), Math.max(width, height * SHAPE)),
    width / 4,
  );
  const onerror = () => fill(frame, "Picture missing");
  const image = html("img", { alt: "", loading: "lazy", decoding: "async", onerror, src: addressOf(preview) });
  image.style.width = `${(100 * width) / across}%`;
  image.style.translate = `${(-50 * (left + right)) / width}% ${(-50 * (top + bottom)) / height}%`;
  return fill(frame, image);
}

/** @param {Card} card */
export const badgesOf = ({ state, doubts }) => [
  state && html("span", { class: `badge ${state}` }, state === "complete" ? "✓ Complete" : "In review"),
  Boolean(doubts) && html("span", { class: "badge doubt" }, counted(doubts ?? 0, "doubt")),
];

/** The files that were not read, with the reasons. @param {Card[]} cards @param {boolean} open */
export function unreadOf(cards, open) {
  return ["failed", "skipped"].map((status) => {
    const unread = cards.filter((card) => card.status === status);
    const rows = unread.slice(0, MOST_UNREAD).flatMap(({ id, reason }) => [html("dt", {}, id), html("dd", {}, reason)]);
    return (
      unread.length > 0 &&
      html(
        "details",
        { class: status, open: open || (status === "failed" && unread.length <= 5) },
        html("summary", {}, `${figure(unread.length)} ${status}`),
        html("dl", {}, ...rows),
        unread.length > MOST_UNREAD && html("p", {}, "The rest are in results.jsonl."),
      )
    );
  });
}

export class List {
  /** @type {Card[]} */
  cards = [];
  /** @type {WeakMap<Card, HTMLElement>} */
  items = new WeakMap();
  /** The cards from `first` up to `last` are in the page. */
  first = 0;
  last = PAGE;
  current = "";
  list = html("ul", { class: "cards" });
  earlier = html("button", { type: "button", class: "more", onclick: () => this.extend(-PAGE) }, "Show earlier");
  more = html("button", { type: "button", class: "more", onclick: () => this.extend(PAGE) }, "Show more");

  /** @param {HTMLElement} root @param {(id: string) => string} hrefOf */
  constructor(root, hrefOf) {
    this.hrefOf = hrefOf;
    root.append(this.earlier, this.list, this.more);
    const near = new IntersectionObserver((seen) => seen.at(-1)?.isIntersecting && this.extend(PAGE), {
      root,
      rootMargin: "400px",
    });
    near.observe(this.more);
  }

  /** @param {number} by */
  extend(by) {
    if (by < 0) this.first = Math.max(this.first + by, 0);
    else this.last += by;
    this.draw();
  }

  /** @param {Card} card */
  itemOf(card) {
    const text = html(
      "span",
      { class: "about" },
      html("strong", {}, card.facts?.title ?? card.id),
      html("span", { class: "badges" }, html("time", {}, card.day), ...badgesOf(card)),
      html("span", { class: "headline" }, card.headline),
    );
    const item =
      this.items.get(card) ??
      html("li", {}, html("a", { class: "card", "data-key": card.id }, thumbnailOf(card), text));
    this.items.set(card, item);
    set(item.children[0], {
      href: this.hrefOf(card.id),
      "aria-current": card.id === this.current ? "true" : undefined,
    });
    return item;
  }

  draw() {
    const items = this.cards.slice(this.first, this.last).map((card) => this.itemOf(card));
    const same =
      items.length === this.list.children.length && items.every((item, at) => item === this.list.children[at]);
    if (!same) fill(this.list, ...items);
    this.earlier.hidden = !this.first;
    this.more.hidden = this.last >= this.cards.length;
  }

  /** @param {Card[]} cards @param {boolean} afresh Whether they are another filter's. */
  show(cards, afresh) {
    this.cards = cards;
    if (afresh || this.first >= cards.length) [this.first, this.last] = [0, PAGE];
    if (afresh) this.list.parentElement?.scrollTo(0, 0);
    this.draw();
  }

  /** Marks the open overlay, and scrolls to it; or, with none, to the one that was open. @param {string} id */
  point(id) {
    const at = this.cards.findIndex((card) => card.id === (id || this.current));
    this.current = id;
    if (at >= 0 && (at < this.first || at >= this.last + PAGE)) [this.first, this.last] = [at - (at % PAGE), at + PAGE];
    this.last = Math.max(this.last, at + 1);
    this.draw();
    if (at >= 0) this.items.get(this.cards[at])?.scrollIntoView({ block: "nearest" });
  }
}
