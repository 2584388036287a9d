// Reading the camera's frames.

import { Camera, listCameras } from "./camera.js";
import { $ } from "./dom.js";
import { engine, now } from "./engine.js";
import { keep } from "./entries.js";
import { setCaption, setMode, setProblem, showOutlines } from "./stage.js";

const RATE_SECONDS = 2;

let camera = null;
let watching = null;
let wakeLock = null;

export async function startCamera(deviceId) {
  if (camera) return;
  await watching;
  setProblem("");
  camera = await Camera.open($("#video"), deviceId);
  navigator.storage?.persist(); // asks the browser not to evict the queue
  setMode("camera");
  $("#stop").focus();
  watching = watch();
  $("#switch").hidden = (await listCameras()).length < 2;
}

export async function stopCamera() {
  const open = camera;
  camera = null;
  open?.close();
  await watching;
}

export async function switchCamera() {
  const ids = (await listCameras()).map(({ deviceId }) => deviceId);
  const next = ids[(ids.indexOf(camera?.id) + 1) % ids.length];
  await stopCamera();
  await startCamera(next);
}

async function watch() {
  const [open, times] = [camera, []];
  stayAwake();
  try {
    for await (const bitmap of open.frames()) {
      const { size, outlines, reports } = await engine("readFrame", bitmap, now());
      showOutlines(size, outlines);
      await keep(reports);
      times.push(now());
      if (now() - times[0] >= RATE_SECONDS) {
        setCaption(`Live · ${((times.length - 1) / (now() - times[0])).toFixed(1)} frames/s`);
        times.splice(0, times.length - 1);
      }
    }
    if (camera) setProblem("The camera was disconnected.");
  } catch (error) {
    if (camera) setProblem(`Reading has stopped: ${error.message}`);
  }
  camera = null;
  open.close();
  (await wakeLock)?.release();
  await endFrames();
  setMode("idle");
}

function stayAwake() {
  wakeLock = navigator.wakeLock?.request("screen").catch(() => null); // refused when the battery is low
}

const endFrames = () =>
  engine("endFrames", now())
    .then(keep)
    .catch((error) => setProblem(error.message));

// A hidden page gets no frames, and may be closed without notice.
document.addEventListener("visibilitychange", () => camera && (document.hidden ? endFrames() : stayAwake()));
