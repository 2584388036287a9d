// From a reader's class probabilities to hypotheses: { text, probability }, best first.

import { bestFirst } from "../numbers.js";
import { constantsOf } from "../settings.js";

const { BEAM, BLANK, LEAST_CLASS_PROBABILITY, LEAST_TEXT_PROBABILITY, MOST_CHOICES } = constantsOf("text.ctc");

/** `probabilities` is flat, by row, column and class. Class `i` is `tokens[i - 1]`. */
export function decode(probabilities, rows, tokens) {
  const rowLength = probabilities.length / rows;
  let readings = [{ text: "", probability: 1 }];
  for (let start = 0; start < probabilities.length; start += rowLength) {
    const beam = search(choicesByColumn(probabilities.subarray(start, start + rowLength), tokens.length + 1));
    readings = readings.flatMap(({ text, probability }) =>
      beam.map(([prefix, ends]) => ({ text: text + spell(prefix, tokens), probability: probability * total(ends) })),
    );
  }
  return merged(bestFirst(readings, (reading) => reading.probability).slice(0, BEAM));
}

/** One hypothesis for each text, best first. */
export function merged(hypotheses) {
  const totals = new Map();
  for (const { text, probability } of hypotheses) totals.set(text, (totals.get(text) ?? 0) + probability);
  const all = Array.from(totals, ([text, probability]) => ({ text, probability }));
  return bestFirst(all, (hypothesis) => hypothesis.probability);
}

// A prefix is a string with one code unit for each class, so that it can be a key.
const spell = (prefix, tokens) => prefix.replace(/./gs, (unit) => tokens[unit.charCodeAt(0) - 1]);
const total = ({ closed, open }) => closed + open;

function choicesByColumn(row, classes) {
  const likely = row.filter((probability) => probability >= LEAST_CLASS_PROBABILITY);
  const least = likely.length > MOST_CHOICES ? likely.sort().at(-MOST_CHOICES) : LEAST_CLASS_PROBABILITY;
  const columns = [];
  for (let start = 0; start < row.length; start += classes) {
    const column = row.subarray(start, start + classes);
    const bar = Math.min(
      least,
      column.reduce((a, b) => Math.max(a, b)),
    );
    const choices = [];
    column.forEach((probability, label) => {
      if (probability >= bar) choices.push([label, probability]);
    });
    columns.push(choices);
  }
  return columns;
}

/** Prefix beam search. A prefix is `closed` if it ends in a blank, and `open` if not. */
function search(columns) {
  let beam = [["", { closed: 1, open: 0 }]];
  for (const choices of columns) {
    const grown = new Map();
    const endsOf = (prefix) => grown.get(prefix) ?? grown.set(prefix, { closed: 0, open: 0 }).get(prefix);
    for (const [prefix, { closed, open }] of beam) {
      for (const [label, probability] of choices) {
        const unit = String.fromCharCode(label);
        if (label === BLANK) {
          endsOf(prefix).closed += (closed + open) * probability;
        } else if (prefix.endsWith(unit)) {
          endsOf(prefix).open += open * probability;
          endsOf(prefix + unit).open += closed * probability;
        } else {
          endsOf(prefix + unit).open += (closed + open) * probability;
        }
      }
    }
    const best = bestFirst(grown, ([, ends]) => total(ends)).slice(0, BEAM);
    beam = best.filter(([, ends]) => total(ends) >= total(best[0][1]) * LEAST_TEXT_PROBABILITY);
  }
  return beam;
}
