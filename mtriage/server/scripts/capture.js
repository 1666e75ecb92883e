// Starts the capture page. Keep always means the photo that is on the screen.

import { byId, fill, inputOf } from "report/dom.js";
import { Labels } from "report/labels.js";
import { Reading } from "report/reading.js";
import { reasonOf } from "report/wording.js";
import { ARCHIVE, ask, Failure, isRefusal, newKey } from "server/api.js";
import { showHeld, showKept } from "server/captures.js";
import { isLive, startLive, stopLive } from "server/live.js";
import { Photos } from "server/photos.js";

const labels = new Labels({});
const reading = new Reading(byId("stage"), byId("plan"), labels);
const photos = new Photos();
/** The photo on the screen. @type {(Held & {wanted?: boolean, id?: string, result?: Result}) | undefined} */
let current;
/** @type {Facts} */ let position = {};
let [watch, url] = [0, ""];

/** @param {string} text */
const say = (text) => void fill(byId("status"), text);

/** @param {Result | null} result @param {string} [picture] */
function display(result, picture) {
  byId("reading").hidden = !result;
  reading.open(result, undefined, picture);
}

/** @param {Blob} picture */
function begin(picture) {
  current = { key: newKey(), archive: ARCHIVE, picture, facts: {}, taken: Date.now() };
  inputOf("keep").disabled = false;
  return current;
}

/** @param {Blob} picture */
async function take(picture) {
  stopLive();
  if (current?.wanted) inputOf("title").value = "";
  const photo = begin(picture);
  display(null);
  say("Reading…");
  // It shows at once, unless it is of a kind that only the server can decode.
  URL.revokeObjectURL(url);
  const image = Object.assign(new Image(), { src: URL.createObjectURL(picture) });
  url = image.src;
  image.onload = () => {
    if (current === photo && !photo.result)
      display({ id: "", width: image.width, height: image.height, detections: [] }, url);
  };
  try {
    const result = await ask("read", { preview: true }, "POST", picture);
    if (current !== photo) return;
    photo.result = result;
    display(result, result.preview);
    if (!photo.wanted) say(result.reason ?? "");
  } catch (error) {
    if (current !== photo || photo.wanted) return;
    inputOf("keep").disabled = isRefusal(error);
    say(`Not read. ${reasonOf(error)}${isRefusal(error) ? "" : " Keep holds the photo until it can be sent."}`);
  }
}

/** @param {Blob} picture @param {() => boolean} stillLive */
async function readFrame(picture, stillLive) {
  try {
    const result = await ask("read", { live: true, preview: true }, "POST", picture);
    if (!stillLive()) return;
    begin(picture).result = result;
    display(result, result.preview);
    say("");
  } catch (error) {
    if (stillLive() && !(error instanceof Failure && error.status === 429)) say(reasonOf(error));
  }
}

/** A name or a location that comes after Keep is sent too. */
function keep() {
  if (!current?.wanted) return;
  const facts = { ...position, ...current.facts, name: inputOf("title").value.trim() || undefined };
  if (current.id && JSON.stringify(facts) === JSON.stringify(current.facts)) return;
  current.facts = facts;
  photos.hold(current);
}

/** @param {string} id */
function removed(id) {
  say("Removed.");
  if (current?.id !== id) return;
  current.id = current.wanted = undefined;
  inputOf("keep").disabled = false;
}

photos.onchange = () => {
  showHeld(photos);
  if (current && photos.items.includes(current)) {
    say(
      current.refusal
        ? `Not kept. ${current.refusal}`
        : photos.problem
          ? `Held, and not yet kept. ${photos.problem}`
          : "Keeping…",
    );
  }
};
/** @param {Held} photo @param {Result} result */
photos.onkept = (photo, result) => {
  showKept(say, removed).catch(reasonOf);
  if (!current || photo !== current) return;
  if (!current.result) display(result);
  Object.assign(current, { id: result.id, result });
  say(`Kept as ${result.id}${photo.facts.latitude === undefined ? "" : ", with its location"}.`);
};

byId("take").onclick = () => {
  stopLive();
  byId("photo").click();
};
byId("photo").onchange = () => {
  const [file] = inputOf("photo").files ?? [];
  if (file) take(file);
  inputOf("photo").value = "";
};
byId("live").onclick = () => {
  say("");
  if (isLive()) stopLive();
  else startLive(readFrame).catch((error) => say(`No camera: ${reasonOf(error)}.`));
};
byId("keep").onclick = () => {
  if (!current) return;
  stopLive();
  inputOf("keep").disabled = current.wanted = true;
  keep();
};
byId("title").onchange = keep;
byId("locate").onchange = () => {
  position = {};
  navigator.geolocation.clearWatch(watch);
  if (!inputOf("locate").checked) return;
  watch = navigator.geolocation.watchPosition(
    ({ coords: { latitude, longitude } }) => {
      position = { latitude, longitude };
      if (current?.facts.latitude === undefined) keep();
    },
    (error) => {
      inputOf("locate").checked = false;
      navigator.geolocation.clearWatch(watch);
      say(`No location: ${error.message}.`);
    },
  );
};

photos.resume();
Promise.all([ask("kinds").then((kinds) => labels.learn(kinds)), showKept(say, removed)]).catch((error) =>
  say(reasonOf(error)),
);
