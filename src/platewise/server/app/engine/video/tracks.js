// One plate, followed from frame to frame.

import { highest } from "../numbers.js";
import { constantsOf } from "../settings.js";
import { fold } from "../text/spelling.js";
import { centre, distance, isFragment, isSamePlace, LEGIBLE, offset, ratio, SURE, size } from "./sightings.js";
import { Vote } from "./voting.js";

const {
  CLEAR_SCORE,
  CLEAR_SIZE,
  SMALLEST_SIZE,
  LONGEST_STEP_SECONDS,
  LONGEST_FORECAST_SECONDS,
  SMOOTHING_SECONDS,
  SECONDS_TO_STAND,
  SECONDS_TO_WAIT,
  CLEAR_SHARE,
  TRAVEL,
  CAPTION_DRIFT,
  GROWTH,
} = constantsOf("video.tracks");

export class Track {
  velocity = [0, 0];
  frames = 0;
  readings = 0;
  misses = 0;
  topScore = 0;
  clearFrames = 0;
  hasMoved = false;
  isInDoubt = false;
  vote = new Vote();
  #readingsLikeCaption = 0;

  constructor(sighting) {
    this.first = this.last = this.lastRead = this.clearest = this.stopped = sighting;
    this.add(sighting);
  }

  add(sighting) {
    const elapsed = sighting.seconds - this.seenUntil;
    if (elapsed > 0) this.velocity = this.#velocityTo(sighting.box, elapsed);
    if (!isSamePlace(this.stopped.box, sighting.box)) this.stopped = sighting;
    this.last = sighting;
    this.misses = 0;
    this.frames += 1;
    this.topScore = Math.max(this.topScore, sighting.score);
    // Only full searches count, or a fast device would report lettering that flits past as a vehicle.
    this.clearFrames += !sighting.isQuick && sighting.score >= CLEAR_SCORE && size(sighting.box) >= SMALLEST_SIZE;
    this.hasMoved ||= this.direction !== null;
    if (sighting.text === null) return;
    this.lastRead = sighting;
    this.isInDoubt = false;
    this.clearest = highest([this.clearest, sighting], ({ score, box }) => score * size(box));
    this.readings += 1;
    if (sighting.likeCaption) this.#readingsLikeCaption += 1;
    this.vote.add(sighting);
  }

  /** Where the plate should be, if it keeps its speed and its size. */
  boxAt(seconds) {
    const ahead = Math.min(seconds - this.seenUntil, LONGEST_FORECAST_SECONDS);
    return this.last.box.map((side, i) => side + this.velocity[i % 2] * ahead);
  }

  /** Does the track run on to this sighting without a gap or a jump? */
  leadsTo({ box, seconds }) {
    return !this.misses && seconds - this.seenUntil <= LONGEST_STEP_SECONDS && isSamePlace(this.boxAt(seconds), box);
  }

  get seenUntil() {
    return this.last.seconds;
  }

  get isStanding() {
    return this.seenUntil - this.stopped.seconds >= SECONDS_TO_STAND;
  }

  get isWaiting() {
    return this.seenUntil - this.stopped.seconds >= SECONDS_TO_WAIT;
  }

  /** The vote is won, or it is as good as it will get. */
  get isSettled() {
    if (this.vote.isSettled) return true;
    const { leader } = this.vote;
    if (!leader || leader.count < 2 || !this.isWaiting || size(this.last.box) < CLEAR_SIZE) return false;
    return this.vote.confidence >= Math.max(LEGIBLE, CLEAR_SHARE * leader.confidence);
  }

  get isCaption() {
    const staysPut = offset(this.first.box, this.last.box).every((way, axis) => Math.abs(way) < CAPTION_DRIFT[axis]);
    return 2 * this.#readingsLikeCaption > this.readings && staysPut;
  }

  /** The last reading was sure of another text than the leading one. */
  get isDisputed() {
    const [{ leader }, { text, confidence }] = [this.vote, this.lastRead];
    return (
      Boolean(leader && text) &&
      confidence >= SURE &&
      fold(text) !== fold(leader.text) &&
      !isFragment(text, leader.text)
    );
  }

  get direction() {
    const [start, end] = [this.first.box, this.last.box];
    if (distance(start, end) >= TRAVEL) {
      const [across, down] = offset(start, end);
      if (Math.abs(across) > Math.abs(down)) return across > 0 ? "right" : "left";
      return down > 0 ? "down" : "up";
    }
    const [wider, taller] = [0, 1].map((i) => (end[i + 2] - end[i] + 1) / (start[i + 2] - start[i] + 1));
    if (Math.min(ratio(wider, 1), ratio(taller, 1)) < GROWTH || wider > 1 !== taller > 1) return null;
    return wider > 1 ? "towards" : "away";
  }

  #velocityTo(box, elapsed) {
    const trust = this.frames === 1 ? 1 : Math.min(elapsed / SMOOTHING_SECONDS, 1);
    const [before, now] = [centre(this.last.box), centre(box)];
    return this.velocity.map((speed, axis) => speed + trust * ((now[axis] - before[axis]) / elapsed - speed));
  }
}
