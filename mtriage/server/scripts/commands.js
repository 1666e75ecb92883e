// What each of review's keys and buttons does.

import { byId, isShortcut } from "report/dom.js";
import { boundsOf, middle } from "report/geometry.js";
import { DETECTION, kindOf, marksOf } from "report/labels.js";
import { reasonOf, words } from "report/wording.js";
import { ask, newKey } from "server/api.js";
import { aim, saveTyping } from "server/fields.js";
import { pickLabel } from "server/picker.js";
import { inkWithin } from "server/tools.js";

export class Commands {
  /** The strokes of the last sheet that needed them. @type {{of: string, strokes: Promise<Stroke[]>} | null} */
  traced = null;

  /** @param {import("server/editor.js").Editor} editor */
  constructor(editor) {
    this.editor = editor;
    editor.tools.onbox = (box, mark) => (mark ? this.change(mark, { box }) : this.add(box));
    addEventListener("keydown", (event) => this.pressed(event), { capture: true });
    addEventListener("click", (event) => {
      const key = event.target instanceof Element && event.target.closest("[data-press]")?.getAttribute("data-press");
      // The second click of a double click would fall on the next mark.
      if (key && (event.detail < 2 || "ur".includes(key))) this.run(key);
    });
  }

  /** @param {KeyboardEvent} event */
  pressed(event) {
    const [{ tools, reading }, key, { target }] = [this.editor, event.key.toLowerCase(), event];
    const inField = target instanceof Element && target.closest("input, select, textarea");
    let handled = true;
    if (byId("picker").hasAttribute("open") || byId("keys").hasAttribute("open")) return;
    if (key === "escape" && tools.active) tools.active.cancel();
    else if (key === "escape" && inField && reading.result) reading.viewer.root.focus();
    else if (key === "enter" && tools.active?.done && target === reading.viewer.root) tools.active.done();
    else if ((event.ctrlKey || event.metaKey) && !inField && (key === "z" || key === "y")) {
      this.run(key === "y" || event.shiftKey ? "r" : "u");
    } else handled = isShortcut(event) && !event.repeat && this.run(key);
    if (handled) event.preventDefault();
  }

  /** Whether the key is a command. @param {string} key */
  run(key) {
    const { reading, session, inspector, tools } = this.editor;
    const { result, mark } = reading;
    if (!result) return false;
    /** @type {Record<string, () => unknown>} */
    const commands = {
      u: () => session.revert(result.id, "undo"),
      r: () => session.revert(result.id, "redo"),
      c: () => this.editor.complete(DETECTION, !result.complete),
      t: () => byId("note").focus(),
      b: () => tools.box().then((box) => box && this.add(box)),
      s: () => this.chooseStrokes([]).then((strokes) => strokes && this.add(this.boxOf(strokes), strokes)),
      ...(mark && {
        a: () => this.judge(mark, "set"),
        x: () => this.judge(mark, "reject"),
        l: () =>
          this.pick([kindOf(mark)]).then((choice) => choice && this.change(mark, { label: choice.label }, result.id)),
        e: () =>
          this.chooseStrokes(mark.strokes ?? []).then(
            (strokes) => strokes && this.change(mark, { strokes, box: this.boxOf(strokes) }),
          ),
        d: () => aim(mark, tools).then((heading) => heading && this.change(mark, heading)),
        f: () => inspector.focus(),
        ...Object.fromEntries(inspector.suggestions.map((label, at) => [at + 1, () => this.change(mark, { label })])),
      }),
    };
    if (!Object.hasOwn(commands, key)) return false;
    saveTyping();
    tools.active?.cancel();
    commands[key]();
    return true;
  }

  /** @param {Mark} mark @param {Partial<Mark>} fields */
  change(mark, fields, id = this.editor.reading.result?.id ?? "") {
    this.editor.change(id, mark.id, fields);
  }

  /** Accepts or rejects a mark, and goes on to the next that nobody has checked. @param {Mark} mark @param {"set" | "reject"} action */
  judge(mark, action) {
    const { reading, session, bench } = this.editor;
    const [{ order, result }, was] = [reading, { label: mark.label, box: mark.box }];
    if (!result) return;
    const at = order.indexOf(mark.id);
    const marks = new Map(marksOf(result).map((other) => [other.id, other]));
    const next = [...order.slice(at + 1), ...order.slice(0, Math.max(at, 0))].find((id) => !marks.get(id)?.corrected);
    session.edit(
      result.id,
      { action, mark: mark.id, was },
      `${action === "set" ? "accept" : action} ${bench.labels.describe(mark)}`,
    );
    if (next) reading.visit(next);
    else reading.onchoose("");
  }

  /** @param {string[]} kinds @param {Promise<Choice[]>} [suggesting] */
  pick(kinds, suggesting) {
    const { labels, overlays } = this.editor.bench;
    const inUse = (/** @type {string} */ kind) =>
      new Set(overlays.flatMap((card) => Object.keys(card.labels?.[kind] ?? {})));
    return pickLabel(
      labels,
      kinds,
      suggesting,
      kinds.flatMap((kind) => [...inUse(kind)].map((label) => ({ kind, label }))),
    );
  }

  /** @param {Result} result */
  ink({ id, content }) {
    if (this.traced?.of !== `${id} ${content}`) {
      const strokes = ask("strokes", { id }).then((answer) => answer.strokes);
      strokes.catch(() => Object.assign(this, { traced: null }));
      this.traced = { of: `${id} ${content}`, strokes };
    }
    return this.traced.strokes;
  }

  /** @param {Stroke[]} strokes */
  boxOf(strokes) {
    const [left, top, right, bottom] = boundsOf(strokes.flat(), 2);
    return boundsOf([this.editor.tools.onSheet([left, top]), this.editor.tools.onSheet([right, bottom])]);
  }

  /** @param {Stroke[]} given */
  async chooseStrokes(given) {
    const { reading, tools } = this.editor;
    if (!reading.result) return;
    const tracing = this.ink(reading.result);
    /** @type {Stroke[] | undefined} */
    const ink = await tools.use("Tracing the ink…", (finish) => {
      const current = () => tools.active?.done === undefined && tools.viewer.ontap === tap;
      const tap = () => {};
      tracing.then(
        (strokes) => current() && finish(strokes),
        (error) => current() && byId("prompt").firstChild?.replaceWith(`The ink cannot be traced. ${reasonOf(error)}`),
      );
      return { tap };
    });
    return ink && tools.strokes(ink, given);
  }

  /** @param {Box} box @param {Stroke[]} [strokes] */
  async add(box, strokes) {
    const { reading, session, bench } = this.editor;
    const { result } = reading;
    if (!result) return;
    const drawn = strokes ? Promise.resolve(strokes) : this.ink(result).then((ink) => inkWithin(ink, box));
    const suggesting = drawn.then((ink) =>
      ink.length ? ask("suggestions", { id: result.id }, "POST", { strokes: ink }) : [],
    );
    const choice = await this.pick(bench.labels.names, suggesting);
    if (!choice) return;
    const { kind, label } = choice;
    const { prefix, attributes } = bench.labels.kind(kind);
    const [id, place] = [
      `${prefix || kind[0]}-${newKey().slice(-5)}`,
      Object.keys(attributes).find((name) => attributes[name].type === "point"),
    ];
    const fields = {
      ...(kind !== DETECTION && { kind }),
      label,
      box,
      strokes,
      ...(place && { [place]: middle(box).map(Math.round) }),
    };
    session.edit(result.id, { action: "add", mark: id, fields }, `add ${words(label)}`);
    if (reading.result?.id === result.id) reading.onchoose(id);
  }
}
