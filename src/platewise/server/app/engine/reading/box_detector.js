// Finding plates, as detections { box, score }: an overview, close-ups of doubtful finds, and a distant view.

import { area, containment, intersection, iou } from "../imaging/geometry.js";
import { copyRgb, cut } from "../imaging/pixels.js";
import { resize, shrink } from "../imaging/warping.js";
import { bestFirst, clamp, highest, round, sum } from "../numbers.js";
import { constantsOf } from "../settings.js";

const {
  STRIDE,
  PADDING_GREY,
  WELL_SEEN_WIDTH,
  DOUBTFULLY_WIDE,
  LEAST_OVERVIEW_SCALE,
  MOST_OVERVIEW_PIXELS,
  HINT_SCORE,
  SURE_SCORE,
  PIXELS_PER_DOUBT,
  CLOSE_UP_SIZE,
  CLOSE_UP_PLATE_WIDTH,
  OVERVIEW_SAY_BY_WIDTH,
  DISTANT_SIDE,
  DISTANT_BORDER,
  FILLS_FRAME,
  SAME_BOX_IOU,
  SAME_PLATE_OVERLAP,
} = constantsOf("reading.box_detector");

export class BoxDetector {
  #network;
  #usualPixels;

  constructor(network, spec) {
    this.#network = network;
    this.#usualPixels = spec.input_size[0] * spec.input_size[1];
  }

  /** With `known`, the boxes of the plates in the frame before, the search is quick: it skips faint hints elsewhere. */
  async detect(picture, threshold, known = null) {
    const scale = this.#overviewScale(picture);
    const overview = resize(picture, onStride(picture, scale));
    const hints = await this.#search(overview, picture, Math.min(HINT_SCORE, threshold / 2));
    const doubts = 2 + Math.floor((overview.width * overview.height) / PIXELS_PER_DOUBT);
    let found = [];
    for (const hint of hints.slice(0, sum(hints, ({ score }) => score >= 0.5) + doubts)) {
      const isWanted = !known || hint.score >= threshold || known.some((box) => containment(box, hint.box) > 0);
      if (isWanted) found.push(await this.#settle(picture, hint, scale, threshold));
    }

    const isSure = found.some(({ score }) => score >= SURE_SCORE);
    const hasWide = [...hints.map(({ box }) => box), ...(known ?? [])].some(
      (box) => longerSide(box) * scale > DOUBTFULLY_WIDE,
    );
    const isLarge = Math.max(overview.width, overview.height) > 3 * DOUBTFULLY_WIDE;
    if (hasWide || (!known && (!isSure || isLarge))) {
      const large = await this.#fromAfar(overview, picture, threshold);
      found = [...large, ...found.filter((plate) => !large.some((whole) => isPiece(plate, whole)))];
    }
    return distinct(found.filter(({ score }) => score >= threshold));
  }

  #overviewScale({ width, height }) {
    const pixels = width * height;
    const wanted = Math.max(pixels * LEAST_OVERVIEW_SCALE ** 2, this.#usualPixels);
    return Math.sqrt(Math.min(wanted, MOST_OVERVIEW_PIXELS, pixels) / pixels);
  }

  async #search(view, picture, threshold, border = 0) {
    const toPicture = [picture.width / view.width, picture.height / view.height];
    return mergeCells(await this.#run(view, threshold, border, (side, axis) => side * toPicture[axis]), picture);
  }

  async #fromAfar(overview, picture, threshold) {
    const longest = Math.max(overview.width, overview.height);
    const view = shrink(overview, Math.min(1, DISTANT_SIDE / longest));
    const leastWidth = Math.min(DOUBTFULLY_WIDE / longest, FILLS_FRAME) * Math.max(picture.width, picture.height);
    const seen = await this.#search(view, picture, threshold, DISTANT_BORDER);
    return seen.filter(({ box }) => longerSide(box) > leastWidth);
  }

