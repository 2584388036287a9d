// The scan page: its buttons, and photos.

import { $, counted, showBlob } from "./dom.js";
import { engine, now } from "./engine.js";
import { keep } from "./entries.js";
import { startCamera, stopCamera, switchCamera } from "./live.js";
import { chosenRegions, settingsEvents } from "./settings.js";
import { setCaption, setMode, setProblem, showOutlines } from "./stage.js";

const MOST_PROBLEMS_SHOWN = 4;

let turn = Promise.resolve();

/** The camera and photos share the stage, so what the user asks of them happens in order. */
function inTurn(work) {
  turn = turn.then(work).catch((error) => setProblem(error.message));
}

/** Resolves when the engine has loaded, or failed to. */
export function startScan() {
  const loading = engine("setRegions", chosenRegions());
  inTurn(() => loading.then(() => setMode("idle"), showBroken));
  settingsEvents.addEventListener("change", () => engine("setRegions", chosenRegions()).catch(() => {})); // shown already
  $("#start").addEventListener("click", () => inTurn(() => startCamera()));
  $("#stop").addEventListener("click", () => inTurn(() => stopCamera().then(() => $("#start").focus())));
  $("#switch").addEventListener("click", () => inTurn(switchCamera));
  $("#pick").addEventListener("click", () => $("#files").click());
  $("#files").addEventListener("change", ({ target }) => {
    takePhotos(target.files);
    target.value = "";
  });
  acceptDrops();
  return turn;
}

function showBroken(error) {
  setMode("broken");
  throw new Error(`The reader could not start: ${error.message}. Check the connection and reload.`);
}

function acceptDrops() {
  const setDragging = (isDragging) => document.body.classList.toggle("dragging", isDragging);
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    setDragging(true);
  });
  addEventListener("dragleave", () => setDragging(false));
  addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    setDragging(false);
    takePhotos(event.dataTransfer.files);
  });
  addEventListener("paste", (event) => takePhotos(event.clipboardData.files));
}

function takePhotos([...files]) {
  if (!files.length || document.body.dataset.mode === "broken") return;
  location.hash = "#scan";
  inTurn(() => stopCamera().then(() => readPhotos(files)));
}

async function readPhotos(files) {
  const problems = [];
  let plates = 0;
  setProblem("");
  for (const [index, file] of files.entries()) {
    setCaption(files.length > 1 ? `Reading photo ${index + 1} of ${files.length}…` : "Reading…");
    try {
      const { size, outlines, reports } = await engine("readPhoto", file, now());
      await Promise.all([showBlob($("#photo"), file), keep(reports)]);
      setMode("photo");
      showOutlines(size, outlines);
      plates += outlines.length;
    } catch (error) {
      problems.push(`${file.name}: ${error.message}.`);
    }
  }
  const read = files.length - problems.length;
  const found = `${plates ? counted(plates, "plate") : "No plate"} in ${files.length > 1 ? counted(read, "photo") : files[0].name}`;
  setCaption(read ? found : "");
  if (read && !plates) $("#announcer").textContent = found;
  const more = problems.splice(MOST_PROBLEMS_SHOWN).length;
  setProblem([...problems, ...(more ? [`And ${counted(more, "more file")}.`] : [])].join("\n"));
}
