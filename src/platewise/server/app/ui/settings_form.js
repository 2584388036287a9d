// The settings page.

import { apiHost, askServer, isLoopback, serverAddress } from "./api.js";
import { $, say } from "./dom.js";
import { regions, saveSettings, settings } from "./settings.js";

const KINDS = { group: "Groups", country: "Countries", state: "States and provinces" };

const [form, outcome] = [$("#settings-form"), $("#settings-outcome")];
const { api, token, device, region, sendCrops } = form.elements;

for (const [kind, label] of Object.entries(KINDS)) {
  const group = Object.assign(document.createElement("optgroup"), { label });
  const choices = regions.filter((choice) => choice.kind === kind);
  group.append(...choices.map(({ code, name }) => new Option(`${name} (${code})`, code)));
  region.append(group);
}
form.addEventListener("input", () => showOutcome("", ""));
form.addEventListener("submit", (event) => {
  event.preventDefault();
  save().catch((error) => showOutcome("refused", error.message));
});

export function enter() {
  for (const field of [api, token, device, region]) field.value = settings[field.name];
  sendCrops.checked = settings.sendCrops;
  showOutcome("", "");
}

async function save() {
  if (!/^[!-~]*$/.test(token.value.trim()))
    throw new Error("A token has only ASCII letters, digits and signs, and no spaces.");
  const name = device.value
    .replace(/\p{Cc}/gu, " ")
    .trim()
    .toWellFormed();
  if (!name) throw new Error("Give this device a name.");
  saveSettings({
    api: addressOf(api.value.trim()),
    token: token.value.trim(),
    device: name,
    region: region.value,
    sendCrops: sendCrops.checked,
  });
  enter();
  showOutcome("sent", "Saved.");
  if (!serverAddress()) return;
  await askServer("v1/sources").then(
    () => showOutcome("sent", `Saved, and connected to ${apiHost()}.`),
    (error) => showOutcome("waiting", `Saved. ${error.message}`),
  );
}

function addressOf(typed) {
  if (!typed) return "";
  const whole = typed.includes("://") ? typed : `${location.protocol}//${typed}`;
  const url = URL.canParse(whole) && !/\s/.test(whole) && new URL(whole);
  if (!url || !/^https?:$/.test(url.protocol))
    throw new Error("The API address should look like https://gate.example.org:8080.");
  if (url.username || url.password)
    throw new Error("Browsers send no login that is part of an address. Use the token.");
  if (location.protocol === "https:" && url.protocol === "http:" && !isLoopback(url)) {
    throw new Error("A page on HTTPS can send only to an address on HTTPS.");
  }
  return url.href;
}

function showOutcome(tone, text) {
  outcome.dataset.tone = tone;
  say(outcome, text);
}
