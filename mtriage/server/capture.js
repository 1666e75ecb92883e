"use strict";

const camera = byId("camera");
const report = (text) => (byId("status").value = text);
const declared = ask("/api/overlays").then((overview) => overview.kinds);
let position = {}, watch, last, busy = false;

async function show(result, picture, where) {
  const { width, height } = result;
  const [sheet, kinds] = [byId("sheet"), await declared];
  if (last) URL.revokeObjectURL(last.url);
  last = { picture, where, url: URL.createObjectURL(picture) };
  fill(sheet, { viewBox: `0 0 ${width} ${height}`, "font-size": width / 30 }, []);
  sheet.replaceChildren(svg("image", { href: last.url, width, height }));
  byId("tasks").replaceChildren(...sentencesOf(result, kinds).map(({ text, found, number }) => {
    if (!number) return html("p", {}, text);
    sheet.append(taskBox(found, number));
    return taskRow(found, text, number, iconOf(kinds, found));
  }));
  byId("reading").hidden = byId("keep").disabled = false;
}

const send = (picture, options) => ask(`/api/read?${new URLSearchParams(options)}`, { method: "POST", body: picture });

async function read(picture, live) {
  const where = position;
  busy = true;
  try {
    await show(await send(await picture, { live, ...where }), await picture, where);
    if (!live) report("");
  } catch (error) {
    if (!live || error.status !== 429) report(error.message);
  }
  busy = false;
}

function frame() {
  const canvas = new OffscreenCanvas(camera.videoWidth, camera.videoHeight);
  canvas.getContext("2d").drawImage(camera, 0, 0);
  return canvas.convertToBlob({ type: "image/jpeg", quality: 0.9 });
}

// A frame that falls due while another is being read is dropped, so what is shown is never old.
function follow(stream, count = 0) {
  camera.requestVideoFrameCallback(() => {
    if (camera.srcObject !== stream) return;
    if (!busy && count % Math.max(1, Math.round(byId("every").value)) === 0) read(frame(), true);
    follow(stream, count + 1);
  });
}

byId("live").onclick = async () => {
  try {
    if (camera.srcObject) {
      camera.srcObject.getTracks().forEach((track) => track.stop());
      camera.srcObject = null;
    } else if (!navigator.mediaDevices) {
      report("Browsers give a live camera only over TLS. Start the server with --tls, or take a photo.");
    } else {
      camera.srcObject = await navigator.mediaDevices.getUserMedia({ video: { facingMode: "environment", width: { ideal: 1920 } } });
      camera.hidden = false;
      follow(camera.srcObject);
      await camera.play();
    }
  } catch (error) {
    report(`No camera: ${error.message}`);
  }
  camera.hidden = !camera.srcObject;
  byId("live").setAttribute("aria-pressed", !camera.hidden);
};

byId("take").onclick = () => byId("photo").click();
byId("photo").onchange = ({ target }) => {
  if (!target.files.length) return;
  report("Reading…");
  read(target.files[0], false);
  target.value = "";
};

byId("keep").onclick = async () => {
  byId("keep").disabled = true;
  try {
    report(`Kept as ${(await send(last.picture, { keep: true, ...last.where })).id}`);
  } catch (error) {
    report(`Not kept: ${error.message}`);
    byId("keep").disabled = false;
  }
};

byId("locate").onchange = ({ target }) => {
  position = {};
  navigator.geolocation.clearWatch(watch);
  if (!target.checked) return;
  watch = navigator.geolocation.watchPosition(
    ({ coords: { latitude, longitude } }) => (position = { latitude, longitude }),
    (error) => report(`No location: ${error.message}`));
};
