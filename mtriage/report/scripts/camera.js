// Which part of a sheet is in view.

import { clamp, middle } from "report/geometry.js";

/** Screen pixels to one of the picture's. */
const CLOSEST = 8;

export class Camera {
  /** @type {Point} */
  centre = [0, 0];
  /** @type {Point} */
  size = [1, 1];
  /** @type {Point} */
  screen = [1, 1];
  scale = 1;
  /** What was last framed. It is framed again if the screen changes size. @type {[Box, number] | null} */
  framed = null;

  /** @param {() => void} moved */
  constructor(moved) {
    this.moved = moved;
  }

  /** @returns {Box} */
  get view() {
    const [[x, y], [width, height]] = [this.centre, this.screen.map((side) => side / this.scale / 2)];
    return [x - width, y - height, x + width, y + height];
  }

  /** @param {number} scale */
  limited(scale) {
    const whole = Math.min(this.screen[0] / this.size[0], this.screen[1] / this.size[1]);
    return clamp(scale, whole * 0.9, Math.max(CLOSEST, whole));
  }

  /** @param {Point} centre */
  look([x, y], scale = this.scale) {
    this.framed = null;
    this.scale = this.limited(scale);
    this.centre = [clamp(x, 0, this.size[0]), clamp(y, 0, this.size[1])];
    this.moved();
  }

  /** Shows a box in the given share of the view. @param {Box} box */
  frame(box, share = 0.92) {
    const [width, height] = [box[2] - box[0], box[3] - box[1]].map((side) => Math.max(side, 1));
    const closest = 12 * Math.min(this.screen[0] / this.size[0], this.screen[1] / this.size[1]);
    this.look(middle(box), Math.min(share * Math.min(this.screen[0] / width, this.screen[1] / height), closest));
    this.framed = [box, share];
  }

  /** @param {Point} screen */
  resize(screen) {
    this.screen = screen;
    if (this.framed) this.frame(...this.framed);
    else this.look(this.centre);
  }

  /** The point `about` stays where it is. @param {number} factor */
  zoom(factor, about = this.centre) {
    const scale = this.limited(this.scale * factor);
    const [x, y] = about.map((value, axis) => value + ((this.centre[axis] - value) * this.scale) / scale);
    this.look([x, y], scale);
  }

  /** In screen pixels. @param {number} right @param {number} down */
  pan(right, down) {
    this.look([this.centre[0] + right / this.scale, this.centre[1] + down / this.scale]);
  }
}
