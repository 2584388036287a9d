// Matching each frame's plates to the tracks so far, by place and by text.

import { constantsOf } from "../settings.js";
import { fold } from "../text/spelling.js";
import { aspect, distance, isFragment, isSimilar, LEGIBLE, ratio, SURE, size } from "./sightings.js";
import { Track } from "./tracks.js";

const {
  BETTER_VIEW,
  PATIENCE_SECONDS,
  PATIENCE_SECONDS_UNREAD,
  FEWEST_MISSES,
  REACH,
  UNKNOWN_SPEED,
  LONGEST_FIRST_STEP,
  MOST_CHANGE,
  WEAK_SCORE,
  UNCOVERED_ASPECT_RATIO,
  CERTAIN,
  FIRST_READINGS,
  SECONDS_BETWEEN_HOPELESS_READINGS,
  SECONDS_BETWEEN_CHECKS,
} = constantsOf("video.tracking");
const [SAME_TEXT, NEAR, SIMILAR_TEXT] = [0, 1, 2];

export class Tracker {
  tracks = [];
  #hiddenSeconds;

  /** A plate that vanishes while it stands is taken to be hidden, and is awaited for `hiddenSeconds`. */
  constructor(hiddenSeconds) {
    this.#hiddenSeconds = Math.max(hiddenSeconds, PATIENCE_SECONDS);
  }

  /** Which of a frame's plates could tell something new. */
  needsReading(unread) {
    return this.#match(unread).map((track, index) => !track || needsReading(track, unread[index]));
  }

  /** Take in all the plates of one frame. */
  update(sightings) {
    const matches = this.#match(sightings);
    for (const track of this.tracks) track.misses += 1;
    sightings.forEach((sighting, index) => {
      if (matches[index]) matches[index].add(sighting);
      else if (sighting.text !== null) this.tracks.push(new Track(sighting));
    });
  }

  removeGone(seconds) {
    const gone = this.tracks.filter(
      (track) => track.misses >= FEWEST_MISSES && seconds - track.seenUntil > this.#patience(track),
    );
    this.tracks = this.tracks.filter((track) => !gone.includes(track));
    return gone;
  }

  #patience(track) {
    if (track.isStanding && track.isSettled) return this.#hiddenSeconds;
    return track.vote.confidence >= LEGIBLE ? PATIENCE_SECONDS : PATIENCE_SECONDS_UNREAD;
  }

  /** Each sighting's track or null, pairing the likeliest first. */
  #match(sightings) {
    const pairs = sightings
      .flatMap((sighting, index) => this.tracks.map((track) => ({ index, track, cost: costOf(track, sighting) })))
      .filter(({ cost }) => cost)
      .sort((a, b) => a.cost[0] - b.cost[0] || a.cost[1] - b.cost[1]);
    const matches = sightings.map(() => null);
    for (const { index, track } of pairs) if (!matches.includes(track)) matches[index] ??= track;
    return matches;
  }
}

/** A rank and the distance within it; null if this is another plate. */
function costOf(track, sighting) {
  const forecast = track.boxAt(sighting.seconds);
  const apart = Math.min(distance(forecast, sighting.box), distance(track.last.box, sighting.box));
  const { leader } = track.vote;
  let isAlike = false;
  if (leader && sighting.text && Math.min(leader.confidence, sighting.confidence) >= LEGIBLE) {
    if (fold(sighting.text) === fold(leader.text)) return [SAME_TEXT, apart];
    if (isAnotherPlate(track, sighting)) return null;
    isAlike = isSimilar(sighting.text, leader.text);
  }
  const elapsed = sighting.seconds - track.seenUntil;
  if (track.misses && elapsed > PATIENCE_SECONDS_UNREAD) return apart < REACH && isAlike ? [NEAR, apart] : null;
  const step =
    track.frames === 1 ? Math.min(UNKNOWN_SPEED * elapsed, LONGEST_FIRST_STEP) : distance(track.last.box, forecast) / 2;
  const reach = sighting.score < WEAK_SCORE && sighting.confidence < LEGIBLE ? REACH / 2 : REACH + step;
  const change = Math.max(ratio(size(forecast), size(sighting.box)), ratio(aspect(forecast), aspect(sighting.box)));
  if (apart < reach && change < MOST_CHANGE)
    return [NEAR, distance(forecast, sighting.box) + Math.min(track.misses, 1)];
  return isAlike ? [SIMILAR_TEXT, apart] : null;
}

/** Is a text that differs from the track's another plate, rather than a misreading or a correction? */
function isAnotherPlate(track, sighting) {
  const { leader } = track.vote;
  const confidence = Math.min(leader.confidence, sighting.confidence);
  if (confidence < SURE || isFragment(sighting.text, leader.text) || isFragment(leader.text, sighting.text))
    return false;
  const isUnbroken = track.leadsTo(sighting);
  if (isUnbroken && (!track.isSettled || size(sighting.box) > BETTER_VIEW * size(leader.best.box))) return false;
  if (!isSimilar(sighting.text, leader.text) || confidence >= CERTAIN) return true;
  return !isUnbroken && (track.misses > 0 || track.isSettled);
}

function needsReading(track, sighting) {
  if (!track.leadsTo(sighting)) return true;
  const { lastRead } = track;
  const sinceRead = sighting.seconds - lastRead.seconds;
  if (!track.isSettled) {
    if (track.isWaiting) return sinceRead >= SECONDS_BETWEEN_CHECKS;
    const isPromising = track.readings < FIRST_READINGS || lastRead.confidence >= LEGIBLE;
    return isPromising || sinceRead >= SECONDS_BETWEEN_HOPELESS_READINGS;
  }
  return (
    track.isDisputed ||
    size(sighting.box) > BETTER_VIEW * size(lastRead.box) ||
    aspect(sighting.box) > UNCOVERED_ASPECT_RATIO * aspect(lastRead.box) ||
    (lastRead.atEdge && !sighting.atEdge) ||
    (track.isInDoubt && sinceRead >= SECONDS_BETWEEN_CHECKS)
  );
}
