// What is done on the sheet itself: choosing strokes, points and marks, and drawing and moving boxes.

import { byId, fill, html, svg } from "report/dom.js";
import {
  boundsOf,
  clamp,
  corners,
  distance,
  distanceToInk,
  encloses,
  holds,
  middle,
  outline,
  pathOf,
} from "report/geometry.js";

/** In screen pixels: how near a handle is grabbed, and the size up to which a box is grabbed anywhere. */
const GRIP = 9;
const SMALL = 110;

/** @param {string} name @param {Stroke[]} strokes */
const path = (name, strokes) => svg("path", { class: name, d: pathOf(strokes) });

/** @param {Stroke} stroke @param {(point: Point) => boolean} test */
function mostOf(stroke, test) {
  const middles = stroke.slice(1).map((end, at) => middle([...stroke[at], ...end]));
  return [...stroke, ...middles, ...middles].filter(test).length > (stroke.length + 2 * middles.length) * 0.6;
}

/** @param {Stroke[]} ink @param {Box} box */
export const inkWithin = (ink, box) => ink.filter((stroke) => stroke.every((point) => holds(box, point, 2)));

export class Tools {
  /** The tool in use. @type {{cancel(): void, done?(): void, drag?(from: Point): Drag} | null} */
  active = null;
  /** @type {Mark | undefined} */
  chosen;
  /** @type {(box: Box, of?: Mark) => void} */
  onbox = () => {};

  /** @param {import("report/viewer.js").Viewer} viewer */
  constructor(viewer) {
    this.viewer = viewer;
    viewer.ondrag = (from, press) => (this.active ? (this.active.drag?.(from) ?? null) : this.grab(from, press));
  }

  /** @param {Point} point @returns {Point} */
  onSheet([x, y]) {
    const [width, height] = this.viewer.camera.size;
    return [Math.round(clamp(x, 0, width)), Math.round(clamp(y, 0, height))];
  }

  /** Shows the chosen mark's box and direction. @param {Mark | undefined} mark */
  rest(mark) {
    this.chosen = mark;
    if (this.active) return;
    if (!mark) return void fill(this.viewer.overlay);
    const [[x, y], length] = [middle(mark.box), distance(corners(mark.box)[0], corners(mark.box)[2]) / 3];
    /** @param {number} turn @param {number} share @returns {Point} */
    const towards = (turn, share) => {
      const angle = (((mark.heading ?? 0) + turn) * Math.PI) / 180;
      return [x + share * length * Math.sin(angle), y - share * length * Math.cos(angle)];
    };
    const arrow =
      typeof mark.heading === "number" &&
      path("outline", [
        [[x, y], towards(0, 1)],
        [towards(-8, 0.8), towards(0, 1), towards(8, 0.8)],
      ]);
    fill(
      this.viewer.overlay,
      path("outline", [outline(mark.box)]),
      path(
        "handles",
        corners(mark.box).map((corner) => [corner]),
      ),
      arrow,
    );
  }

  /** @param {(at: Point) => Box} boxAt @param {(box: Box) => void} done @returns {Drag} */
  boxDrag(boxAt, done) {
    const cancel = () => this.rest(this.chosen);
    return {
      move: (at) => fill(this.viewer.overlay, path("", [outline(boxAt(at))])),
      end: (at) => {
        const box = boxAt(at);
        cancel();
        if (box[2] > box[0] && box[3] > box[1]) done(box);
      },
      cancel,
    };
  }

  /** @param {Point} from @returns {(at: Point) => Box} */
  spanning(from) {
    return (at) => boundsOf([this.onSheet(from), this.onSheet(at)]);
  }

  /** A finger pans, except on the chosen box's corners. @param {Point} from @param {PointerEvent} press */
  grab(from, press) {
    const [mark, { scale }, touch] = [
      press.shiftKey ? undefined : this.chosen,
      this.viewer.camera,
      press.pointerType === "touch",
    ];
    if (!this.viewer.result) return null;
    if (mark) {
      const [left, top, right, bottom] = mark.box;
      const corner = corners(mark.box).findIndex((point) => distance(point, from) * scale < GRIP * (touch ? 2 : 1));
      if (corner >= 0)
        return this.boxDrag(this.spanning(corners(mark.box)[(corner + 2) % 4]), (box) => this.onbox(box, mark));
      const small = Math.max(right - left, bottom - top) * scale < SMALL && holds(mark.box, from);
      if (!touch && (small || distanceToInk(from, [outline(mark.box)]) * scale < GRIP)) {
        const moved = (/** @type {Point} */ at) =>
          boundsOf(corners(mark.box).map(([x, y]) => this.onSheet([x + at[0] - from[0], y + at[1] - from[1]])));
        return this.boxDrag(moved, (box) => this.onbox(box, mark));
      }
    }
    return touch ? null : this.boxDrag(this.spanning(from), (box) => this.onbox(box));
  }

