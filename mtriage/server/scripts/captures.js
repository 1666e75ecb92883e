// The capture page's two lists: photos that wait to be sent, and captures that are in the archive.

import { byId, fill, html } from "report/dom.js";
import { reasonOf } from "report/wording.js";
import { ask } from "server/api.js";

/** @param {import("server/photos.js").Photos} photos */
export function showHeld(photos) {
  const rows = photos.items.map((photo) => {
    const name = photo.facts.name || `The photo of ${new Date(photo.taken).toLocaleTimeString()}`;
    const waiting = photos.problem
      ? `${photos.problem} It is held in this browser, and will be sent again.`
      : "Sending…";
    const discard = () => photos.drop(photo).then(() => photos.onchange());
    return html(
      "p",
      { class: "capture" },
      html("span", {}, `${name}: ${photo.refusal ? `not kept. ${photo.refusal}` : waiting}`),
      (photo.refusal || photos.problem) &&
        html("button", { type: "button", "data-key": photo.key, onclick: discard }, "Discard"),
    );
  });
  fill(byId("held"), rows.length > 0 && html("h2", {}, "Not yet in the archive"), ...rows);
}

/** @param {(text: string) => void} say @param {(id: string) => void} onremoved */
export async function showKept(say, onremoved) {
  /** @type {{captures: {id: string, provenance: {title?: string, latitude?: number}}[]}} */
  const { captures } = await ask("captures");
  const rows = captures.toReversed().map(({ id, provenance }) => {
    const name = html("input", {
      value: provenance.title,
      "aria-label": `Name of ${id}`,
      placeholder: "Name",
      maxlength: 100,
      "data-key": id,
    });
    name.onchange = () =>
      ask("capture", { id, name: name.value }, "PATCH").then(
        () => say("Renamed."),
        (error) => say(`Not renamed. ${reasonOf(error)}`),
      );
    const remove = html("button", { type: "button" }, "Remove");
    remove.onblur = () => fill(remove, "Remove");
    remove.onclick = async (event) => {
      if (remove.textContent === "Remove" || event.detail > 1) return void fill(remove, "Remove for good?");
      try {
        await ask("capture", { id }, "DELETE");
        onremoved(id);
        await showKept(say, onremoved);
      } catch (error) {
        say(`Not removed. ${reasonOf(error)}`);
      }
    };
    const link = html("a", { href: `/#${new URLSearchParams({ id })}` }, id);
    return html(
      "p",
      { class: "capture" },
      html("span", {}, link, provenance.latitude !== undefined && " · with location"),
      name,
      remove,
    );
  });
  fill(byId("kept"), rows.length > 0 && html("h2", {}, "In the archive"), ...rows);
}
