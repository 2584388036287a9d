// The card on which a person checks one plate.

import { $, fromTemplate, say } from "./dom.js";

/** `save(text, verdict)` sends what the person says, and resolves to a word for the outcome. */
export function newCard(text, save) {
  const card = fromTemplate("card");
  const input = $("input", card);
  input.value = text;

  async function decide(verdict) {
    try {
      showOutcome(card, "sent", await save(input.value, verdict));
      if (card.contains(document.activeElement)) card.nextElementSibling?.querySelector("input").select();
    } catch (error) {
      say($(".note", card), error.message);
    }
  }

  card.addEventListener("input", () => showOutcome(card, "", ""));
  card.addEventListener("submit", (submitted) => {
    submitted.preventDefault();
    decide("plate");
  });
  for (const button of $(".verdicts", card).children) button.addEventListener("click", () => decide(button.value));
  return card;
}

function showOutcome(card, tone, text) {
  $(".badge", card).dataset.tone = tone;
  say($(".badge", card), text);
  say($(".note", card), "");
}
