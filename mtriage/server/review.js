"use strict";

const sheet = byId("sheet");
const undoable = [];
let labels, shown, chosen = 0, zoomed = false, suggested = [];
let pending = Promise.resolve();

// Actions run one after another, so that quick keys never act on a stale overlay.
function act(action) {
  pending = pending.then(action).catch(async (error) => {
    if (error.status === 409) await load(shown.result.id);
    byId("status").value = `Not saved: ${error.message}`;
  });
}

const overlayAt = (id) => `/api/overlay?id=${encodeURIComponent(id)}`;
const current = () => shown.result.detections[chosen];
const bare = ({ label, box, heading, dashed, letter }) => ({ label, box, heading, dashed, letter, score: 1 });

function chooseMostDoubtful() {
  const scores = shown.result.detections.map((found) => (found.corrected ? 2 : found.score));
  chosen = Math.max(0, scores.indexOf(Math.min(...scores)));
}

async function load(id) {
  shown = await ask(overlayAt(id));
  byId("queue").value = id;
  byId("status").value = "";
  chooseMostDoubtful();
  render();
}

async function save(correction, undoing = false) {
  const { result, revision, correction: before } = shown;
  shown = await ask(overlayAt(result.id), { method: "PUT", body: JSON.stringify({ revision, correction }) });
  if (!undoing) undoable.push([result.id, before]);
  byId("status").value = "Saved";
  chooseMostDoubtful();
  render();
}

// Puts `replacement`, or nothing, in the place of a detection. Kept ones come first in the result.
async function change(index, replacement, stay = false) {
  const { kept, rejected, complete } = structuredClone(shown.correction);
  const old = shown.result.detections[index];
  if (old) rejected.push(bare(old));
  if (old?.corrected) kept.splice(index, 1);
  if (replacement) kept.push(bare(replacement));
  await save({ kept, rejected, complete });
  if (stay) choose(kept.length - 1);
}

function choose(index) {
  const count = shown.result.detections.length;
  chosen = count && (index + count) % count;
  render();
}

function pickLabel() {
  const [picker, typed] = [byId("picker"), byId("typed")];
  typed.oninput = () => {
    const text = words(typed.value.toLowerCase()).trim();
    const all = [...labels.keys()].filter((label) => words(label).toLowerCase().includes(text));
    all.sort((a, b) => words(b).startsWith(text) - words(a).startsWith(text));
    byId("labels").replaceChildren(...all.map((label) => html("button", { value: label }, drawing(labels.get(label)), words(label))));
  };
  typed.value = picker.returnValue = "";
  typed.oninput();
  picker.showModal();
  return new Promise((resolve) => (picker.onclose = () => resolve(labels.has(picker.returnValue) && picker.returnValue)));
}

const relabel = (label) => label && current() && change(chosen, { label, box: current().box, dashed: current().dashed });

function step(by) {
  const option = byId("queue").options[byId("queue").selectedIndex + by];
  return option && load(option.value);
}

const actions = {
  n: () => step(1),
  p: () => step(-1),
  arrowdown: () => choose(chosen + 1),
  arrowup: () => choose(chosen - 1),
  a: () => current() && change(chosen, current()),
  x: () => current() && change(chosen, null),
  l: async () => current() && relabel(await pickLabel()),
  z: () => ((zoomed = !zoomed), render()),
  c: () => save({ ...shown.correction, kept: shown.result.detections.map(bare), complete: !shown.correction.complete }),
  async u() {
    if (!undoable.length) return;
    const [id, correction] = undoable.at(-1);
    await load(id);
    await save(correction, true);
    undoable.pop();
  },
  ...Object.fromEntries([1, 2, 3, 4].map((number) => [number, () => relabel(suggested[number - 1])])),
};

