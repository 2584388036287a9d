// The vote over the readings of one plate. They weigh by confidence and by size.

import { bestFirst, clamp, highest, sum } from "../numbers.js";
import { constantsOf } from "../settings.js";
import { fold } from "../text/spelling.js";
import { aspect, isFragment, LEGIBLE, ratio, SURE, size } from "./sightings.js";

const {
  CLEAR_SIZE,
  WINNING_LEAD,
  SECONDS_TO_SETTLE,
  SECONDS_TO_SETTLE_IF_PARTIAL,
  SHORT_TEXT,
  HIDDEN_ASPECT_RATIO,
  MOST_TEXTS,
} = constantsOf("video.voting");

/** The readings that gave one text, but for O/0 and I/1. `text` and `best` are of the heaviest spelling. */
class Tally {
  count = 0;
  weight = 0;
  confidence = 0;
  #spellings = new Map();

  add(sighting) {
    const { weight, best } = this.#spellings.get(sighting.text) ?? { weight: 0, best: sighting };
    this.#spellings.set(sighting.text, {
      weight: weight + weightOf(sighting),
      best: highest([best, sighting], weightOf),
    });
    this.best = highest([...this.#spellings.values()], (spelling) => spelling.weight).best;
    this.text = this.best.text;
    this.first ??= sighting;
    this.last = sighting;
    this.count += 1;
    this.weight += weightOf(sighting);
    this.confidence = Math.max(this.confidence, sighting.confidence);
  }
}

export class Vote {
  #tallies = [];

  add(sighting) {
    if (!sighting.text) return;
    const tally = this.#tallies.find(({ text }) => fold(text) === fold(sighting.text)) ?? this.#newTally();
    tally.add(sighting);
  }

  get leader() {
    return this.#ranking[0];
  }

  /** The leader's confidence, less the share of the vote that went to others. */
  get confidence() {
    const ranking = this.#ranking;
    const total = sum(ranking, ({ weight }) => weight ** 2);
    return total ? (ranking[0].confidence * ranking[0].weight ** 2) / total : 0;
  }

  get isSettled() {
    const [leader, second] = this.#ranking;
    if (!leader || leader.confidence < SURE) return false;
    const lead = leader.weight - (second?.weight ?? 0);
    const wait = this.#secondsToSettle(leader);
    return (
      lead > WINNING_LEAD * Math.max(size(leader.best.box), CLEAR_SIZE) &&
      leader.last.seconds - leader.first.seconds >= wait
    );
  }

  #newTally() {
    if (this.#tallies.length >= MOST_TEXTS) {
      const weakest = highest(this.#tallies, ({ weight }) => -weight);
      this.#tallies = this.#tallies.filter((tally) => tally !== weakest);
    }
    this.#tallies.push(new Tally());
    return this.#tallies.at(-1);
  }

  /** Best first, without the texts that were read while part of the plate was hidden. */
  get #ranking() {
    const whole = this.#tallies.filter((tally) => !this.#tallies.some((other) => isPartOf(tally, other)));
    return bestFirst(whole, ({ weight }) => weight);
  }

  /** A plate that comes out from behind something reads as a short text first, and then as ever longer ones. */
  #secondsToSettle(leader) {
    if (leader.last.atEdge || leader.text.length <= SHORT_TEXT) return SECONDS_TO_SETTLE_IF_PARTIAL;
    const secondsACharacter = this.#tallies
      .filter(({ text, confidence }) => confidence >= LEGIBLE && isFragment(text, leader.text))
      .map(({ text, first }) => (leader.first.seconds - first.seconds) / (leader.text.length - text.length));
    return clamp(2 * Math.max(0, ...secondsACharacter), SECONDS_TO_SETTLE, SECONDS_TO_SETTLE_IF_PARTIAL);
  }
}

const weightOf = (sighting) => sighting.confidence ** 2 * size(sighting.box);

const isPartOf = (part, whole) =>
  whole.confidence >= SURE &&
  isFragment(part.text, whole.text) &&
  ratio(aspect(part.best.box), aspect(whole.best.box)) > HIDDEN_ASPECT_RATIO;