  /**
   * Gives the sheet to a tool until it finishes. Gives nothing if it is cancelled.
   * @template T
   * @param {string} prompt
   * @param {(finish: (value?: T) => void) => {tap(at: Point, reach: number): void, done?(): void, drag?(from: Point): Drag}} make
   * @returns {Promise<T | undefined>}
   */
  use(prompt, make) {
    this.active?.cancel();
    return new Promise((resolve) => {
      const finish = (/** @type {T | undefined} */ value) => {
        this.active = this.viewer.ontap = null;
        byId("prompt").hidden = true;
        this.viewer.sheet.classList.remove("picking");
        this.rest(this.chosen);
        resolve(value);
      };
      fill(this.viewer.overlay);
      const tool = make(finish);
      this.active = { ...tool, cancel: () => finish(undefined) };
      this.viewer.ontap = tool.tap;
      const button = (/** @type {string} */ text, /** @type {string} */ key, /** @type {() => void} */ onclick) =>
        html("button", { type: "button", onclick }, `${text} `, html("kbd", {}, key));
      const buttons = [tool.done && button("Done", "Enter", tool.done), button("Cancel", "Esc", this.active.cancel)];
      fill(byId("prompt"), html("span", { role: "status" }, prompt), ...buttons).hidden = false;
      this.viewer.root.focus();
    });
  }

  /** @param {string} prompt @returns {Promise<Point | undefined>} */
  point(prompt) {
    return this.use(prompt, (finish) => ({ tap: (at) => finish(this.onSheet(at)) }));
  }

  /** @param {string} prompt @param {(mark: Mark) => boolean} wanted @returns {Promise<Mark | undefined>} */
  mark(prompt, wanted) {
    return this.use(prompt, (finish) => ({
      tap: (at, reach) => {
        const mark = this.viewer.markAt(at, reach, wanted);
        if (mark) finish(mark);
      },
    }));
  }

  /** @returns {Promise<Box | undefined>} */
  box() {
    /** @type {Point | undefined} */ let first;
    return this.use("Drag a box, or click two of its corners.", (finish) => ({
      drag: (from) => this.boxDrag(this.spanning(from), finish),
      tap: (at) => {
        if (first) return this.boxDrag(this.spanning(first), finish).end(at);
        first = at;
        fill(this.viewer.overlay, path("handles", [[at]]));
      },
    }));
  }

  /** @param {Stroke[]} ink All the sheet's. @param {Stroke[]} given @returns {Promise<Stroke[] | undefined>} */
  strokes(ink, given) {
    const near = Math.max(...this.viewer.camera.size) / 700 + 1;
    const around = boundsOf(given.flat(), near);
    const isGiven = (/** @type {Point} */ point) => holds(around, point) && distanceToInk(point, given) < near;
    const picked = new Set(ink.filter((stroke) => mostOf(stroke, isGiven)));
    const loose = path("loose", ink);
    const draw = (/** @type {Stroke[]} */ ...lasso) =>
      fill(this.viewer.overlay, loose, path("picked", [...picked]), path("outline", lasso));
    return this.use("Click strokes to add or remove them, or draw a loop around them.", (finish) => {
      this.viewer.sheet.classList.add("picking");
      draw();
      return {
        done: () => finish(picked.size ? [...picked] : undefined),
        tap: (at, reach) => {
          const [nearest] = ink
            .map((stroke) => ({ stroke, gap: distanceToInk(at, [stroke]) }))
            .sort((a, b) => a.gap - b.gap);
          if (nearest?.gap <= reach && !picked.delete(nearest.stroke)) picked.add(nearest.stroke);
          draw();
        },
        drag: (from) => {
          const lasso = [from];
          return {
            move: (at) => lasso.push(at) && draw(lasso),
            cancel: () => draw(),
            // A loop around strokes that are all chosen takes them out.
            end: () => {
              const within = ink.filter((stroke) => mostOf(stroke, (point) => encloses(lasso, point)));
              const action = within.every((stroke) => picked.has(stroke)) ? "delete" : "add";
              for (const stroke of within) picked[action](stroke);
              draw();
            },
          };
        },
      };
    });
  }
}
