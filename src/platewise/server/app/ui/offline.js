// Installing the app, keeping it for use without a network, and updating it.

import { $ } from "./dom.js";

const WORKER = "service-worker.js";

const showState = (text) => {
  $("#offline-state").textContent = text;
};

export async function keepOffline() {
  if (!navigator.serviceWorker)
    return showState("Offline use needs HTTPS or localhost, and a window that is not private.");
  const { serviceWorker } = navigator;
  const hadRelease = Boolean(serviceWorker.controller);
  let isUpdating = false;
  serviceWorker.ready.then(() => showState("Ready to work offline."));
  serviceWorker.addEventListener("controllerchange", () => isUpdating && location.reload());

  const registration = await serviceWorker.register(WORKER).catch((error) => {
    if (!hadRelease) showState(`Not available offline: ${error.message}`);
    return serviceWorker.getRegistration();
  });
  if (!registration) return;

  // The user chooses the moment, as a reload stops the camera.
  const offerUpdate = () => {
    if (registration.waiting && serviceWorker.controller) $("#update").hidden = false;
  };
  const followDownload = () =>
    registration.installing?.addEventListener("statechange", ({ target }) => {
      offerUpdate();
      if (target.state === "redundant" && !registration.active)
        showState("Not available offline yet: reload to try again.");
    });
  registration.addEventListener("updatefound", followDownload);
  followDownload();
  offerUpdate();
  $("#update button").addEventListener("click", () => {
    isUpdating = true;
    if (registration.waiting) registration.waiting.postMessage("take over");
    else location.reload(); // another tab has updated already
  });
  document.addEventListener("visibilitychange", () => document.hidden || update(registration));
  if (hadRelease) update(registration);
}

/** If another site has moved in at this address, as happens on localhost, make way for it. */
async function update(registration) {
  try {
    await registration.update();
  } catch {
    const answer = await fetch(WORKER, { method: "HEAD", cache: "no-store" }).catch(() => null);
    if (answer?.status === 404) await registration.unregister();
  }
}

addEventListener("beforeinstallprompt", (event) => {
  $("#install").hidden = false;
  $("#install").onclick = () => {
    $("#install").hidden = true;
    event.prompt();
  };
});
