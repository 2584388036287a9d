// Deciding which tracks are vehicles that have not been reported yet.

import { constantsOf } from "../settings.js";
import { fold } from "../text/spelling.js";
import { isFragment, isSamePlace, isSimilar, LEGIBLE, SURE } from "./sightings.js";

const {
  CLEAR_SCORE,
  PARKED_COOLDOWNS,
  LIKELY_PLATE_SCORE,
  CLEAR_STANDING_PLATE_SCORE,
  FEWEST_FRAMES_UNREAD,
  TICKS_OF_A_DISPLAY,
  LONGEST_TICK_SECONDS,
} = constantsOf("video.passages");

/** 128 random bits. `crypto.randomUUID` is missing on plain HTTP. */
export const newId = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");

export class Passages {
  #cooldownSeconds;
  #recent = [];

  /** A plate that comes back within `cooldownSeconds` is the same vehicle on the same passage. */
  constructor(cooldownSeconds) {
    this.#cooldownSeconds = cooldownSeconds;
  }

  /** Yield ["seen" or "ended", passage], given the tracks that go on and those that have just ended. */
  *review(present, gone, seconds) {
    for (const track of present) {
      if (!this.of(track) && track.isSettled && isVehicle(track)) yield* this.#open(track);
    }
    for (const track of gone) {
      if (!this.of(track) && isVehicle(track)) yield* this.#open(track);
      const passage = this.of(track);
      if (passage && !passage.hasEnded) {
        passage.hasEnded = true;
        takeVerdict(passage);
        yield ["ended", passage];
      }
    }
    const memory = PARKED_COOLDOWNS * this.#cooldownSeconds;
    this.#recent = this.#recent.filter((old) => !old.hasEnded || seconds - old.track.seenUntil < memory);
  }

  of(track) {
    return this.#recent.findLast((passage) => passage.track === track);
  }

  *#open(track) {
    const text = verdict(track);
    const nearby = this.#recent.filter((passage) => this.#isStillAround(passage, track));
    const same = nearby.find((passage) => fold(passage.text) === fold(text) && (text || standsAt(passage, track)));
    if (same && track.seenUntil > same.track.seenUntil) same.track = track;
    if (same || nearby.some((passage) => isMisreading(track, passage))) return;
    const ticks = Math.max(0, ...nearby.filter((before) => ticksOver(before, track)).map((before) => before.ticks + 1));
    const passage = { id: newId(), first: track.first, track, text: "", confidence: 0, best: track.clearest, ticks };
    passage.hasEnded = ticks >= TICKS_OF_A_DISPLAY; // a clock or a counter is remembered, but not reported
    takeVerdict(passage);
    this.#recent.push(passage);
    if (!passage.hasEnded) yield ["seen", passage];
  }

  #isStillAround(passage, track) {
    const away = track.first.seconds - passage.track.seenUntil;
    return away <= this.#cooldownSeconds || (passage.track.isStanding && standsAt(passage, track));
  }
}

/** The winning text, or nothing if the plate has stayed unreadable. */
export function verdict(track) {
  const { leader, confidence } = track.vote;
  if (!leader || (confidence < LEGIBLE && !track.isSettled)) return "";
  return leader.count > 1 || leader.confidence >= SURE ? leader.text : "";
}

function takeVerdict(passage) {
  const { leader, confidence } = passage.track.vote;
  if (verdict(passage.track)) Object.assign(passage, { text: leader.text, confidence, best: leader.best });
}

function isVehicle(track) {
  if (track.isCaption) return false;
  if (verdict(track)) return track.topScore >= (track.frames > 1 ? LIKELY_PLATE_SCORE : CLEAR_SCORE);
  return track.clearFrames >= FEWEST_FRAMES_UNREAD && (track.hasMoved || track.topScore >= CLEAR_STANDING_PLATE_SCORE);
}

const standsAt = (passage, track) => !track.hasMoved && isSamePlace(passage.track.last.box, track.first.box);

function ticksOver(before, track) {
  const isAtOnce = track.first.seconds - before.track.seenUntil <= LONGEST_TICK_SECONDS;
  return isAtOnce && !before.track.hasMoved && standsAt(before, track) && isSimilar(before.text, verdict(track));
}

/** Is this a poorer view of a plate that has been reported? */
function isMisreading(track, passage) {
  if (!verdict(track)) return standsAt(passage, track);
  const { leader, confidence } = track.vote;
  if (!passage.text || !isSimilar(leader.text, passage.text)) return false;
  if (isFragment(leader.text, passage.text) && passage.text.length - leader.text.length > 1) return true;
  return leader.count < 2 || confidence < SURE;
}
