// The user's settings, kept in this browser.

export const { hasServer, regions, sureConfidence } = await (await fetch("generated/page.json")).json();
export const settingsEvents = new EventTarget();

const VERSION = 1;
const HOME = new URL(".", location.href);
export const STORAGE_NAME = `platewise ${HOME.pathname}`;

const stored = () => JSON.parse(localStorage.getItem(STORAGE_NAME));
if (stored()?.version > VERSION) throw new Error("its settings here were saved by a newer platewise");

export const settings = {
  version: VERSION,
  api: hasServer ? HOME.href : "",
  token: "",
  device: `device-${Math.random().toString(36).slice(2, 6)}`,
  region: "",
  sendCrops: false,
  ...stored(),
};
saveSettings({});

export function saveSettings(changes) {
  localStorage.setItem(STORAGE_NAME, JSON.stringify({ ...settings, ...changes }));
  adopt();
}

function adopt() {
  Object.assign(settings, stored());
  settingsEvents.dispatchEvent(new Event("change"));
}

// Another tab must not go on sending crops, or to the old address.
addEventListener("storage", ({ key }) => key === STORAGE_NAME && adopt());

export const chosenRegions = () => regions.find(({ code }) => code === settings.region)?.members ?? [];
