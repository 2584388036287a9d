// Weighing hypotheses by national formats. `regions` are the codes of those that the user named, if any.

import { sum } from "../numbers.js";
import { constantsOf } from "../settings.js";
import { merged } from "./ctc.js";
import { likelihood, match } from "./formats.js";
import { fold, isDigit } from "./spelling.js";

const { MOST_SWAPS, MOST_WEIGHT, TWINS, WORLD_TRUST } = constantsOf("text.ranking");

const totalProbability = (hypotheses) => sum(hypotheses, (hypothesis) => hypothesis.probability);

/** Share the probability out anew. Best first, with the spellings of one folded text together. */
export function rank(hypotheses, regions) {
  const odds = merged(
    hypotheses.map((hypothesis) => {
      const text = respelt(hypothesis.text, regions);
      return { text, probability: hypothesis.probability * weight(text, regions) };
    }),
  );
  const scale = totalProbability(hypotheses) / (totalProbability(odds) || 1);
  const ranked = odds.map(({ text, probability }) => ({ text, probability: probability * scale }));
  return [...ranked].sort((a, b) => foldedProbability(b.text, ranked) - foldedProbability(a.text, ranked));
}

/** The probability of a text, if O and 0, and I and 1, count as the same. */
export const foldedProbability = (text, hypotheses) =>
  totalProbability(hypotheses.filter((hypothesis) => fold(hypothesis.text) === fold(text)));

export const isKnown = (text) => likelihood(text) > 0;

function weight(text, regions) {
  if (match(text, regions)) return MOST_WEIGHT;
  const world = Math.min((1 + likelihood(text) / freeFormLikelihood(text)) ** WORLD_TRUST, MOST_WEIGHT);
  return regions.length ? Math.sqrt(world) : world;
}

/** Of a text of 1 to 12 places, each as likely to hold a digit as a letter. */
const freeFormLikelihood = (text) =>
  [...text].reduce((chance, character) => chance / (isDigit(character) ? 20 : 52), 1 / 12);

/** Swap as few look-alikes as gives a text of the named regions. */
function respelt(text, regions) {
  for (let swaps = 0; regions.length && swaps <= MOST_SWAPS; swaps++) {
    for (const spelling of spellings(text, swaps)) if (match(spelling, regions)) return spelling;
  }
  return text;
}

function* spellings(text, swaps, from = 0) {
  if (swaps === 0) return yield text;
  for (let place = from; place < text.length; place++) {
    const twin = TWINS[text[place]];
    if (twin) yield* spellings(text.slice(0, place) + twin + text.slice(place + 1), swaps - 1, place + 1);
  }
}
