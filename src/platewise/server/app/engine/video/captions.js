// Telling text that a camera burns into its picture from a plate that stands still.

import { cut } from "../imaging/pixels.js";
import { round } from "../numbers.js";
import { constantsOf } from "../settings.js";

const { BAND, FULL_INK, NO_INK, INK_SHARE } = constantsOf("video.captions");

export function looksLikeCaption(picture, box) {
  const down = (box[1] + box[3]) / 2 / picture.height;
  if (down > BAND && down < 1 - BAND) return false;
  const { data, width, height } = cut(picture, box.map(round));
  let [bright, dark] = [0, 0];
  for (let at = 0; at < data.length; at += 4) {
    const brightness = Math.max(data[at], data[at + 1], data[at + 2]);
    bright += brightness >= FULL_INK;
    dark += brightness <= NO_INK;
  }
  return Math.max(bright, dark) > INK_SHARE * width * height;
}
