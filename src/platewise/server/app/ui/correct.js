// Checking the server's readings against their crops, which saves them as training data.
// A server that was started with --review shows its data set here in their place.

import { askServer, eventPath } from "./api.js";
import { newCard } from "./cards.js";
import { discard, showCrop } from "./crops.js";
import { $, counted, say, showEvent } from "./dom.js";
import { reviewCards } from "./review.js";
import { sureConfidence } from "./settings.js";

const CARDS = 24;
const PAGE = 100;
const MOST_PAGES = 20; // for one click

const [list, more, onlyDoubtful] = [$("#cards"), $("#more-cards"), $("#only-doubtful")];
/** The visit on show: { id, cursor, spare, hasNoReview }. An answer to any other is dropped. */
let visit = null;

more.addEventListener("click", () => load(visit));
onlyDoubtful.addEventListener("change", () => enter());

/** With an id, show that event alone. */
export async function enter(id) {
  visit = { id, cursor: "", spare: [] };
  discard(list.children);
  $("#correct").classList.remove("reviewing");
  $("#reviewed").hidden = true;
  $("#correct").classList.toggle("single", Boolean(id));
  await Promise.all([load(visit), showSaved()]);
  if (id) $("input", list)?.select();
}

export function leave() {
  visit = null;
}

async function load(loading) {
  $("#correct").dataset.state = "loading";
  more.hidden = true;
  const outcome = await nextCards(loading).catch((error) => error);
  if (loading !== visit) return;
  const hasFailed = outcome instanceof Error;
  if (!hasFailed) list.append(...outcome);
  say($("#correct-problem"), hasFailed && outcome.message);
  $("#correct").dataset.state = hasFailed ? "down" : "live";
  more.hidden = Boolean(loading.id) || (loading.cursor === null && !loading.spare.length);
}

async function nextCards(loading) {
  if (loading.id) return [cardOf(await askServer(eventPath(loading.id)))];
  const cards = loading.hasNoReview ? null : await reviewCards(loading, CARDS, onlyDoubtful.checked);
  loading.hasNoReview = !cards;
  return cards ?? (await unchecked(loading)).map(cardOf);
}

async function unchecked(loading) {
  const isWanted = ({ crop_url, corrected_from, confidence }) =>
    crop_url && corrected_from === null && (!onlyDoubtful.checked || confidence < sureConfidence);
  for (let pages = 0; pages < MOST_PAGES && loading.cursor !== null && loading.spare.length < CARDS; pages++) {
    const { events, next } = await askServer(
      `v1/events?${new URLSearchParams({ limit: PAGE, cursor: loading.cursor })}`,
    );
    loading.spare.push(...events.filter(isWanted));
    loading.cursor = next;
  }
  return loading.spare.splice(0, CARDS);
}

function cardOf(event) {
  const card = newCard(event.text, async (text) => {
    const saved = await askServer(`${eventPath(event.id)}/correction`, "PUT", { text });
    showEvent(card, saved, saved.source);
    showSaved();
    return saved.text === saved.corrected_from ? "Confirmed" : "Corrected";
  });
  showEvent(card, event, event.source);
  showCrop($(".crop", card), event);
  return card;
}

async function showSaved() {
  const { count = 0, folder } = await askServer("v1/corrections").catch(() => ({}));
  $("#saved").hidden = !count;
  $("#saved strong").textContent = `${counted(count, "reading")} saved.`;
  if (count) $("#saved code").textContent = `platewise train reader ${shellQuoted(folder)} --out runs/reader`;
}

const shellQuoted = (word) => (/^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
