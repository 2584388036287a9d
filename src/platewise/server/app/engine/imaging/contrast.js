// Taking shadows and glare out of a plate.

import { constantsOf } from "../settings.js";

const { CONTRAST, NOISE_FLOOR } = constantsOf("imaging.contrast");

/** Give each part, about one character wide, the same brightness and contrast. */
export function evenOut({ data, width, height }) {
  const reach = width >> 3;
  const details = [0, 1, 2].map((channel) => {
    const plane = new Float32Array(width * height).map((_, at) => data[at * 4 + channel]);
    return blur(plane, width, height, reach).map((mean, at) => plane[at] - mean);
  });
  const [red, green, blue] = details;
  const energy = red.map((_, at) => (red[at] ** 2 + green[at] ** 2 + blue[at] ** 2) / 3);
  const evened = new ImageData(width, height);
  blur(energy, width, height, reach).forEach((variance, at) => {
    const gain = CONTRAST / (Math.sqrt(Math.max(variance, 0)) + NOISE_FLOOR);
    for (let channel = 0; channel < 3; channel++) {
      evened.data[at * 4 + channel] = Math.floor(128 + details[channel][at] * gain);
    }
  });
  return evened;
}

const blur = (plane, width, height, reach) => blurAndTranspose(blurAndTranspose(plane, width, reach), height, reach);

/** The mean along each row within `reach`, mirrored at its ends. */
function blurAndTranspose(plane, width, reach) {
  const [blurred, height] = [new Float32Array(plane.length), plane.length / width];
  const at = (x, y) => plane[y * width + (x < width ? Math.abs(x) : 2 * (width - 1) - x)];
  for (let y = 0; y < height; y++) {
    let total = 0;
    for (let x = -reach; x < reach; x++) total += at(x, y);
    for (let x = 0; x < width; x++) {
      total += at(x + reach, y);
      blurred[x * height + y] = total / (2 * reach + 1);
      total -= at(x - reach, y);
    }
  }
  return blurred;
}
