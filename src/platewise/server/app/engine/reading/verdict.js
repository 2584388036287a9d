// Weighing the evidence: null for no plate, a plate with an empty text if it cannot be read, or one with a text.

import { quadToBox } from "../imaging/geometry.js";
import { constantsOf } from "../settings.js";
import { match } from "../text/formats.js";
import { foldedProbability, isKnown, rank } from "../text/ranking.js";
import { isDigit } from "../text/spelling.js";

const {
  BAR_FOR_REGISTRATION,
  BAR_FOR_DOUBT,
  BAR_FOR_WORD,
  SURE_REGISTRATION,
  LEAST_REGISTRATION_LENGTH,
  LEAST_CONFIDENCE,
  CUT_OFF_TRUST,
  LEAST_ROOM_IF_FRAMED,
  LEAST_ROOM_OVER,
  FOREIGN,
} = constantsOf("reading.verdict");

export const unread = ({ box, score }) => ({ box, score, text: "", confidence: 0, formatted: "", region: null });

export function judge(sight, regions, threshold) {
  const clears = (bar) => sight.detection.score >= threshold + bar * (1 - threshold);
  const ranked = rank(sight.hypotheses, regions);
  const confidence = ranked.length ? Math.min(foldedProbability(ranked[0].text, ranked), 1) : 0;
  if (confidence < LEAST_CONFIDENCE) return clears(BAR_FOR_DOUBT) ? unread(sight.detection) : null;

  const [{ text }] = ranked;
  if (!clears(barFor(text, confidence))) return null;
  const trust = text.includes(FOREIGN) ? 0 : isCutOff(sight) ? CUT_OFF_TRUST : 1;
  return { ...unread(sight.detection), text, confidence: confidence * trust, formatted: text, ...match(text, regions) };
}

function barFor(text, confidence) {
  const isRegistration = text.length >= LEAST_REGISTRATION_LENGTH && isKnown(text);
  if (text.length < 4 || ![...text.replace(/[01]/g, "")].some(isDigit))
    return isRegistration ? BAR_FOR_DOUBT : BAR_FOR_WORD;
  const isSure = confidence >= SURE_REGISTRATION && ![...text].every(isDigit);
  return isSure && isRegistration ? BAR_FOR_REGISTRATION : BAR_FOR_DOUBT;
}

function isCutOff({ corners, picture: { width, height } }) {
  const [left, top, right, bottom] = quadToBox(corners);
  const roomBeside = Math.min(left, width - right) / (right - left);
  const roomOver = Math.min(top, height - bottom) / (bottom - top);
  const isFramed = right - left > 0.95 * width;
  return roomBeside < (isFramed ? LEAST_ROOM_IF_FRAMED : 0) || roomOver < LEAST_ROOM_OVER;
}
