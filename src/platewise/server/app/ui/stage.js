// The viewfinder: what it shows, and the outlines over it.

import { $, fromTemplate, say } from "./dom.js";

const [stage, layer] = [$("#stage"), $("#outlines")];

/** "loading", "broken", "idle", "camera" or "photo". The style sheet shows what belongs to each. */
export function setMode(mode) {
  document.body.dataset.mode = mode;
  layer.replaceChildren();
  setCaption("");
}

export const setCaption = (text) => say($("#caption", stage), text);

export const setProblem = (text) => say($("#scan-problem"), text);

export function showOutlines([width, height], outlines) {
  stage.style.setProperty("--aspect", width / height);
  layer.replaceChildren(
    ...outlines.map(({ box: [left, top, right, bottom], text, isSure }) => {
      const outline = fromTemplate("outline");
      const insets = [top / height, 1 - right / width, 1 - bottom / height, left / width];
      outline.style.inset = insets.map((share) => `${share * 100}%`).join(" ");
      // A label goes to the side where it has room.
      outline.classList.toggle("high", top < height / 8);
      outline.classList.toggle("right", left > width / 2);
      outline.classList.toggle("sure", isSure);
      say($("span", outline), text);
      return outline;
    }),
  );
}
