// The controls for a mark's fields, made from their declared types.

import { fill, html, set } from "report/dom.js";
import { middle } from "report/geometry.js";
import { idsIn, kindOf, marksOf } from "report/labels.js";
import { capital, words } from "report/wording.js";

/**
 * @typedef {object} Context
 * @property {import("report/labels.js").Labels} labels
 * @property {import("server/tools.js").Tools} tools
 * @property {(fields: Partial<Mark>) => void} change
 * @typedef {{node: HTMLElement, show(mark: Mark, result: Result): void}} Field
 */

/** Saves what is being typed. It is set while a field holds text that has not been saved. @type {(() => void) | null} */
let unsaved = null;

export function saveTyping() {
  const save = unsaved;
  unsaved = null;
  save?.();
}

/**
 * Gives a function that shows a value, unless the person is typing another.
 * @param {HTMLInputElement | HTMLTextAreaElement} input @param {() => (text: string) => void} begin Called at the first key.
 */
export function typable(input, begin) {
  /** @type {(() => void) | null} */ let save = null;
  input.oninput = () => {
    if (save && unsaved === save) return;
    const finish = begin();
    unsaved = save = () => finish(input.value);
  };
  input.onchange = saveTyping;
  input.onblur = saveTyping;
  return (/** @type {unknown} */ value) => {
    if (!save || unsaved !== save) input.value = String(value ?? "");
  };
}

/** @param {string} text @param {string} title @param {() => unknown} onclick */
const button = (text, title, onclick) => html("button", { type: "button", "aria-label": title, title, onclick }, text);

/** @param {(HTMLElement | false)[]} controls */
const row = (...controls) => html("div", { class: "buttons" }, ...controls);

/** @param {string} name @param {string} title @param {"text" | "number"} type @param {Context} context @returns {Field} */
function typedField(name, title, type, { change }) {
  const input = html("input", { type, step: type === "number" && "any", "aria-label": title, autocomplete: "off" });
  const show = typable(
    input,
    () => (text) => change({ [name]: text.trim() ? (type === "number" ? Number(text) : text.trim()) : null }),
  );
  return { node: row(input), show: (mark) => show(mark[name]) };
}

/** @param {string} name @param {string} title @param {string[]} parts @param {Context} context @returns {Field} */
function numbersField(name, title, parts, { change }) {
  const inputs = parts.map((part) =>
    html("input", { type: "number", "aria-label": `${title}: ${part}`, placeholder: part }),
  );
  const save = () =>
    inputs.every((input) => input.value) && change({ [name]: inputs.map((input) => Math.round(Number(input.value))) });
  const shows = inputs.map((input) => typable(input, () => save));
  return {
    node: row(...inputs),
    show: (mark) => shows.map((show, at) => show(/** @type {number[]} */ (mark[name])?.[at])),
  };
}

/** @param {Mark} mark @param {import("server/tools.js").Tools} tools */
export async function aim(mark, tools) {
  const [to, from] = [await tools.point("Click where it points to."), middle(mark.box)];
  return to && { heading: Math.round((Math.atan2(to[0] - from[0], from[1] - to[1]) * 180) / Math.PI + 360) % 360 };
}

/** @param {string} name @param {string} title @param {Attribute} attribute @param {Context} context @returns {Field} */
function linkField(name, title, { type, to }, { labels, tools, change }) {
  const node = row();
  let drawn = "";
  return {
    node,
    show(mark, result) {
      const ids = idsIn(mark[name]);
      const wanted = (/** @type {Mark} */ other) => other.id !== mark.id && (!to.length || to.includes(kindOf(other)));
      const save = (/** @type {string[]} */ all) =>
        change({ [name]: type === "links" ? [...new Set(all)] : (all.at(-1) ?? null) });
      const others = marksOf(result).filter(wanted);
      // Drawing it again would close its open list.
      const state = JSON.stringify([ids, others.map((other) => [other.id, labels.describe(other)])]);
      if (state === drawn) return;
      drawn = state;
      const chips = others
        .filter((other) => ids.includes(other.id))
        .map((other) => {
          const remove = () => save(ids.filter((id) => id !== other.id));
          return set(button(`${labels.describe(other)} ×`, `${title}: remove ${labels.describe(other)}`, remove), {
            class: "chip",
          });
        });
      const options = others.map((other) =>
        html("option", { value: other.id }, `${labels.describe(other)} (${other.id})`),
      );
      const select = html(
        "select",
        { "aria-label": title, "data-key": name },
        html("option", { value: "" }, "Choose…"),
        ...options,
      );
      select.onchange = () => select.value && save([...ids, select.value]);
      const pick = () =>
        tools.mark(`${title}: click a mark.`, wanted).then((other) => other && save([...ids, other.id]));
      fill(node, ...chips, select, button("Pick", `${title}: pick on the sheet`, pick));
    },
  };
}

/** @param {string} name @param {string} title @param {Attribute} attribute @param {Context} context @returns {Field} */
function fieldOf(name, title, attribute, context) {
  const [{ type, choices }, { change, tools }] = [attribute, context];
  if (type === "text" || type === "number") return typedField(name, title, type, context);
  if (type === "link" || type === "links") return linkField(name, title, attribute, context);
  if (type === "flag") {
    const box = html("input", { type: "checkbox", "aria-label": title });
    box.onchange = () => change({ [name]: box.checked });
    return { node: row(box), show: (mark) => Object.assign(box, { checked: Boolean(mark[name]) }) };
  }
  if (type === "choice") {
    const options = ["", ...choices].map((value) => html("option", { value }, words(value) || "none"));
    const select = html("select", { "aria-label": title }, ...options);
    select.onchange = () => change({ [name]: select.value || null });
    return { node: row(select), show: (mark) => Object.assign(select, { value: mark[name] ?? "" }) };
  }
  const field = numbersField(name, title, ["x", "y"], context);
  const pick = () => tools.point(`${title}: click its place.`).then((point) => point && change({ [name]: point }));
  field.node.append(button("Pick", `${title}: pick on the sheet`, pick));
  return field;
}

/** Each with its title. Scores that a step has declared are not a person's to set. @param {Mark} mark @param {Context} context */
export function fieldsOf(mark, context) {
  const declared = context.labels.attributes(mark).filter(([name]) => !name.endsWith("_score"));
  const fields = new Map(
    declared.map(([name, one]) => [capital(words(name)), fieldOf(name, capital(words(name)), one, context)]),
  );
  if (!mark.kind || typeof mark.heading === "number") {
    const direction = typedField("heading", "Direction", "number", context);
    const point = () =>
      aim(context.tools.chosen ?? mark, context.tools).then((heading) => heading && context.change(heading));
    direction.node.append(button("Aim", "Aim on the sheet (D)", point));
    fields.set("Direction", direction);
  }
  if (!mark.kind) fields.set("Letter", typedField("letter", "Letter", "text", context));
  fields.set("Dashed", fieldOf("dashed", "Dashed", { type: "flag", choices: [], to: [] }, context));
  return fields.set("Box", numbersField("box", "Box", ["left", "top", "right", "bottom"], context));
}
