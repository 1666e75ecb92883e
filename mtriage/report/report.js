"use strict";

const PAGE = 24;
const MOST_LISTED = 2000;
const entries = JSON.parse(byId("entries").textContent);
const drawings = new Map(Object.entries(JSON.parse(byId("drawings").textContent)));
const kinds = JSON.parse(byId("kinds").textContent);
const icon = (mark) => drawings.get(mark.label) ?? iconOf(kinds, mark);
const overlays = entries.filter((entry) => entry.status === "ok");
const filters = byId("filters");
const tasks = new Set();
let matching = [];

function picture(entry) {
  const { width, height } = entry;
  const sheet = svg("svg", { class: "sheet", role: "img", "aria-label": `${entry.id} with its boxes` },
    svg("image", { href: address(entry.preview), width, height, preserveAspectRatio: "none" }));
  sheet.style.aspectRatio = `${width} / ${height}`;
  let view;
  function look(x, y, zoom) {
    zoom = Math.min(Math.max(zoom, 1), 12);
    const [w, h] = [width / zoom, height / zoom];
    view = { x: Math.min(Math.max(x, w / 2), width - w / 2), y: Math.min(Math.max(y, h / 2), height - h / 2), zoom };
    sheet.setAttribute("viewBox", `${view.x - w / 2} ${view.y - h / 2} ${w} ${h}`);
    sheet.setAttribute("font-size", Math.max(w, h) / 55);
    sheet.classList.toggle("zoomed", zoom > 1);
  }
  function frame([left, top, right, bottom]) {
    const zoom = Math.min(width / (right - left), height / (bottom - top), 10) / 2;
    look((left + right) / 2, (top + bottom) / 2, zoom);
  }
  sheet.onpointermove = (event) => {
    const scale = sheet.getScreenCTM().a;
    if (event.buttons) look(view.x - event.movementX / scale, view.y - event.movementY / scale, view.zoom);
  };
  sheet.ondblclick = (event) => {
    const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(sheet.getScreenCTM().inverse());
    look(at.x, at.y, view.zoom * 2);
  };
  const buttons = [["+", "Zoom in", 1.6], ["−", "Zoom out", 1 / 1.6], ["Fit", "Show the whole sheet", 0]].map(([text, label, factor]) =>
    Object.assign(html("button", { "aria-label": label }, text), { onclick: () => look(view.x, view.y, view.zoom * factor) }));
  look(0, 0, 1);
  return { sheet, frame, figure: html("figure", {}, sheet, html("div", { class: "zoom" }, ...buttons)) };
}

// A sentence about a detection, and its box: each lights up the other.
function task(found, text, number, view) {
  const row = taskRow(found, text, number, icon(found));
  if (!view) return row;
  const box = taskBox(found, number);
  view.sheet.append(box);
  const light = (on) => () => [row, box].forEach((node) => node.classList.toggle("lit", on));
  row.onpointerenter = box.onpointerenter = row.onfocus = light(true);
  row.onpointerleave = box.onpointerleave = row.onblur = light(false);
  box.onclick = () => row.focus();
  row.onclick = () => view.frame(found.box);
  row.onkeydown = (event) => event.key === "Enter" && row.click();
  return row;
}

function values(entry) {
  const rows = [["provenance", entry.provenance ?? {}], ...Object.entries(entry.data ?? {})].flatMap(([step, data]) =>
    Object.entries(data).flatMap(([key, value]) => [
      html("dt", {}, data === entry.provenance ? key : `${step}: ${key}`),
      html("dd", {}, typeof value === "string" ? value : JSON.stringify(value)),
    ]));
  const links = (entry.files ?? []).map((path) => html("dd", {}, html("a", { href: `./${address(path)}` }, path.split("/").pop())));
  return html("dl", {}, ...rows, ...links);
}

