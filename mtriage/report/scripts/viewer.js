// The one sheet viewer: the picture, its marks in layers, and its grid.

import { Camera } from "report/camera.js";
import { addressOf, fill, html, set, svg } from "report/dom.js";
import { drawMarks, extentOf, imageOf } from "report/drawing.js";
import { boundsOf, corners, holds, markAt, pathOf } from "report/geometry.js";
import { followKeys, followPointers } from "report/gestures.js";
import { gridLines, referenceOf } from "report/grid.js";
import { kindOf, marksOf } from "report/labels.js";
import { capital, plural } from "report/wording.js";

const GRID = "map grid";
/** In screen pixels: how near to its ink a mark is picked, with a mouse and with a finger. */
const REACH = { fine: 9, coarse: 20 };

export class Viewer {
  /** @type {Result | null} */
  result = null;
  /** @type {Set<string>} */
  hidden = new Set();
  /** The full picture, until the preview is too coarse for the view. @type {string | undefined} */
  scan;
  previewWidth = Infinity;
  /** @type {(mark: Mark | undefined) => void} */
  onpick = () => {};
  /** @type {(mark: Mark | undefined) => void} */
  onhover = () => {};
  /** While it is set, a tool takes the taps. @type {((at: Point, reach: number) => void) | null} */
  ontap = null;
  /** Gives null to let the drag pan. @type {(from: Point, press: PointerEvent) => Drag | null} */
  ondrag = () => null;

  pictures = svg("g", {});
  grid = svg("g", { class: "grid" });
  marks = svg("g", { class: "marks" });
  /** Tools draw here. */
  overlay = svg("g", { class: "tool" });
  sheet = svg("svg", { class: "sheet", "aria-hidden": true }, this.pictures, this.grid, this.marks, this.overlay);
  layers = html("div", { class: "layers", role: "group", "aria-label": "Layers" });
  notice = html("p", { class: "notice", role: "status" });
  reference = html("span", { class: "reference" });
  camera = new Camera(() => this.moved());

  /** @param {HTMLElement} parent @param {import("report/labels.js").Labels} labels */
  constructor(parent, labels) {
    this.labels = labels;
    const button = (/** @type {string} */ text, /** @type {string} */ title, /** @type {() => void} */ onclick) =>
      html("button", { type: "button", "aria-label": title, title, onclick }, text);
    const zoom = html(
      "div",
      { class: "zoom" },
      button("+", "Zoom in", () => this.camera.zoom(1.5)),
      button("−", "Zoom out", () => this.camera.zoom(1 / 1.5)),
      button("Fit", "Fit the plan, then the whole sheet", () => this.fit()),
    );
    const label = "The sheet. Plus and minus zoom, Shift with the arrows pans, and Space picks at the centre.";
    const attributes = { class: "viewer", tabindex: 0, role: "application", "aria-label": label };
    this.root = html("div", attributes, this.sheet, this.notice, this.reference, zoom);
    parent.append(this.root, this.layers);
    new ResizeObserver(() => this.measure()).observe(this.root);
    followPointers(this);
    followKeys(this);
  }

  measure() {
    if (this.root.clientWidth) this.camera.resize([this.root.clientWidth, this.root.clientHeight]);
  }

  /**
   * Shows another sheet, framed on its plan; or none.
   * @param {Result | null} result @param {string} [scan] @param {string} [picture] In place of its preview.
   */
  open(result, scan, picture = result?.preview && addressOf(result.preview)) {
    [this.scan, this.previewWidth] = [scan, Infinity];
    fill(this.notice);
    fill(this.reference);
    fill(this.pictures, result && picture && imageOf(result, picture));
    this.root.classList.remove("bare");
    this.show(result);
    if (!result) return;
    this.camera.size = [result.width ?? 1, result.height ?? 1];
    this.camera.framed = [extentOf(result), 0.92];
    this.measure();
    if (!picture) return void fill(this.notice, "This result has no picture.");
    const [probe, image] = [new Image(), this.pictures.firstChild];
    probe.onload = probe.onerror = () => {
      if (image !== this.pictures.firstChild) return;
      this.previewWidth = probe.naturalWidth;
      if (!probe.naturalWidth) {
        image?.remove();
        this.root.classList.add("bare");
        fill(this.notice, "The picture is missing. It belongs in the folder previews, beside report.html.");
      }
      this.moved();
    };
    probe.src = picture;
  }

  /** Draws the marks again, and keeps the view. @param {Result | null} result */
  show(result) {
    this.result = result;
    fill(this.marks, ...(result ? drawMarks(result, this.labels) : []));
    const kinds = new Set(result ? marksOf(result).map(kindOf) : []);
    const names = [...new Set([...this.labels.names, ...kinds])].filter((name) => kinds.has(name));
    const key = (/** @type {string} */ name, /** @type {string} */ text) =>
      html("span", { class: `key ${name}` }, text);
    fill(
      this.layers,
      ...names.map((name) => this.layerSwitch(name, plural(this.labels.noun(name)))),
      result?.placement?.matrix && this.layerSwitch(GRID, GRID),
      kinds.size > 0 && key("doubt", "In doubt"),
    );
    this.showLayers();
  }

