// Pictures are ImageData: RGBA, with alpha ignored.

// Safari gives an empty canvas above this size.
const MOST_PIXELS = 4096 * 4096;
const context = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });

/** One number for each pixel. */
export const packed = (picture) => new Int32Array(picture.data.buffer);

/** The pixels of a bitmap, on white where it is transparent. */
export function pixelsOf(bitmap) {
  const scale = Math.min(1, Math.sqrt(MOST_PIXELS / (bitmap.width * bitmap.height)));
  const [width, height] = [bitmap.width, bitmap.height].map((side) => Math.floor(side * scale));
  if (context.canvas.width !== width || context.canvas.height !== height) {
    Object.assign(context.canvas, { width, height });
  }
  Object.assign(context, { fillStyle: "white", imageSmoothingQuality: "high" });
  context.fillRect(0, 0, width, height);
  context.drawImage(bitmap, 0, 0, width, height);
  return context.getImageData(0, 0, width, height);
}

/** The part of a box, in whole pixels, that lies in the picture. */
export function cut(picture, box) {
  const [left, top] = [Math.max(box[0], 0), Math.max(box[1], 0)];
  const [right, bottom] = [Math.min(box[2], picture.width), Math.min(box[3], picture.height)];
  const part = new ImageData(Math.max(right - left, 1), Math.max(bottom - top, 1));
  const [from, to] = [packed(picture), packed(part)];
  for (let y = top; y < bottom; y++) {
    to.set(from.subarray(y * picture.width + left, y * picture.width + right), (y - top) * part.width);
  }
  return part;
}

/** Copy a picture into RGB bytes whose rows are `width` pixels long, starting at pixel number `first`. */
export function copyRgb(picture, rgb, width, first) {
  const pixels = packed(picture);
  const { width: columns, height: rows } = picture;
  for (let y = 0; y < rows; y++) {
    for (let x = 0, to = (first + y * width) * 3; x < columns; x++, to += 3) {
      const pixel = pixels[y * columns + x];
      rgb[to] = pixel;
      rgb[to + 1] = pixel >> 8;
      rgb[to + 2] = pixel >> 16;
    }
  }
}

export async function toJpeg(picture, quality) {
  const canvas = new OffscreenCanvas(picture.width, picture.height);
  canvas.getContext("2d", { willReadFrequently: true }).putImageData(picture, 0, 0);
  return (await canvas.convertToBlob({ type: "image/jpeg", quality: quality / 100 })).arrayBuffer();
}
