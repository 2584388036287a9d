// Checking the server's readings against their crops, which saves them as training data.

import { askServer, eventPath } from "./api.js";
import { discard, showCrop } from "./crops.js";
import { $, counted, fromTemplate, say, showEvent } from "./dom.js";
import { sureConfidence } from "./settings.js";

const CARDS = 24;
const PAGE = 100;
const MOST_PAGES = 20; // for one click

const [list, more, onlyDoubtful] = [$("#cards"), $("#more-cards"), $("#only-doubtful")];
/** The visit on show: { id, cursor, spare }. An answer to any other is dropped. */
let visit = null;

more.addEventListener("click", () => load(visit));
onlyDoubtful.addEventListener("change", () => enter());

/** With an id, show that event alone. */
export async function enter(id) {
  visit = { id, cursor: "", spare: [] };
  discard(list.children);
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
  const outcome = await (loading.id ? one(loading) : unchecked(loading)).catch((error) => error);
  if (loading !== visit) return;
  const hasFailed = outcome instanceof Error;
  if (!hasFailed) list.append(...outcome.map(cardOf));
  say($("#correct-problem"), hasFailed && outcome.message);
  $("#correct").dataset.state = hasFailed ? "down" : "live";
  more.hidden = Boolean(loading.id) || (loading.cursor === null && !loading.spare.length);
}

const one = async ({ id }) => [await askServer(eventPath(id))];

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
  const card = fromTemplate("card");
  showEvent(card, event, event.source);
  showCrop($(".crop", card), event);
  $("input", card).value = event.text;
  card.addEventListener("input", () => showOutcome(card, "", ""));
  card.addEventListener("submit", (submitted) => {
    submitted.preventDefault();
    save(card, event.id);
  });
  return card;
}

async function save(card, id) {
  try {
    const event = await askServer(`${eventPath(id)}/correction`, "PUT", { text: $("input", card).value });
    showEvent(card, event, event.source);
    showOutcome(card, "sent", event.text === event.corrected_from ? "Confirmed" : "Corrected");
    if (card.contains(document.activeElement)) card.nextElementSibling?.querySelector("input").select();
    showSaved();
  } catch (error) {
    say($(".note", card), error.message);
  }
}

function showOutcome(card, tone, text) {
  $(".badge", card).dataset.tone = tone;
  say($(".badge", card), text);
  say($(".note", card), "");
}

async function showSaved() {
  const { count = 0, folder } = await askServer("v1/corrections").catch(() => ({}));
  $("#saved").hidden = !count;
  $("#saved strong").textContent = `${counted(count, "reading")} saved.`;
  if (count) $("#saved code").textContent = `platewise train reader ${shellQuoted(folder)} --out runs/reader`;
}

const shellQuoted = (word) => (/^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