  /** @param {string} name @param {string} title */
  layerSwitch(name, title) {
    const onclick = () => {
      if (!this.hidden.delete(name)) this.hidden.add(name);
      this.showLayers();
    };
    const button = html("button", { type: "button", class: "key", "data-key": name, onclick }, capital(title));
    button.style.setProperty("--colour", this.labels.colour(name) ?? "");
    return button;
  }

  showLayers() {
    for (const button of this.layers.querySelectorAll("button")) {
      set(button, { "aria-pressed": !this.hidden.has(button.dataset.key ?? "") });
    }
    for (const group of this.marks.children) {
      group.classList.toggle("off", this.hidden.has(group.getAttribute("data-kind") ?? ""));
    }
    this.moved();
  }

  moved() {
    const { view, scale, size } = this.camera;
    set(this.sheet, { viewBox: `${view[0]} ${view[1]} ${view[2] - view[0]} ${view[3] - view[1]}` });
    this.sheet.style.setProperty("--pixel", `${1 / scale}px`);
    this.sheet.style.setProperty("--pen", `${Math.min(Math.max(size[0], size[1]) / 700, 5 / scale)}px`);
    this.drawGrid();
    if (this.previewWidth < Math.min(size[0], size[0] * scale * devicePixelRatio)) this.sharpen();
  }

  /** Lays the full picture over the preview, unless its file has since become another picture. */
  sharpen() {
    const [{ scan, result }, probe, preview] = [this, new Image(), this.pictures.firstChild];
    if (!scan || !result) return;
    this.scan = undefined;
    probe.onload = () => {
      const fits = Math.abs(probe.width / probe.height - this.camera.size[0] / this.camera.size[1]) < 0.01;
      if (!fits || this.result?.id !== result.id || this.pictures.firstChild !== preview) return;
      this.pictures.append(set(imageOf(result, scan), { class: "scan" }));
      this.root.classList.remove("bare");
      if (!preview) fill(this.notice);
    };
    probe.src = scan;
  }

  drawGrid() {
    const { view, size, scale } = this.camera;
    const matrix = !this.hidden.has(GRID) && this.result?.placement?.matrix;
    /** @type {Box} */
    const seen = [Math.max(view[0], 0), Math.max(view[1], 0), Math.min(view[2], size[0]), Math.min(view[3], size[1])];
    const lines = matrix ? gridLines(matrix, seen, 14 / scale) : [];
    fill(
      this.grid,
      lines.length > 0 && svg("path", { d: pathOf(lines.map((line) => line.ends)) }),
      ...lines.map(({ x, y, number }) => svg("text", { x, y, dy: ".35em" }, number)),
    );
  }

  /** @param {Point} client @returns {Point} */
  pointAt([x, y]) {
    const [{ left, top }, { view, scale }] = [this.sheet.getBoundingClientRect(), this.camera];
    return [view[0] + (x - left) / scale, view[1] + (y - top) / scale];
  }

  /** Among the layers that are shown. @param {Point} at @param {number} reach */
  markAt(at, reach, wanted = (/** @type {Mark} */ _) => true) {
    const shown = this.result ? marksOf(this.result).filter((mark) => !this.hidden.has(kindOf(mark))) : [];
    return markAt(shown.filter(wanted), at, reach);
  }

  /** @param {Point} at @param {boolean} coarse */
  tap(at, coarse) {
    const reach = (coarse ? REACH.coarse : REACH.fine) / this.camera.scale;
    this.showReference(at);
    if (this.ontap) this.ontap(at, reach);
    else this.onpick(this.markAt(at, reach));
  }

  /** @param {Point | null} at */
  hover(at) {
    const mark = at ? this.markAt(at, REACH.fine / this.camera.scale) : undefined;
    this.sheet.classList.toggle("pointing", Boolean(mark));
    this.onhover(mark);
    if (at) this.showReference(at);
  }

  /** @param {Point} at */
  showReference(at) {
    const { matrix, square } = this.result?.placement ?? {};
    fill(this.reference, matrix && holds([0, 0, ...this.camera.size], at) && referenceOf(matrix, at, square));
  }

  /** Gives a class to these marks, and takes it from the rest. @param {string} name @param {string[]} ids */
  flag(name, ids) {
    for (const group of this.marks.children) {
      group.classList.toggle(name, ids.includes(group.getAttribute("data-id") ?? ""));
    }
  }

  /** @param {string[]} ids */
  boundsOf(ids) {
    const marks = this.result ? marksOf(this.result).filter((mark) => ids.includes(mark.id)) : [];
    return marks.length ? boundsOf(marks.flatMap((mark) => corners(mark.box))) : null;
  }

  /** @param {string[]} ids */
  zoomTo(ids) {
    const box = this.boundsOf(ids);
    if (box) this.camera.frame(box, 0.55);
  }

  /** Frames the plan; or the whole sheet, if the plan is framed already. */
  fit() {
    if (!this.result) return;
    const plan = extentOf(this.result);
    this.camera.frame(String(this.camera.framed?.[0]) === String(plan) ? [0, 0, ...this.camera.size] : plan);
  }
}
