// Looking at a plate until the reader is sure, or more looks would not help.

import { evenOut } from "../imaging/contrast.js";
import { boxToQuad } from "../imaging/geometry.js";
import { placeInCrop, straighten, widen } from "../imaging/warping.js";
import { sum } from "../numbers.js";
import { constantsOf } from "../settings.js";
import { merged } from "../text/ctc.js";
import { foldedProbability } from "../text/ranking.js";

const {
  SURE_AT_FIRST_LOOK,
  SURE_AT_SECOND_LOOK,
  HOPELESS,
  LIKELY_PLATE_SCORE,
  PROMISING,
  LEAST_WIDTH_FOR_A_LOOK,
  LEAST_WIDTH_FOR_MORE,
  RELIT_SIZE,
  RELIT_MARGIN,
} = constantsOf("reading.looks");

/** All the looks at one detection. */
class Sight {
  #readings = [];

  constructor(picture, detection) {
    Object.assign(this, { picture, detection, corners: boxToQuad(detection.box) });
  }

  async look(reader, picture, quad) {
    const { hypotheses, corners } = await reader.read(picture, quad);
    this.#readings.push(hypotheses);
    if (picture === this.picture && isPlausible(corners)) this.corners = corners;
  }

  /** The looks pooled, best first. The mean of square roots favours a text that all looks find possible. */
  get hypotheses() {
    const roots = this.#readings.flat().map(({ text, probability }) => ({ text, probability: Math.sqrt(probability) }));
    return merged(roots)
      .filter(({ text }) => text)
      .map(({ text, probability }) => ({ text, probability: (probability / this.#readings.length) ** 2 }));
  }

  get certainty() {
    const { hypotheses } = this;
    return hypotheses.length ? foldedProbability(hypotheses[0].text, hypotheses) : 0;
  }
}

export async function lookAt(reader, picture, detection) {
  const sight = new Sight(picture, detection);
  const width = detection.box[2] - detection.box[0];
  if (width < LEAST_WIDTH_FOR_A_LOOK) return sight;
  await sight.look(reader, picture, widen(sight.corners, 0.02, -0.02));

  const least = detection.score >= LIKELY_PLATE_SCORE ? 0 : PROMISING;
  if (width < LEAST_WIDTH_FOR_MORE || sight.certainty < least || sight.certainty >= SURE_AT_FIRST_LOOK) return sight;
  await sight.look(reader, picture, widen(sight.corners, 0.04, -0.06));

  if (sight.certainty <= HOPELESS || sight.certainty >= SURE_AT_SECOND_LOOK) return sight;
  const crop = straighten(picture, widen(sight.corners, 0.02, -0.02), RELIT_SIZE, RELIT_MARGIN);
  await sight.look(reader, evenOut(crop), placeInCrop(RELIT_SIZE, RELIT_MARGIN));
  return sight;
}

/** Convex, clockwise and not collapsed. */
function isPlausible(corners) {
  const turns = corners.map(([x, y], i) => {
    const [next, previous] = [corners[(i + 1) % 4], corners[(i + 3) % 4]];
    return (next[0] - x) * (previous[1] - y) - (next[1] - y) * (previous[0] - x);
  });
  const area = sum(turns) / 4; // each turn is twice a triangle, and the four triangles cover the quad twice
  return turns.every((turn) => turn > 0) && area > 4;
}
