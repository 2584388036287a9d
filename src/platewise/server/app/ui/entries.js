// The list of what this device has read, and how far its delivery has come.

import { apiHost } from "./api.js";
import { courier } from "./courier.js";
import { $, counted, fromTemplate, say, showBlob, showEvent } from "./dom.js";
import { settings, settingsEvents } from "./settings.js";
import * as store from "./store.js";

const MOST_SHOWN = 200;
const STATE_NAMES = { sent: "Sent", waiting: "Waiting", refused: "Refused" };

const list = $("#entries");

export async function startEntries() {
  store.storeEvents.addEventListener("change", ({ detail: entry }) => (entry ? showEntry(entry) : showAll()));
  store.storeEvents.addEventListener("change", showDelivery);
  courier.addEventListener("change", showDelivery);
  settingsEvents.addEventListener("change", showAll);
  $("#clear").addEventListener("click", clear);
  await showAll();
}

export async function keep(reports) {
  for (const { event, crop } of reports) {
    await store.record({ ...event, source: settings.device }, crop);
    if (event.type === "seen") $("#announcer").textContent = [...event.text].join(" ") || "An unreadable plate";
  }
}

async function showAll() {
  list.replaceChildren(...(await store.newest(MOST_SHOWN)).map((entry) => filled(fromTemplate("row"), entry)));
}

function showEntry(entry) {
  const rows = [...list.children];
  const shown = rows.find((row) => row.dataset.id === entry.event.id);
  if (shown) return filled(shown, entry);
  const older = rows.find((row) => $("time", row).dateTime <= entry.event.first_time);
  list.insertBefore(filled(fromTemplate("row"), entry), older ?? null);
  list.children[MOST_SHOWN]?.remove();
}

function filled(row, { event, crop, state, refusal }) {
  if (row.dataset.type !== event.type) showBlob($("img", row), new Blob([crop], { type: "image/jpeg" }));
  Object.assign(row.dataset, { id: event.id, type: event.type });
  showEvent(row, event);
  say($(".note", row), refusal);
  say($(".badge", row), (settings.api || state === "sent") && STATE_NAMES[state]);
  $(".badge", row).dataset.tone = state;
  return row;
}

async function showDelivery() {
  const [waiting, refused] = await Promise.all([store.count("waiting"), store.count("refused")]);
  const [tone, text] = delivery(waiting, refused);
  $("#delivery").dataset.tone = tone;
  say($("#delivery"), text);
}

function delivery(waiting, refused) {
  if (!settings.api) return ["", "Kept on this device. To send readings on, set an API in Settings."];
  if (waiting && courier.problem)
    return ["waiting", `${courier.problem} ${counted(waiting, "reading")} will be sent later.`];
  if (refused) return ["refused", `${apiHost()} refused ${counted(refused, "reading")}.`];
  return [
    "sent",
    `Readings go to ${apiHost()}, ${settings.sendCrops ? "with a crop of each plate" : "without pictures"}.`,
  ];
}

async function clear() {
  const unsent = (await store.count("waiting")) + (await store.count("refused"));
  if (unsent && !confirm(`Delete all entries? ${counted(unsent, "reading")} not yet sent will be lost.`)) return;
  await store.clear();
}
