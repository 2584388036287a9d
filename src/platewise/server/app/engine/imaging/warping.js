// Resampling without aliasing. Sizes are [width, height], and margins shares of a plate's width and height.

import { clamp, round } from "../numbers.js";
import { constantsOf } from "../settings.js";
import { boxToQuad, fromUnitSquare, length, project } from "./geometry.js";
import { average, bilinear, halve, warp } from "./resampling.js";

const { HALVE_FROM, MOST_BILINEAR_SHRINK, MOST_OVERSAMPLING } = constantsOf("imaging.warping");

export function shrink(picture, scale) {
  const size = [picture.width, picture.height].map((side) => Math.max(1, round(side * scale)));
  return resize(picture, size);
}

export function resize(picture, [width, height]) {
  if (Math.min(picture.width / width, picture.height / height) >= HALVE_FROM)
    return resize(halve(picture), [width, height]);
  return picture.width === width && picture.height === height ? picture : bilinear(picture, width, height);
}

/** Where a plate's corners lie in its straightened crop. */
export function placeInCrop(size, margin) {
  const [x, y] = size.map((side, axis) => (side * margin[axis]) / (1 + 2 * margin[axis]));
  return boxToQuad([x, y, size[0] - x, size[1] - y]);
}

/** Move a quad's sides outwards, in its own perspective, by shares of its width and height. */
export function widen(corners, x, y) {
  const homography = fromUnitSquare(corners);
  return boxToQuad([-x, -y, 1 + x, 1 + y]).map((point) => project(homography, point));
}

/** Warp the plate at `corners` to a frontal view. */
export function straighten(picture, corners, size, margin) {
  const sides = [length(corners[0], corners[1]), length(corners[0], corners[3])];
  const zoom = sides.map((side, axis) =>
    clamp(Math.ceil((side * (1 + 2 * margin[axis])) / size[axis] / MOST_BILINEAR_SHRINK) || 1, 1, MOST_OVERSAMPLING),
  );
  const [width, height] = size.map((side, axis) => side * zoom[axis]);
  // Quads count from pixel edges, and the warp from pixel centres.
  const outer = fromUnitSquare(widen(corners, ...margin).map(([x, y]) => [x - 0.5, y - 0.5]));
  const homography = [0, 3, 6].flatMap((row) => {
    const [across, down] = [outer[row] / width, outer[row + 1] / height];
    return [across, down, outer[row + 2] + (across + down) / 2];
  });
  return average(warp(picture, homography, width, height), ...zoom);
}
