// Calls to the API that the settings name.

import { settings } from "./settings.js";

const EVENTS = "v1/events";
const TIMEOUT_SECONDS = 20;
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

export class ApiError extends Error {
  /** `status` is 0 if there was no answer. */
  constructor(message, status = 0) {
    super(message);
    this.status = status;
  }
}

/** The address of the platewise server that the settings name, or null if they name another API or none. */
export function serverAddress() {
  if (!settings.api) return null;
  const url = new URL(settings.api);
  url.pathname = url.pathname.replace(new RegExp(`/${EVENTS}/?$`), "/");
  return url.pathname.endsWith("/") && !url.search ? url : null;
}

export const isLoopback = (url) => LOOPBACK.test(new URL(url).hostname);

export const apiHost = () => new URL(settings.api).host;

export async function postEvent(event) {
  if (!serverAddress()) return request(settings.api, "POST", event);
  // A static host may answer 200 to anything, and the event would be lost.
  if (!("accepted" in (await askServer(EVENTS, "POST", event)))) throw notPlatewise();
}

export async function askServer(path, method = "GET", body = undefined) {
  const answer = await request(new URL(path, serverAddress()), method, body);
  const content = await answer.json().catch(() => null);
  if (content?.constructor !== Object) throw notPlatewise();
  return content;
}

/** The path is made here, not taken from `crop_url`, so that the token goes to no other place. */
export const eventPath = (id) => `${EVENTS}/${encodeURIComponent(id)}`;

export const fetchCrop = async (path) => (await request(new URL(`${path}/crop`, serverAddress()), "GET")).blob();

const notPlatewise = () => new ApiError(`${apiHost()} does not answer like a platewise server.`);

async function request(url, method, body) {
  const headers = new Headers(body ? { "Content-Type": "application/json" } : {});
  if (settings.token) headers.set("Authorization", `Bearer ${settings.token}`);
  const answer = await fetch(url, {
    method,
    headers,
    body: body && JSON.stringify(body),
    credentials: "same-origin",
    redirect: "error", // a hotel's login page must not count as delivery
    signal: AbortSignal.timeout(TIMEOUT_SECONDS * 1000),
  }).catch(() => {
    throw new ApiError(whyUnreachable(url));
  });
  if (answer.ok) return answer;
  throw new ApiError(await whyRefused(answer), answer.status);
}

function whyUnreachable(url) {
  if (!navigator.onLine && !isLoopback(url)) return "You are offline.";
  const isOurs = new URL(url).origin === location.origin;
  return `${apiHost()} cannot be reached${isOurs ? "" : `, or does not allow the origin ${location.origin}`}.`;
}

async function whyRefused(answer) {
  if (answer.status === 401) {
    return settings.token
      ? `${apiHost()} refuses the token in Settings.`
      : `${apiHost()} needs a token: enter it in Settings.`;
  }
  const detail = (await answer.json().catch(() => null))?.detail;
  return `${apiHost()} answered ${answer.status}${typeof detail === "string" ? `: ${detail.slice(0, 200)}` : ""}.`;
}
