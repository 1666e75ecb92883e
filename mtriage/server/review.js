"use strict";

const sheet = byId("sheet");
const undoable = [];
let kinds, derived, labels, shown, chosen, zoomed = false, suggested = [];
let pending = Promise.resolve();

// Actions run one after another, so that quick keys never act on a stale overlay.
function act(action) {
  pending = pending.then(action).catch(async (error) => {
    if (error.status === 409) await load(shown.result.id);
    byId("status").value = `Not saved: ${error.message}`;
  });
}

const overlayAt = (id) => `/api/overlay?id=${encodeURIComponent(id)}`;
const marks = () => marksOf(shown.result);
const current = () => marks().find(({ id }) => id === chosen);

// What a person vouches for by accepting a mark. Attributes that later steps work out stay theirs to work out.
function vouched(mark) {
  const kept = shown.correction.kept.find(({ id }) => id === mark.id);
  return kept ?? Object.fromEntries(Object.entries(mark).filter(([name]) => !derived[kindOf(mark)]?.includes(name)));
}

function chooseMostDoubtful() {
  const score = (found) => (found.corrected ? 2 : found.score);
  chosen = marks().sort((a, b) => score(a) - score(b))[0]?.id;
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

// Keeps a mark with some changes, or rejects it if there are none. Without an old mark, it adds one.
async function change(old, changes, stay = false) {
  const id = old?.id ?? `n${shown.revision}`;
  const others = (list) => list.filter((mark) => mark.id !== id);
  const [kept, rejected] = [others(shown.correction.kept), others(shown.correction.rejected)];
  (changes ? kept : rejected).push({ ...(old && vouched(old)), ...changes, id, score: 1 });
  await save({ ...shown.correction, kept, rejected });
  if (stay) choose(id);
}

function choose(id) {
  chosen = id;
  render();
}

function chooseNext(by) {
  const all = marks();
  choose(all.at((all.indexOf(current()) + by) % all.length)?.id);
}

// Resolves to a kind and a label, or to nothing. A new mark may be of any kind.
function pickLabel(kind) {
  const [picker, typed] = [byId("picker"), byId("typed")];
  const choices = labels.filter((choice) => !kind || choice.kind === kind);
  typed.oninput = () => {
    const text = words(typed.value.toLowerCase()).trim();
    const all = choices.filter(({ label }) => words(label).toLowerCase().includes(text));
    all.sort((a, b) => words(b.label).startsWith(text) - words(a.label).startsWith(text));
    byId("labels").replaceChildren(...all.map((choice) =>
      html("button", { value: choices.indexOf(choice) }, drawing(iconOf(kinds, choice)), words(choice.label))));
  };
  typed.value = picker.returnValue = "";
  typed.oninput();
  picker.showModal();
  return new Promise((resolve) => (picker.onclose = () => resolve(choices[picker.returnValue])));
}

const relabel = (label) => label && current() && change(current(), { label, letter: null });

function toggleComplete() {
  const complete = !shown.correction.complete;
  return save({ ...shown.correction, kept: marks().map(vouched), complete, complete_for: complete ? Object.keys(kinds) : [] });
}

function step(by) {
  const option = byId("queue").options[byId("queue").selectedIndex + by];
  return option && load(option.value);
}

const actions = {
  n: () => step(1),
  p: () => step(-1),
  arrowdown: () => chooseNext(1),
  arrowup: () => chooseNext(-1),
  a: () => current() && change(current(), {}),
  x: () => current() && change(current(), null),
  l: async () => current() && relabel((await pickLabel(kindOf(current())))?.label),
  z: () => ((zoomed = !zoomed), render()),
  c: toggleComplete,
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
  const { id, width, height, preview } = shown.result;
  const [left, top, right, bottom] = current()?.box ?? [];
  const side = 2.5 * Math.max(right - left, (bottom - top) * (width / height));
  const view = zoomed && current() ? [(left + right - side) / 2, (top + bottom - (side * height) / width) / 2, side, (side * height) / width] : [0, 0, width, height];
  fill(sheet, { viewBox: view.join(" "), "font-size": view[2] / 55 }, []);
  sheet.replaceChildren(svg("image", { href: `/${address(preview)}`, width, height, preserveAspectRatio: "none" }));
  byId("name").textContent = id;
  byId("complete").setAttribute("aria-pressed", shown.correction.complete);
  byId("queue").selectedOptions[0].textContent = `${shown.correction.complete ? "✓ " : ""}${id}`;
  byId("tasks").replaceChildren(...sentencesOf(shown.result, kinds).map(({ text, found, number }) => {
    if (!number) return html("p", {}, text);
    const [row, box] = [taskRow(found, text, number, iconOf(kinds, found)), taskBox(found, number)];
    for (const node of [row, box]) node.classList.toggle("lit", found.id === chosen);
    box.dataset.id = found.id;
    row.onclick = () => act(() => choose(found.id));
    sheet.append(box);
    return row;
  }));
  if (current()) {
    const corners = [[0, 1], [2, 1], [2, 3], [0, 3]].map(([x, y]) =>
      svg("circle", { class: "handle", cx: current().box[x], cy: current().box[y], r: view[2] / 150, "data-edges": [x, y] }));
    sheet.append(...corners);
  }
  const others = [current()?.alternative, ...Object.keys(current()?.evidence?.classifier ?? {})];
  suggested = [...new Set(others)].filter((label) => labels.some((one) => one.label === label) && label !== current().label).slice(0, 4);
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
      const picked = box && !edges && (await pickLabel());
      ghost.remove();
      if (box && edges) await change(current(), { box, strokes: [] }, true);
      else if (picked) await change(null, { ...picked, box }, true);
      else if (!box) choose(down.target.closest(".box")?.dataset.id ?? chosen);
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
  ({ kinds, derived } = overview);
  labels = Object.entries(kinds).flatMap(([kind, declared]) =>
    Object.keys(kind === "detection" ? overview.labels : declared.labels).map((label) => ({ kind, label })));
  for (const { id, complete } of overview.overlays) byId("queue").append(html("option", { value: id }, `${complete ? "✓ " : ""}${id}`));
  if (overview.overlays.length) await load(overview.overlays[0].id);
  else byId("name").textContent = "There is nothing to review yet.";
});
