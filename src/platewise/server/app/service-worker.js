// Keeps one whole release of the app, so that it starts without a network and never mixes old and new files.

const RELEASE = null; // Python puts the release's id and its list of files here.

const FAMILY = `platewise ${self.registration.scope} `; // several copies of the app can share an origin
const CACHE = FAMILY + RELEASE.id;
// Some hosts redirect index.html to its folder, and a redirect cannot answer a navigation.
const addressOf = (file) => new URL(file, self.location).href.replace(/\/index\.html$/, "/");
const ADDRESSES = new Set(RELEASE.files.map(addressOf));

async function download() {
  const cache = await caches.open(CACHE);
  await cache.addAll([...ADDRESSES].map((address) => new Request(address, { cache: "no-cache" })));
}

async function takeOver() {
  const stale = (await caches.keys()).filter((name) => name.startsWith(FAMILY) && name !== CACHE);
  await Promise.all(stale.map((name) => caches.delete(name)));
  await self.clients.claim();
}

async function answer(request, address) {
  return (await caches.match(address, { cacheName: CACHE, ignoreVary: true })) ?? fetch(request);
}

self.addEventListener("install", (event) => event.waitUntil(download()));
self.addEventListener("activate", (event) => event.waitUntil(takeOver()));
self.addEventListener("message", () => self.skipWaiting());
self.addEventListener("fetch", (event) => {
  const address = addressOf(event.request.url.split(/[?#]/)[0]);
  if (event.request.method === "GET" && ADDRESSES.has(address)) event.respondWith(answer(event.request, address));
});
