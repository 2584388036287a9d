// Which page shows, by the address's fragment: #scan, #log, #correct, #correct/ID or #settings.

import { serverAddress } from "./api.js";
import * as correct from "./correct.js";
import { $ } from "./dom.js";
import * as log from "./log.js";
import { settingsEvents } from "./settings.js";
import * as settings from "./settings_form.js";

const PAGES = new Map(Object.entries({ scan: {}, log, correct, settings }));
const NEED_A_SERVER = ["log", "correct"];

let shown = null;

const linkTo = (name) => $(`nav a[href="#${name}"]`);

export function startPages() {
  settingsEvents.addEventListener("change", showLinks);
  addEventListener("hashchange", () => {
    showPage();
    $("main > section:not([hidden]) h1").focus({ preventScroll: true });
    scrollTo(0, 0);
  });
  showLinks();
  showPage();
}

function showLinks() {
  for (const name of NEED_A_SERVER) linkTo(name).hidden = !serverAddress();
}

function showPage() {
  const [asked, id] = location.hash.slice(1).split("/");
  const name = PAGES.has(asked) && !linkTo(asked).hidden ? asked : "scan";
  for (const other of PAGES.keys()) {
    $(`#${other}`).hidden = other !== name;
    linkTo(other).ariaCurrent = other === name ? "page" : null;
  }
  document.title = `${linkTo(name).textContent.trim()} · platewise`;
  shown?.leave?.();
  shown = PAGES.get(name);
  shown.enter?.(id);
}
