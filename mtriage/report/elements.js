"use strict";

// What the report and the server's pages share.
// Strings become text nodes here, and nowhere is markup parsed, so users' text stays text.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const byId = (id) => document.getElementById(id);
const words = (label) => label.replaceAll("_", " ");
const address = (path) => path.split("/").map(encodeURIComponent).join("/");
const drawing = (d = "") => svg("svg", { class: "drawing", viewBox: "0 0 100 100", "aria-hidden": true }, svg("path", { d }));
const standing = (found) => (found.corrected ? " corrected" : found.uncertain ? " doubt" : "");

const marksOf = ({ detections, marks = [] }) => [...detections, ...marks];
const kindOf = (mark) => mark.kind ?? "detection";
const iconOf = (kinds, mark) => kinds[kindOf(mark)]?.labels[mark.label]?.icon;

// The names and values of the attributes that a mark has, other than its links.
const attributesOf = (kinds, mark) => Object.entries(kinds[kindOf(mark)]?.attributes ?? {})
  .filter(([name, { type }]) => !type.startsWith("link") && (mark[name] ?? null) !== null).map(([name]) => [name, mark[name]]);

// The summary, with a sentence for each mark that it leaves out. One that is about a mark has it as `found`, and a number.
function sentencesOf(result, kinds) {
  const { summary = [] } = result;
  const marks = new Map(marksOf(result).map((mark) => [mark.id, mark]));
  const said = new Set(summary.map((sentence) => sentence.marks?.[0]));
  const unsaid = [...marks.values()].filter(({ id }) => !said.has(id)).map((mark) =>
    ({ text: [words(mark.label), ...attributesOf(kinds, mark).map(([name, value]) => `${words(name)} ${value}`)].join(", "), marks: [mark.id] }));
  let count = 0;
  return [...summary, ...unsaid].map(({ text, marks: [id] = [] }) => ({ text, found: marks.get(id), number: marks.has(id) && ++count }));
}

const taskRow = (found, text, number, shape) =>
  html("div", { class: `task${standing(found)}`, tabindex: 0, role: "button" }, html("b", {}, number), drawing(shape),
    html("span", {}, text), html("small", { title: "Score" }, found.corrected ? "corrected" : `${Math.round(found.score * 100)}%`));

function taskBox(found, number) {
  const [x, y, right, bottom] = found.box;
  return svg("g", { class: `box${standing(found)}` }, svg("title", {}, words(found.label)),
    svg("rect", { x, y, width: right - x, height: bottom - y }), svg("text", { x, y, dy: y > (bottom - y) / 4 ? "-.25em" : "1em" }, number));
}

async function ask(path, options) {
  const response = await fetch(path, options);
  const answer = await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status });
  return answer;
}
