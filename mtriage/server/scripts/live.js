// The live camera.

import { byId, inputOf, set } from "report/dom.js";

const camera = /** @type {HTMLVideoElement} */ (byId("camera"));

function frame() {
  const canvas = new OffscreenCanvas(camera.videoWidth, camera.videoHeight);
  canvas.getContext("2d")?.drawImage(camera, 0, 0);
  return canvas.convertToBlob({ type: "image/jpeg", quality: 0.9 });
}

/** @param {MediaStream | null} stream */
function show(stream) {
  camera.srcObject = stream;
  camera.hidden = !stream;
  set(byId("live"), { "aria-pressed": Boolean(stream) });
}

export const isLive = () => Boolean(camera.srcObject);

export function stopLive() {
  if (camera.srcObject instanceof MediaStream) for (const track of camera.srcObject.getTracks()) track.stop();
  show(null);
}

/**
 * A frame that falls due while another is being read is dropped, so what is shown is never old.
 * @param {(picture: Blob, stillLive: () => boolean) => Promise<void>} read
 */
export async function startLive(read) {
  if (!navigator.mediaDevices)
    throw new Error("browsers give one only over TLS. Start the server with --tls, or take a photo");
  const stream = await navigator.mediaDevices.getUserMedia({
    video: { facingMode: "environment", width: { ideal: 1920 } },
  });
  const stillLive = () => camera.srcObject === stream;
  let [count, busy] = [0, false];
  async function follow() {
    if (!stillLive()) return;
    camera.requestVideoFrameCallback(follow);
    if (count++ % Math.max(1, Math.round(Number(inputOf("every").value))) || busy) return;
    busy = true;
    await read(await frame(), stillLive);
    busy = false;
  }
  stopLive();
  show(stream);
  camera.requestVideoFrameCallback(follow);
  await camera.play();
}
