// National plate formats, from the layouts that Python expands, likeliest first.

import { sum } from "../numbers.js";
import { settings } from "../settings.js";

const { sets, layouts } = settings.formats;
const byLength = new Map();
for (const [region, probability, slots, template] of layouts) {
  if (!byLength.has(slots.length)) byLength.set(slots.length, []);
  byLength.get(slots.length).push({ region, probability, slots: slots.map((set) => sets[set]), template });
}

function fitting(text) {
  const characters = [...text];
  const fits = ({ slots }) => slots.every((slot, place) => slot.includes(characters[place]));
  return byLength.get(characters.length)?.filter(fits) ?? [];
}

/** The chance that a plate from anywhere has this text. */
export const likelihood = (text) => sum(fitting(text), (layout) => layout.probability);

/** The likeliest of `regions` for a text, and the text with its separators; null if it fits none. */
export function match(text, regions) {
  const layout = regions.length ? fitting(text).find(({ region }) => regions.includes(region)) : null;
  const characters = [...text];
  return layout ? { region: layout.region, formatted: layout.template.replace(/#/g, () => characters.shift()) } : null;
}
