// Turns the mouse, the wheel, fingers and keys on a viewer into taps, drags and moves of its camera.

import { isShortcut, set } from "report/dom.js";
import { distance } from "report/geometry.js";

/** In screen pixels. A press that moves less than this is a tap. */
const SLOP = 5;
/** @type {Record<string, Point>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** @param {MouseEvent} event @returns {Point} */
const onScreen = (event) => [event.clientX, event.clientY];

/** @param {import("report/viewer.js").Viewer} viewer */
export function followPointers(viewer) {
  const { camera, sheet } = viewer;
  /** @type {Map<number, Point>} */ const pointers = new Map();
  /** The first press, until it has moved or a second finger has come. @type {PointerEvent | null} */
  let press = null;
  /** @type {Drag | null} */ let drag = null;

  /** @param {PointerEvent} event */
  function release(event) {
    if (!pointers.delete(event.pointerId)) return;
    const at = viewer.pointAt(onScreen(event));
    if (event.type === "pointercancel") drag?.cancel();
    else if (drag) drag.end(at);
    else if (press?.button === 0) viewer.tap(at, event.pointerType === "touch");
    press = drag = null;
  }

  /** @param {PointerEvent} event */
  function move(event) {
    const [last, now] = [pointers.get(event.pointerId), onScreen(event)];
    if (!last) return viewer.hover(viewer.pointAt(now));
    if (press && distance(last, now) < SLOP) return;
    if (press?.button === 0) drag = viewer.ondrag(viewer.pointAt(last), press);
    press = null;
    pointers.set(event.pointerId, now);
    const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
    if (drag) drag.move(viewer.pointAt(now));
    else if (!other) camera.pan(last[0] - now[0], last[1] - now[1]);
    else {
      camera.pan((last[0] - now[0]) / 2, (last[1] - now[1]) / 2);
      const between = viewer.pointAt([(now[0] + other[0]) / 2, (now[1] + other[1]) / 2]);
      camera.zoom(Math.max(distance(now, other), 1) / Math.max(distance(last, other), 1), between);
    }
  }

  set(sheet, {
    onpointerdown(/** @type {PointerEvent} */ event) {
      sheet.setPointerCapture(event.pointerId);
      pointers.set(event.pointerId, onScreen(event));
      drag?.cancel();
      [press, drag] = [pointers.size === 1 ? event : null, null];
    },
    onpointermove: move,
    onpointerup: release,
    onpointercancel: release,
    onpointerleave: () => viewer.hover(null),
    oncontextmenu: (event) => event.preventDefault(),
    ondblclick: (event) => viewer.ontap || camera.zoom(2, viewer.pointAt(onScreen(event))),
    onwheel(/** @type {WheelEvent} */ event) {
      event.preventDefault();
      // A touchpad's pinch comes as small turns with Ctrl, and Firefox counts a wheel's turns in lines.
      const speed = event.deltaMode ? 0.06 : event.ctrlKey && Math.abs(event.deltaY) < 50 ? 0.01 : 0.002;
      camera.zoom(Math.exp(-event.deltaY * speed), viewer.pointAt(onScreen(event)));
    },
  });
}

/**
 * Up and down are left for choosing marks, except with Shift or while a tool is aimed.
 * @param {import("report/viewer.js").Viewer} viewer
 */
export function followKeys(viewer) {
  const { camera, root } = viewer;
  addEventListener("keydown", (event) => {
    if (!isShortcut(event) || !root.offsetParent) return;
    const [arrow, aiming] = [ARROWS[event.key], event.target === root && viewer.ontap];
    const step = aiming ? (event.shiftKey ? 60 : 8) : 60;
    if (arrow && (arrow[0] || event.shiftKey || aiming)) camera.pan(arrow[0] * step, arrow[1] * step);
    else if (event.key === "+" || event.key === "=") camera.zoom(1.5);
    else if (event.key === "-") camera.zoom(1 / 1.5);
    else if (event.key === "0") viewer.fit();
    else if (event.key === " " && event.target === root) viewer.tap(camera.centre, true);
    else return;
    if (arrow) viewer.hover(camera.centre);
    root.classList.add("keyed");
    event.preventDefault();
  });
  root.addEventListener("pointerdown", () => root.classList.remove("keyed"));
}