  async #settle(picture, hint, overviewScale, threshold) {
    const width = longerSide(hint.box) * overviewScale;
    const say = overviewSay(width);
    if ((hint.score >= SURE_SCORE && width >= WELL_SEEN_WIDTH) || hint.score < say * threshold) return hint;
    const near = await this.#closeUp(picture, hint);
    return { box: near.box, score: say * hint.score + (1 - say) * near.score };
  }

  async #closeUp(picture, { box }) {
    const scale = CLOSE_UP_PLATE_WIDTH / Math.max(longerSide(box), CLOSE_UP_PLATE_WIDTH / 3);
    const edge = (axis, way) => (box[axis] + box[axis + 2] + (way * CLOSE_UP_SIZE[axis]) / scale) / 2;
    const start = [0, 1].map((axis) => Math.floor(Math.max(edge(axis, -1), 0)));
    const end = [0, 1].map((axis) => Math.ceil(edge(axis, 1)));
    const view = cut(shrink(cut(picture, [...start, ...end]), scale), [0, 0, ...CLOSE_UP_SIZE]);
    const cells = await this.#run(view, HINT_SCORE, 0, (side, axis) => side / scale + start[axis]);
    const same = cells.filter((cell) => containment(cell.box, box) > 0.3);
    return mergeCells(same, picture)[0] ?? { box, score: 0 };
  }

  /** The cells that reach the threshold. `toPicture` takes a coordinate of the view, and its axis. */
  async #run(view, threshold, border, toPicture) {
    const [width, height] = [view.width, view.height].map((side) => Math.ceil((side + 2 * border) / STRIDE) * STRIDE);
    const rgb = new Uint8Array(width * height * 3).fill(PADDING_GREY[0]);
    copyRgb(view, rgb, width, border * width + border);
    const { scores, boxes } = await this.#network(rgb, [1, height, width]);
    const cells = [];
    scores.data.forEach((score, cell) => {
      if (score < threshold) return;
      const sides = boxes.data.subarray(cell * 4, cell * 4 + 4);
      cells.push({ score, box: Array.from(sides, (side, i) => toPicture(side - border, i % 2)) });
    });
    return cells;
  }
}

const longerSide = (box) => Math.max(box[2] - box[0], box[3] - box[1]);

const onStride = ({ width, height }, scale) =>
  [width, height].map((side) =>
    side * scale > 5 * STRIDE ? round((side * scale) / STRIDE) * STRIDE : Math.ceil(side * scale),
  );

function overviewSay(width) {
  const [[narrow, least], [wide, most]] = Object.entries(OVERVIEW_SAY_BY_WIDTH);
  return least + (most - least) * clamp((width - narrow) / (wide - narrow), 0, 1);
}

/** Whether `part` is just some of the characters of a large plate. */
function isPiece(part, whole) {
  const share = area(part.box) / area(whole.box);
  return containment(part.box, whole.box) > 0.5 && share > 0.1 && share < 0.9 && whole.score > part.score - 0.15;
}

/** Many cells see each plate. The best one gives its score, and all that agree with it vote on its box. */
function mergeCells(all, { width, height }) {
  let cells = all
    .map(({ score, box }) => ({ score, box: intersection(box, [0, 0, width, height]) }))
    .filter(({ box }) => area(box) >= 1);
  const plates = [];
  while (cells.length) {
    const best = highest(cells, ({ score }) => score);
    const voters = cells.filter(({ box }) => iou(box, best.box) > SAME_BOX_IOU);
    const weight = sum(voters, ({ score }) => score ** 2);
    const box = best.box.map((_, side) => sum(voters, (cell) => cell.score ** 2 * cell.box[side]) / weight);
    plates.push({ box, score: best.score });
    cells = cells.filter((cell) => containment(cell.box, best.box) < SAME_PLATE_OVERLAP);
  }
  return plates;
}

function distinct(detections) {
  const kept = [];
  for (const detection of bestFirst(detections, ({ score }) => score)) {
    if (kept.every(({ box }) => containment(box, detection.box) < SAME_PLATE_OVERLAP)) kept.push(detection);
  }
  return kept;
}
