// This device's entries, one for each vehicle, in IndexedDB: { event, crop, unsent, refusal }.
// `unsent` lists the event types that the API has not taken yet, so the store is the offline queue too.

import { STORAGE_NAME } from "./settings.js";

const VERSION = 1;
const MOST_SENT_KEPT = 200;

/** Fires "change" with the entry, or with null when many have changed. */
export const storeEvents = new EventTarget();
const otherTabs = new BroadcastChannel(STORAGE_NAME);
const tell = (entry) => storeEvents.dispatchEvent(new CustomEvent("change", { detail: entry }));
otherTabs.onmessage = ({ data }) => tell(data);

const resultOf = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

const opening = indexedDB.open(STORAGE_NAME, VERSION);
opening.onupgradeneeded = () => {
  const entries = opening.result.createObjectStore("entries", { keyPath: "event.id" });
  entries.createIndex("time", "event.first_time");
  entries.createIndex("state", ["state", "event.first_time"]);
};
const database = await resultOf(opening).catch((error) => {
  throw error.name === "VersionError" ? new Error("its entries here were saved by a newer platewise") : error;
});

const inState = (state) => IDBKeyRange.bound([state], [state, []]); // arrays sort after all strings
const reading = () => database.transaction("entries").objectStore("entries");

/** Run `work` on the store in one transaction, and announce what it returns once that is on disk. */
async function write(work) {
  const transaction = database.transaction("entries", "readwrite", { durability: "strict" });
  const committed = new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () => reject(transaction.error);
  });
  const [changed = null] = await Promise.all([work(transaction.objectStore("entries")), committed]);
  otherTabs.postMessage(changed);
  tell(changed);
}

function put(entries, entry) {
  const stored = { ...entry, state: entry.refusal ? "refused" : entry.unsent.length ? "waiting" : "sent" };
  entries.put(stored);
  return stored;
}

export const record = (event, crop) =>
  write(async (entries) => {
    const old = await resultOf(entries.get(event.id));
    const sent = await resultOf(entries.index("state").getAllKeys(inState("sent")));
    for (const id of sent.slice(0, -MOST_SENT_KEPT)) entries.delete(id);
    return put(entries, { event, crop, unsent: [...(old?.unsent ?? []), event.type] });
  });

/** The entry may have been updated or cleared while it was being sent. */
const update = (id, changesTo) =>
  write(async (entries) => {
    const entry = await resultOf(entries.get(id));
    return entry && put(entries, { ...entry, ...changesTo(entry) });
  });

export const markSent = (id, type) =>
  update(id, ({ unsent }) => ({ unsent: unsent.filter((other) => other !== type) }));

export const markRefused = (id, refusal) => update(id, () => ({ refusal }));

export const requeueRefused = () =>
  write(async (entries) => {
    const refused = await resultOf(entries.index("state").getAll(inState("refused")));
    for (const entry of refused) put(entries, { ...entry, refusal: null });
  });

export const clear = () => write((entries) => resultOf(entries.clear()));

export const oldestWaiting = () => resultOf(reading().index("state").get(inState("waiting")));

export const count = (state) => resultOf(reading().index("state").count(inState(state)));

export async function newest(most) {
  const [request, found] = [reading().index("time").openCursor(null, "prev"), []];
  for (let cursor = await resultOf(request); cursor && found.length < most; cursor = await resultOf(request)) {
    found.push(cursor.value);
    cursor.continue();
  }
  return found;
}
