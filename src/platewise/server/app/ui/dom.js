// Text from users and servers reaches the page only as text nodes.

import { sureConfidence } from "./settings.js";

export const $ = (selector, within = document) => within.querySelector(selector);

export const fromTemplate = (id) => document.getElementById(id).content.firstElementChild.cloneNode(true);

/** Show a text in an element, or hide the element if there is none. */
export function say(element, text) {
  if (element.textContent !== (text || "")) element.textContent = text || ""; // or screen readers would repeat it
  element.hidden = !text;
}

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export function showBlob(image, blob) {
  const url = URL.createObjectURL(blob);
  image.src = url;
  const release = () => URL.revokeObjectURL(url);
  return image.decode().then(release, release);
}

const TIME = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });
const DAY_AND_TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** Fill in what every view of an event has: its plate, its time and some facts. */
export function showEvent(element, event, ...facts) {
  const [time, seen] = [$("time", element), new Date(event.first_time)];
  time.dateTime = event.first_time;
  time.textContent = (seen.toDateString() === new Date().toDateString() ? TIME : DAY_AND_TIME).format(seen);
  showReading(element, event, ...facts);
}

/** The same without a time. */
export function showReading(element, event, ...facts) {
  const plate = $(".plate", element);
  plate.textContent = event.formatted || event.text || "Unreadable";
  plate.classList.toggle("unreadable", !event.text);
  const isMeasured = event.text && typeof event.corrected_from !== "string";
  plate.classList.toggle("doubtful", Boolean(isMeasured) && event.confidence < sureConfidence);
  const all = [...facts, isMeasured && `${Math.floor(event.confidence * 100)}%\u00a0sure`];
  $(".facts", element).textContent = all.filter(Boolean).join(" · ");
}