function render() {
  const { id, width, height, preview, detections } = shown.result;
  const [left, top, right, bottom] = current()?.box ?? [];
  const side = 2.5 * Math.max(right - left, (bottom - top) * (width / height));
  const view = zoomed && current() ? [(left + right - side) / 2, (top + bottom - (side * height) / width) / 2, side, (side * height) / width] : [0, 0, width, height];
  fill(sheet, { viewBox: view.join(" "), "font-size": view[2] / 55 }, []);
  sheet.replaceChildren(svg("image", { href: `/${address(preview)}`, width, height, preserveAspectRatio: "none" }));
  byId("name").textContent = id;
  byId("complete").setAttribute("aria-pressed", shown.correction.complete);
  byId("queue").selectedOptions[0].textContent = `${shown.correction.complete ? "✓ " : ""}${id}`;
  byId("tasks").replaceChildren(...sentencesOf(shown.result).map(({ text, detection, number }) => {
    if (!number) return html("p", {}, text);
    const found = detections[detection];
    const [row, box] = [taskRow(found, text, number, labels.get(found.label)), taskBox(found, number)];
    for (const node of [row, box]) node.classList.toggle("lit", detection === chosen);
    box.dataset.index = detection;
    row.onclick = () => act(() => choose(detection));
    sheet.append(box);
    return row;
  }));
  if (current()) {
    const corners = [[0, 1], [2, 1], [2, 3], [0, 3]].map(([x, y]) =>
      svg("circle", { class: "handle", cx: current().box[x], cy: current().box[y], r: view[2] / 150, "data-edges": [x, y] }));
    sheet.append(...corners);
  }
  const others = [current()?.alternative, ...Object.keys(current()?.evidence?.classifier ?? {})];
  suggested = [...new Set(others)].filter((label) => labels.has(label) && label !== current().label).slice(0, 4);
  byId("suggestions").replaceChildren(...suggested.map((label, at) =>
    html("button", { "data-key": at + 1 }, `It is ${words(label)} `, html("kbd", {}, at + 1))));
}

function pointAt(event) {
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(sheet.getScreenCTM().inverse());
  return [x, y];
}

sheet.onpointerdown = (down) => {
  const start = pointAt(down);
  const [left, top, right, bottom] = current()?.box ?? [];
  const inside = start[0] > left && start[0] < right && start[1] > top && start[1] < bottom && !down.shiftKey;
  const edges = down.target.dataset.edges?.split(",").map(Number) ?? (inside ? [0, 1, 2, 3] : null);
  const from = edges ? current().box : [...start, ...start];
  const ghost = svg("rect", { class: "ghost" });
  let box;
  sheet.append(ghost);
  sheet.setPointerCapture(down.pointerId);
  sheet.onpointermove = (move) => {
    if (!box && Math.hypot(move.clientX - down.clientX, move.clientY - down.clientY) < 5) return;
    const at = pointAt(move);
    const [x0, y0, x1, y1] = from.map((edge, i) => edge + ((edges ?? [2, 3]).includes(i) ? at[i % 2] - start[i % 2] : 0));
    box = [Math.min(x0, x1), Math.min(y0, y1), Math.max(x0, x1), Math.max(y0, y1)];
    fill(ghost, { x: box[0], y: box[1], width: box[2] - box[0], height: box[3] - box[1] }, []);
  };
  sheet.onpointerup = () => {
    sheet.onpointermove = sheet.onpointerup = null;
    act(async () => {
      const label = box && !edges && (await pickLabel());
      ghost.remove();
      if (box && edges) await change(chosen, { ...current(), box }, true);
      else if (label) await change(-1, { label, box }, true);
      else if (!box) choose(Number(down.target.closest(".box")?.dataset.index ?? chosen));
    });
  };
};

onkeydown = (event) => {
  const key = event.ctrlKey || event.metaKey ? { z: "u" }[event.key] : { Delete: "x" }[event.key] ?? event.key.toLowerCase();
  if (!shown || !Object.hasOwn(actions, key) || event.altKey || byId("picker").open || event.target.matches("select")) return;
  event.preventDefault();
  act(actions[key]);
};
onclick = (event) => {
  const key = event.target.closest("[data-key]")?.dataset.key;
  if (key && shown) act(actions[key]);
};
byId("queue").onchange = ({ target }) => {
  act(() => load(target.value));
  target.blur();
};

act(async () => {
  const overview = await ask("/api/overlays");
  labels = new Map(Object.entries(overview.labels));
  for (const { id, complete } of overview.overlays) byId("queue").append(html("option", { value: id }, `${complete ? "✓ " : ""}${id}`));
  if (overview.overlays.length) await load(overview.overlays[0].id);
  else byId("name").textContent = "There is nothing to review yet.";
});