function card(entry) {
  const view = entry.preview && picture(entry);
  const lines = sentencesOf(entry, kinds).map(({ text, found, number }) => (found ? task(found, text, number, view) : html("p", {}, text)));
  if (entry.note) lines.push(html("p", {}, `Note: ${entry.note}`));
  const text = html("div", { class: "words" }, html("h2", {}, entry.id), html("time", {}, entry.day + (entry.complete ? " · reviewed, complete" : entry.corrected ? " · corrected" : "")), ...lines, values(entry));
  return view ? html("article", {}, view.figure, text) : html("article", { class: "bare" }, text);
}

function showMore(count = PAGE) {
  const list = byId("overlays");
  for (const entry of matching.slice(list.childElementCount, list.childElementCount + count)) list.append(card(entry));
  byId("more").hidden = list.childElementCount === matching.length;
}

function filter() {
  const wanted = Object.fromEntries(new FormData(filters));
  const terms = wanted.words.toLowerCase().split(/\s+/);
  matching = overlays.filter(({ id, source, day, detections, marks, note, provenance = {}, data = {} }) =>
    terms.every((term) => [id, note, ...Object.values(provenance), ...Object.values(data).map(({ text }) => text),
      ...marks.flatMap((mark) => [words(mark.label), ...attributesOf(kinds, mark).map(([, value]) => value)])].join(" ").toLowerCase().includes(term)) &&
    source.startsWith(wanted.folder) &&
    day >= wanted.from && (!wanted.to || day <= wanted.to) &&
    (!wanted.doubt || detections.some((found) => found.uncertain) === (wanted.doubt === "some")) &&
    [...tasks].every((label) => detections.some((found) => found.label === label)));
  for (const button of byId("chart").children) button.setAttribute("aria-pressed", tasks.has(button.value));
  byId("count").value = `${matching.length.toLocaleString("en")} of ${overlays.length.toLocaleString("en")}`;
  byId("overlays").replaceChildren();
  showMore();
}

function chart() {
  const counts = new Map();
  for (const { label, uncertain } of overlays.flatMap((entry) => entry.detections)) {
    if (!counts.has(label)) counts.set(label, [0, 0]);
    counts.get(label)[Number(uncertain)]++;
  }
  const rows = [...counts].map(([label, parts]) => ({ label, parts, total: parts[0] + parts[1] })).sort((a, b) => b.total - a.total);
  for (const { label, parts, total } of rows) {
    const bars = parts.map((part) => html("i", { style: `width: ${(100 * part) / rows[0].total}%` }));
    const button = html("button", { value: label, title: `${parts[0]} sure, ${parts[1]} doubtful` }, drawing(icon({ label })),
      html("span", {}, words(label)), html("span", { class: "bar" }, ...bars), html("span", { class: "number" }, total));
    button.onclick = () => {
      if (!tasks.delete(label)) tasks.add(label);
      filter();
    };
    byId("chart").append(button);
  }
}

function listUnread(status) {
  const unread = entries.filter((entry) => entry.status === status);
  const [summary, list] = byId(status).children;
  byId(status).hidden = !unread.length;
  summary.append(`${unread.length} ${status}`);
  for (const { id, reason } of unread.slice(0, MOST_LISTED)) list.append(html("dt", {}, id), html("dd", {}, reason));
  if (unread.length > MOST_LISTED) list.append(html("dt", {}, "The rest are in results.jsonl."));
}

const folders = new Set();
for (const { source } of overlays) {
  for (const slash of source.matchAll(/\//g)) folders.add(source.slice(0, slash.index + 1));
}
for (const folder of [...folders].sort()) filters.elements.folder.append(html("option", { value: folder }, folder));
filters.oninput = filter;
filters.onsubmit = (event) => event.preventDefault();
filters.onreset = () => {
  tasks.clear();
  setTimeout(filter);
};
byId("more").onclick = () => showMore();
new IntersectionObserver(([more]) => more.isIntersecting && showMore(), { rootMargin: "1500px" }).observe(byId("more"));
addEventListener("beforeprint", () => showMore(Infinity));
listUnread("failed");
listUnread("skipped");
chart();
filter();
