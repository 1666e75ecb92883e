// The dialog in which a label is chosen.

import { byId, fill, html, icon, inputOf } from "report/dom.js";
import { squeezed } from "report/query.js";
import { capital, plural, words } from "report/wording.js";

/**
 * Gives nothing if it is cancelled. A kind that declares no labels takes any.
 * @param {import("report/labels.js").Labels} labels @param {string[]} kinds
 * @param {Promise<Choice[]>} [suggesting] @param {Choice[]} [seen] Labels that are in use, declared or not.
 * @returns {Promise<Choice | undefined>}
 */
export function pickLabel(labels, kinds, suggesting, seen = []) {
  const [dialog, typed] = [/** @type {HTMLDialogElement} */ (byId("picker")), inputOf("typed")];
  /** @type {Choice[] | undefined} */ let suggested;
  let open = true;
  return new Promise((resolve) => {
    /** @param {Choice} [choice] */
    function finish(choice) {
      open = false;
      dialog.close();
      resolve(choice);
    }

    /** @param {string} title @param {Choice[]} choices */
    const section = (title, choices) => [
      choices.length > 0 && html("h2", {}, title),
      ...choices.map((choice) => {
        const attributes = { type: "button", "data-key": `${title} ${choice.label}`, onclick: () => finish(choice) };
        return html("button", attributes, icon(labels.about(choice)?.icon), words(choice.label));
      }),
    ];

    function list() {
      const wanted = squeezed(typed.value);
      const rank = (/** @type {Choice} */ { label }) =>
        Number(squeezed(label) !== wanted) + Number(!squeezed(label).startsWith(wanted));
      const groups = kinds.map((kind) => {
        const declared = Object.keys(labels.kind(kind).labels);
        const inUse = seen.filter((choice) => choice.kind === kind).map((choice) => choice.label);
        const fitting = [...new Set(declared.length ? declared : inUse)].filter((label) =>
          squeezed(label).includes(wanted),
        );
        const choices = fitting.map((label) => ({ kind, label })).sort((a, b) => rank(a) - rank(b));
        const best = choices.length ? rank(choices[0]) : 3;
        if (!declared.length && wanted && best) choices.push({ kind, label: typed.value.trim() });
        return { title: capital(plural(labels.noun(kind))), choices, best };
      });
      if (wanted) groups.sort((a, b) => a.best - b.best);
      fill(
        byId("labels"),
        ...(wanted
          ? []
          : suggesting && !suggested
            ? [html("h2", {}, "Looking for suggestions…")]
            : section("Suggested", suggested ?? [])),
        ...groups.flatMap(({ title, choices }) => section(title, choices)),
      );
    }

    typed.value = "";
    typed.oninput = list;
    dialog.onkeydown = (event) => {
      const buttons = [...byId("labels").querySelectorAll("button")];
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (step) (buttons[buttons.findIndex((button) => button.matches(":focus")) + step] ?? typed).focus();
      else if (event.key !== "Enter" || event.target !== typed) return;
      else if (typed.value || suggested?.length) buttons[0]?.click();
      event.preventDefault();
    };
    dialog.onclose = () => dialog.open || finish();
    suggesting
      ?.catch(() => [])
      .then((choices) => {
        suggested = choices.filter(({ kind }) => kinds.includes(kind));
        if (open) list();
      });
    list();
    dialog.showModal();
  });
}
