// Sends waiting entries to the API, oldest first, and tries again until each is taken.

import { postEvent } from "./api.js";
import { settings, settingsEvents } from "./settings.js";
import { markRefused, markSent, oldestWaiting, requeueRefused, storeEvents } from "./store.js";

const [FIRST_RETRY_SECONDS, LONGEST_RETRY_SECONDS] = [1, 30];
// These are about one event, which must not hold up the others.
const REFUSALS = [400, 413, 422];

/** `problem` says why entries wait. Fires "change". */
export const courier = Object.assign(new EventTarget(), { problem: "" });

let wake = () => {};

export async function startCourier() {
  const retryAll = () => requeueRefused().then(() => wake());
  settingsEvents.addEventListener("change", retryAll);
  addEventListener("online", () => wake());
  document.addEventListener("visibilitychange", () => wake());
  storeEvents.addEventListener("change", () => courier.problem || wake());
  await requeueRefused();

  for (let retrySeconds = FIRST_RETRY_SECONDS; ; ) {
    // Made before sending, so that a wake-up meanwhile is not missed.
    const woken = new Promise((resolve) => {
      wake = resolve;
    });
    courier.problem = await sendAll().then(
      () => "",
      (error) => error.message,
    );
    courier.dispatchEvent(new Event("change"));
    const timer = courier.problem ? setTimeout(wake, retrySeconds * 1000) : undefined;
    retrySeconds = courier.problem ? Math.min(2 * retrySeconds, LONGEST_RETRY_SECONDS) : FIRST_RETRY_SECONDS;
    await woken;
    clearTimeout(timer);
  }
}

async function sendAll() {
  for (let entry = await oldestWaiting(); entry && settings.api; entry = await oldestWaiting()) {
    const [{ id }, [type]] = [entry.event, entry.unsent];
    try {
      await postEvent({ ...entry.event, type, ...(settings.sendCrops && { crop_jpeg: base64(entry.crop) }) });
      await markSent(id, type);
    } catch (error) {
      if (!REFUSALS.includes(error.status)) throw error;
      await markRefused(id, error.message);
    }
  }
}

const base64 = (buffer) => btoa(Array.from(new Uint8Array(buffer), (byte) => String.fromCharCode(byte)).join(""));
