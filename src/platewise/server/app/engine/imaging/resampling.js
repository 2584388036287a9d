// OpenCV's resampling, down to its rounding. A canvas scales in its own way in each browser, and a doubtful plate
// would then read differently from Python.

import { clamp, round } from "../numbers.js";
import { packed } from "./pixels.js";

const EVERY_OTHER_BYTE = 0x00ff00ff;
const FIXED_ONE = 2048;

/** Average each 2 x 2 pixels. This is most of the work on a large picture, so it adds two channels at a time. */
export function halve(picture) {
  const half = new ImageData(picture.width >> 1, picture.height >> 1);
  const [from, to, stride, width] = [packed(picture), packed(half), picture.width, half.width];
  const mean = (a, b, c, d) =>
    (((a & EVERY_OTHER_BYTE) + (b & EVERY_OTHER_BYTE) + (c & EVERY_OTHER_BYTE) + (d & EVERY_OTHER_BYTE) + 0x20002) >>
      2) &
    EVERY_OTHER_BYTE;
  for (let y = 0; y < half.height; y++) {
    for (let x = 0, at = 2 * y * stride; x < width; x++, at += 2) {
      const a = from[at] | 0;
      const b = from[at + 1] | 0;
      const c = from[at + stride] | 0;
      const d = from[at + stride + 1] | 0;
      to[y * width + x] = mean(a, b, c, d) | (mean(a >> 8, b >> 8, c >> 8, d >> 8) << 8);
    }
  }
  return half;
}

/** Average blocks of `across` x `down` pixels. */
export function average(picture, across, down) {
  if (across === 1 && down === 1) return picture;
  if (across === 2 && down === 2) return halve(picture);
  const small = new ImageData(picture.width / across, picture.height / down);
  const totals = new Uint16Array(small.data.length);
  for (let y = 0, from = 0; y < picture.height; y++) {
    for (let x = 0; x < picture.width; x++, from += 4) {
      const to = (Math.floor(y / down) * small.width + Math.floor(x / across)) * 4;
      for (let channel = 0; channel < 3; channel++) totals[to + channel] += picture.data[from + channel];
    }
  }
  for (let at = 0; at < totals.length; at++) small.data[at] = totals[at] / (across * down);
  return small;
}

export function bilinear(picture, width, height) {
  const resized = new ImageData(width, height);
  const [from, to] = [picture.data, resized.data];
  const [lefts, rights, leftShares, rightShares] = taps(picture.width, width, 4);
  const [tops, bottoms, topShares, bottomShares] = taps(picture.height, height, picture.width * 4);
  for (let y = 0, at = 0; y < height; y++) {
    const top = tops[y];
    const bottom = bottoms[y];
    for (let x = 0; x < width; x++, at += 4) {
      for (let channel = 0; channel < 3; channel++) {
        const left = lefts[x] + channel;
        const right = rights[x] + channel;
        const upper = (from[top + left] * leftShares[x] + from[top + right] * rightShares[x]) >> 4;
        const lower = (from[bottom + left] * leftShares[x] + from[bottom + right] * rightShares[x]) >> 4;
        to[at + channel] = (((upper * topShares[y]) >> 16) + ((lower * bottomShares[y]) >> 16) + 2) >> 2;
      }
    }
  }
  return resized;
}

/** For each new pixel of one axis, the offsets of its two neighbours and their shares. */
function taps(oldSide, newSide, bytesPerStep) {
  const [befores, afters, beforeShares, afterShares] = Array.from({ length: 4 }, () => new Int32Array(newSide));
  for (let i = 0; i < newSide; i++) {
    const place = clamp(Math.fround(((i + 0.5) * oldSide) / newSide - 0.5), 0, oldSide - 1);
    befores[i] = Math.floor(place) * bytesPerStep;
    afters[i] = Math.ceil(place) * bytesPerStep;
    afterShares[i] = round((place % 1) * FIXED_ONE);
    beforeShares[i] = FIXED_ONE - afterShares[i];
  }
  return [befores, afters, beforeShares, afterShares];
}

/** Sample the picture where a homography takes each new pixel, repeating its border. */
export function warp(picture, [a, b, c, d, e, f, g, h, i], width, height) {
  const warped = new ImageData(width, height);
  const [from, to, stride, lastX, lastY] = [
    picture.data,
    warped.data,
    picture.width * 4,
    picture.width - 1,
    picture.height - 1,
  ];
  for (let row = 0, at = 0; row < height; row++) {
    for (let column = 0; column < width; column++, at += 4) {
      const depth = g * column + h * row + i;
      const x = clamp((a * column + b * row + c) / depth, 0, lastX);
      const y = clamp((d * column + e * row + f) / depth, 0, lastY);
      const across = x - (x | 0);
      const down = y - (y | 0);
      const toRight = across ? 4 : 0;
      for (let channel = 0; channel < 3; channel++) {
        const top = (y | 0) * stride + (x | 0) * 4 + channel;
        const bottom = down ? top + stride : top;
        const upper = from[top] + (from[top + toRight] - from[top]) * across;
        const lower = from[bottom] + (from[bottom + toRight] - from[bottom]) * across;
        to[at + channel] = upper + (lower - upper) * down;
      }
    }
  }
  return warped;
}
