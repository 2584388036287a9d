// The plates that `platewise label` gave to a data set, the most doubtful first.

import { askServer } from "./api.js";
import { newCard } from "./cards.js";
import { showCropOf } from "./crops.js";
import { $, counted, say, showReading } from "./dom.js";
import { sureConfidence } from "./settings.js";

const REVIEW = "v1/review";
const OUTCOMES = { illegible: "Illegible", not_a_plate: "Removed" };

/** The next cards of a visit, whose cursor this moves on; null if the server has no data set under review. */
export async function reviewCards(visit, limit, onlyDoubtful) {
  const page = await askServer(`${REVIEW}?${new URLSearchParams({ limit, cursor: visit.cursor })}`).catch((error) => {
    if (error.status !== 404) throw error;
  });
  if (!page) return null;
  const plates = page.plates.filter(({ confidence }) => !onlyDoubtful || confidence < sureConfidence);
  visit.cursor = plates.length === page.plates.length ? page.next : null;
  $("#correct").classList.add("reviewing");
  showCount(page.unchecked);
  return plates.map(cardOf);
}

function cardOf(plate) {
  const path = `${REVIEW}/${encodeURIComponent(plate.id)}`;
  const card = newCard(plate.rows.join("/") || plate.text, async (text, verdict) => {
    const saved = await askServer(path, "PUT", { text, verdict });
    showReading(card, { text: saved.text, corrected_from: plate.text }, plate.image);
    showCount(saved.unchecked);
    return OUTCOMES[verdict] ?? (saved.text === plate.text ? "Confirmed" : "Corrected");
  });
  showReading(card, plate, plate.image);
  showCropOf($(".crop", card), path);
  $(".verdicts", card).hidden = false;
  return card;
}

function showCount(unchecked) {
  say($("#reviewed"), `${counted(unchecked, "model-labelled plate")} left to check, the most doubtful first.`);
}
