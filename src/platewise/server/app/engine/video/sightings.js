// A sighting is one plate in one frame: { seconds, box, score, text, confidence, atEdge, likeCaption, detail }.
// Its text is null if the plate was not read in that frame, and empty if it could not be.

import { constantsOf } from "../settings.js";
import { editDistance, fold } from "../text/spelling.js";

export const { LEGIBLE, SURE } = constantsOf("video.sightings");
const { MOST_MISREAD_CHARACTERS } = constantsOf("video.sightings");

/** The side of a square of the same area. */
export const size = (box) => Math.sqrt(Math.max((box[2] - box[0]) * (box[3] - box[1]), 1));

export const centre = (box) => [(box[0] + box[2]) / 2, (box[1] + box[3]) / 2];

export const aspect = (box) => Math.max(box[2] - box[0], 1) / Math.max(box[3] - box[1], 1);

export const ratio = (a, b) => Math.max(a / b, b / a);

/** From the centre of `a` to that of `b`, in plate sizes. */
export const offset = (a, b) => centre(b).map((end, axis) => (end - centre(a)[axis]) / ((size(a) + size(b)) / 2));

export const distance = (a, b) => Math.hypot(...offset(a, b));

export const isSamePlace = (a, b) => distance(a, b) < 0.5 && ratio(size(a), size(b)) < 1.25;

export const isFragment = (part, whole) => part.length < whole.length && fold(whole).includes(fold(part));

/** Could these be two readings of one plate? */
export const isSimilar = (a, b) =>
  isFragment(a, b) || isFragment(b, a) || editDistance(fold(a), fold(b)) <= MOST_MISREAD_CHARACTERS;
