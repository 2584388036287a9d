// The server's event log: searchable, and live.

import { askServer } from "./api.js";
import { discard, showCrop } from "./crops.js";
import { $, fromTemplate, say, showEvent } from "./dom.js";

const PAGE = 50;
const POLL_SECONDS = 1;
const TYPING_SECONDS = 0.2;
const MOST_ROWS = 1000;
const DIRECTIONS = new Map(
  Object.entries({ left: "←", right: "→", up: "↑", down: "↓", towards: "approaching", away: "leaving" }),
);

const [form, list, more] = [$("#search"), $("#events"), $("#more-events")];
/** The search on show: { query, revision, next }. An answer to any other is dropped. */
let search = null;
let timer;

form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", () => startSearch(TYPING_SECONDS));
more.addEventListener("click", showOlder);

export const enter = () => startSearch(0);

export function leave() {
  clearTimeout(timer);
  search = null;
}

function startSearch(delaySeconds) {
  leave();
  search = { query: queryOf(Object.fromEntries(new FormData(form))) };
  timer = setTimeout(poll, delaySeconds * 1000, search);
}

function queryOf({ plate, since, until, ...others }) {
  const query = { ...others, limit: PAGE };
  const typed = plate.trim();
  if (typed) query.plate = others.near || typed.includes("*") ? typed : `*${typed}*`;
  if (since) query.since = new Date(`${since}T00:00`).toJSON() ?? "";
  if (until) query.until = new Date(`${until}T24:00`).toJSON() ?? "";
  return query;
}

/** Null if the call failed, or if the user has moved on. */
async function ask(asking, extra) {
  try {
    const page = await askServer(`v1/events?${new URLSearchParams({ ...asking.query, ...extra })}`);
    if (asking !== search) return null;
    say($("#log-problem"), "");
    $("#log").dataset.state = "live";
    return page;
  } catch (error) {
    if (asking !== search) return null;
    say($("#log-problem"), error.message);
    $("#log").dataset.state = "down";
    if (asking.revision === undefined) showFirstPage(asking, { events: [], next: null });
    return null;
  }
}

async function poll(asking) {
  const isFirst = asking.revision === undefined;
  const page = document.hidden ? null : await ask(asking, isFirst ? {} : { after: asking.revision });
  if (asking !== search) return;
  if (page) {
    if (isFirst) showFirstPage(asking, page);
    else page.events.forEach(upsert);
    if (isFirst || page.events.length) showSources();
    asking.revision = page.revision;
  }
  if (list.children.length > MOST_ROWS && !scrollY) return startSearch(0); // a screen that is left on for weeks
  timer = setTimeout(poll, POLL_SECONDS * 1000, asking);
}

function showFirstPage(asking, page) {
  discard(list.children);
  const isFiltered = [...new FormData(form).values()].some(Boolean);
  $("#no-events").textContent = isFiltered
    ? "No event matches this search."
    : "No events yet. They appear here as vehicles pass.";
  addPage(asking, page);
}

function addPage(asking, { events, next }) {
  events.forEach(upsert);
  asking.next = next;
  more.hidden = !next;
}

async function showOlder() {
  const asking = search;
  const page = asking.next && (await ask(asking, { cursor: asking.next }));
  if (page) addPage(asking, page);
}

function upsert(event) {
  const rows = [...list.children];
  let row = rows.find(({ dataset }) => dataset.id === event.id);
  if (!row) {
    row = fromTemplate("row");
    const time = Date.parse(event.first_time);
    Object.assign(row.dataset, { id: event.id, time });
    list.insertBefore(row, rows.find(({ dataset }) => dataset.time < time) ?? null);
  }
  showEvent(row, event, event.source, DIRECTIONS.get(event.direction), checkedNote(event));
  showCrop($(".crop", row), event);
  const [badge, link, listed] = [$(".badge", row), $("a", row), event.watchlist];
  badge.dataset.tone = "refused";
  say(
    badge,
    listed &&
      `${listed.match === "near" ? `Like ${listed.plate}` : "Watch list"}${listed.label ? `: ${listed.label}` : ""}`,
  );
  Object.assign(link, {
    hidden: !event.crop_url,
    href: `#correct/${encodeURIComponent(event.id)}`,
    ariaLabel: `Correct ${event.text}`,
  });
}

function checkedNote({ text, corrected_from: first }) {
  if (first === null) return "";
  return first === text ? "confirmed" : `corrected from ${first || "unreadable"}`;
}

async function showSources() {
  const { sources = [] } = await askServer("v1/sources").catch(() => ({}));
  const select = form.elements.source;
  const known = new Set(Array.from(select.options, ({ value }) => value));
  select.append(...sources.filter((name) => !known.has(name)).map((name) => new Option(name, name)));
}
