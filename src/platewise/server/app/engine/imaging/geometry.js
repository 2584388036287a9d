// Boxes are [left, top, right, bottom], and quads four [x, y] clockwise from the top left, in pixels.

export const boxToQuad = ([left, top, right, bottom]) => [
  [left, top],
  [right, top],
  [right, bottom],
  [left, bottom],
];

export function quadToBox(quad) {
  const [xs, ys] = [0, 1].map((axis) => quad.map((point) => point[axis]));
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}

export const length = (from, to) => Math.hypot(to[0] - from[0], to[1] - from[1]);

export const area = (box) => Math.max(box[2] - box[0], 0) * Math.max(box[3] - box[1], 0);

export const intersection = (a, b) => a.map((side, i) => (i < 2 ? Math.max(side, b[i]) : Math.min(side, b[i])));

export function iou(a, b) {
  const common = area(intersection(a, b));
  return common / Math.max(area(a) + area(b) - common, 1e-9);
}

/** The share of the smaller box that lies in the other. */
export const containment = (a, b) => area(intersection(a, b)) / Math.max(Math.min(area(a), area(b)), 1e-9);

/** The homography, row by row, that takes the unit square to a quad. */
export function fromUnitSquare([[x0, y0], [x1, y1], [x2, y2], [x3, y3]]) {
  const [skewX, skewY] = [x0 - x1 + x2 - x3, y0 - y1 + y2 - y3];
  const determinant = (x1 - x2) * (y3 - y2) - (x3 - x2) * (y1 - y2);
  const g = (skewX * (y3 - y2) - skewY * (x3 - x2)) / determinant;
  const h = (skewY * (x1 - x2) - skewX * (y1 - y2)) / determinant;
  return [x1 - x0 + g * x1, x3 - x0 + h * x3, x0, y1 - y0 + g * y1, y3 - y0 + h * y3, y0, g, h, 1];
}

export function project([a, b, c, d, e, f, g, h, i], [x, y]) {
  const depth = g * x + h * y + i;
  return [(a * x + b * y + c) / depth, (d * x + e * y + f) / depth];
}
