// Strings become text nodes here, and nowhere is markup parsed, so users' text stays text.

/** @typedef {Node | string | number | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => unknown)>} Attributes */

/**
 * A function becomes a listener. An attribute that is false or undefined is left out, unless it is ARIA's.
 * @template {Element} T
 * @param {T} node
 * @param {Attributes} attributes
 */
export function set(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name.slice(2), value);
    else if (value === undefined || (value === false && !name.startsWith("aria-"))) node.removeAttribute(name);
    else node.setAttribute(name, String(value));
  }
  return node;
}

/**
 * Replaces a node's children. If the focus was on one with a `data-key`, its successor gets it.
 * @template {Element} T
 * @param {T} node
 * @param {Child[]} children
 */
export function fill(node, ...children) {
  const focused = node.contains(document.activeElement) && document.activeElement?.getAttribute("data-key");
  const shown = children.filter((child) => child || child === 0);
  node.replaceChildren(...shown.map((child) => (child instanceof Node ? child : String(child))));
  const successor = focused && node.querySelector(`[data-key="${CSS.escape(focused)}"]`);
  if (successor instanceof HTMLElement) successor.focus({ preventScroll: true });
  return node;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export const html = (tag, attributes, ...children) => fill(set(document.createElement(tag), attributes), ...children);

/**
 * @template {keyof SVGElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export const svg = (tag, attributes, ...children) =>
  fill(set(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes), ...children);

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
export const inputOf = (id) => /** @type {HTMLInputElement} */ (byId(id));

/** @param {string} path A path within the results folder. */
export const addressOf = (path) => `./${path.split("/").map(encodeURIComponent).join("/")}`;

/** @param {string | undefined} d */
export const icon = (d) =>
  svg("svg", { class: "icon", viewBox: "0 0 100 100", "aria-hidden": true }, svg("path", { d }));

/**
 * Whether a key press is meant for the page, and not for a field, a dialog or the browser.
 * @param {KeyboardEvent} event
 */
export function isShortcut(event) {
  const typing = "input:not([type=checkbox]), select, textarea, dialog";
  const inField = event.target instanceof Element && event.target.closest(typing);
  return !(inField || event.altKey || event.ctrlKey || event.metaKey || event.defaultPrevented);
}
