// OpenCV's resampling, down to its rounding. A canvas scales in its own way in each browser, and a doubtful plate
// would then read differently from Python.

import { clamp, round } from "../numbers.js";
import { packed } from "./pixels.js";

const EVERY_OTHER_BYTE = 0x00ff00ff;
const FIXED_ONE = 2048;

/** Average each 2 x 2 pixels. This is most of the work on a large picture, so it adds two channels at a time. */
export function halve(picture) {
  const half = new ImageData(picture.width >> 1, picture.height >> 1);
  const from = packed(picture);
  const to = packed(half);
  const stride = picture.width;
  const { width, height } = half;
  for (let y = 0; y < height; y++) {
    for (let x = 0, at = 2 * y * stride; x < width; x++, at += 2) {
      const a = from[at];
      const b = from[at + 1];
      const c = from[at + stride];
      const d = from[at + stride + 1];
      to[y * width + x] = mean(a, b, c, d) | (mean(a >> 8, b >> 8, c >> 8, d >> 8) << 8);
    }
  }
  return half;
}

function mean(a, b, c, d) {
  const total = (a & EVERY_OTHER_BYTE) + (b & EVERY_OTHER_BYTE) + (c & EVERY_OTHER_BYTE) + (d & EVERY_OTHER_BYTE);
  return ((total + 0x00020002) >> 2) & EVERY_OTHER_BYTE;
}

/** Average blocks of `across` x `down` pixels. */
export function average(picture, across, down) {
  if (across === 1 && down === 1) return picture;
  if (across === 2 && down === 2) return halve(picture);
  const small = new ImageData(picture.width / across, picture.height / down);
  const totals = new Uint16Array(small.data.length);
  const { data, width, height } = picture;
  const [smallWidth, means] = [small.width, small.data];
  for (let y = 0, from = 0; y < height; y++) {
    for (let x = 0; x < width; x++, from += 4) {
      const to = (Math.floor(y / down) * smallWidth + Math.floor(x / across)) * 4;
      for (let channel = 0; channel < 3; channel++) totals[to + channel] += data[from + channel];
    }
  }
  for (let at = 0; at < totals.length; at++) means[at] = totals[at] / (across * down);
  return small;
}

export function bilinear(picture, width, height) {
  const resized = new ImageData(width, height);
  const from = packed(picture);
  const to = packed(resized);
  const [lefts, rights, rightShares] = taps(picture.width, width);
  const [tops, bottoms, bottomShares] = taps(picture.height, height);
  for (let y = 0; y < height; y++) {
    const top = tops[y] * picture.width;
    const bottom = bottoms[y] * picture.width;
    const down = bottomShares[y];
    for (let x = 0; x < width; x++) {
      const a = from[top + lefts[x]];
      const b = from[top + rights[x]];
      const c = from[bottom + lefts[x]];
      const d = from[bottom + rights[x]];
      const across = rightShares[x];
      to[y * width + x] =
        blend(a, b, c, d, across, down) |
        (blend(a >> 8, b >> 8, c >> 8, d >> 8, across, down) << 8) |
        (blend(a >> 16, b >> 16, c >> 16, d >> 16, across, down) << 16);
    }
  }
  return resized;
}

/** Between the lowest bytes of four neighbours, in fixed point. */
function blend(a, b, c, d, across, down) {
  const upper = ((a & 255) * (FIXED_ONE - across) + (b & 255) * across) >> 4;
  const lower = ((c & 255) * (FIXED_ONE - across) + (d & 255) * across) >> 4;
  return (((upper * (FIXED_ONE - down)) >> 16) + ((lower * down) >> 16) + 2) >> 2;
}

/** For each new pixel of one axis, its two old neighbours and the share of the second. */
function taps(oldSide, newSide) {
  const [befores, afters, shares] = Array.from({ length: 3 }, () => new Int32Array(newSide));
  for (let i = 0; i < newSide; i++) {
    const place = clamp(Math.fround(((i + 0.5) * oldSide) / newSide - 0.5), 0, oldSide - 1);
    befores[i] = Math.floor(place);
    afters[i] = Math.ceil(place);
    shares[i] = round((place % 1) * FIXED_ONE);
  }
  return [befores, afters, shares];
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
