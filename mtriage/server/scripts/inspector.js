// The panel in which the chosen mark is put right.

import { byId, fill, html, icon } from "report/dom.js";
import { kindOf } from "report/labels.js";
import { words } from "report/wording.js";
import { fieldsOf, saveTyping } from "server/fields.js";

/** Up to four other labels: its alternative, then those that its evidence rates best.
 * @param {Mark} mark @param {import("report/labels.js").Labels} labels */
export function suggestionsFor(mark, labels) {
  const declared = Object.keys(labels.kind(kindOf(mark)).labels);
  const rated = Object.values(mark.evidence ?? {})
    .flatMap((opinion) => (opinion && typeof opinion === "object" ? Object.entries(opinion) : []))
    .filter(([label, score]) => declared.includes(label) && typeof score === "number")
    .sort((a, b) => b[1] - a[1]);
  const all = new Set([
    mark.alternative ?? "",
    ...rated.map(([label]) => label),
    ...(declared.length <= 5 ? declared : []),
  ]);
  return [...all].filter((label) => label && label !== mark.label).slice(0, 4);
}

/** @param {string} key @param {(Node | string)[]} content */
const command = (key, ...content) =>
  html(
    "button",
    { type: "button", "data-press": key, "data-key": key },
    ...content,
    html("kbd", {}, key.toUpperCase()),
  );

export class Inspector {
  root = byId("inspector");
  suggested = html("div", { class: "buttons" });
  /** The overlay and the mark that the fields were made for. */
  subject = "";
  /** @type {string[]} */
  suggestions = [];
  /** @type {Map<string, import("server/fields.js").Field>} */
  fields = new Map();

  /**
   * @param {import("report/labels.js").Labels} labels @param {import("server/tools.js").Tools} tools
   * @param {(id: string, mark: string, fields: Partial<Mark>) => void} change
   */
  constructor(labels, tools, change) {
    this.labels = labels;
    this.tools = tools;
    this.change = change;
  }

  /** The fields are made once for a mark, so that an answer from the server never disturbs typing.
   * @param {Result | null} result @param {Mark | undefined} mark */
  show(result, mark) {
    const subject = result && mark ? `${result.id} ${mark.id}` : "";
    const [{ labels, tools }, isNew] = [this, subject !== this.subject];
    this.subject = subject;
    if (isNew) queueMicrotask(saveTyping);
    this.root.hidden = !subject;
    if (!result || !mark) return;
    if (isNew) {
      this.suggestions = suggestionsFor(mark, labels);
      this.fields = fieldsOf(mark, { labels, tools, change: (fields) => this.change(result.id, mark.id, fields) });
      const commands = [
        command("a", "Accept"),
        command("x", "Reject"),
        command("l", "Relabel"),
        command("e", "Strokes"),
      ];
      const others = this.suggestions.map((label, at) =>
        command(String(at + 1), icon(labels.about({ ...mark, label })?.icon), words(label)),
      );
      const rows = [...this.fields].flatMap(([title, field]) => [html("span", {}, title), field.node]);
      fill(
        this.root,
        html("div", { class: "buttons" }, ...commands),
        fill(this.suggested, ...others),
        html("div", { class: "fields" }, ...rows),
      );
      this.root.scrollTo(0, 0);
    }
    for (const field of this.fields.values()) field.show(mark, result);
  }

  focus() {
    /** @type {HTMLElement | null} */ (this.root.querySelector(".fields :is(input, select)"))?.focus();
  }
}
