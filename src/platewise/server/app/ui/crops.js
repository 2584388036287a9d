// The server's crops, fetched as they scroll into view. An <img> alone could not send the token.

import { eventPath, fetchCrop } from "./api.js";
import { showBlob } from "./dom.js";

const observer = new IntersectionObserver(
  (changes) => {
    for (const { target, isIntersecting } of changes) {
      if (!isIntersecting) continue;
      observer.unobserve(target);
      fetchCrop(target.dataset.path).then(
        (blob) => showBlob(target.firstElementChild, blob),
        () => {}, // the placeholder stays, and the page reports a server that is down
      );
    }
  },
  { rootMargin: "300px" },
);

export function showCrop(frame, event) {
  if (event.crop_url) showCropOf(frame, eventPath(event.id));
}

/** `path` is that of an event, or of a plate under review. */
export function showCropOf(frame, path) {
  frame.dataset.path = path;
  observer.observe(frame);
}

/** Remove elements, and stop waiting for their crops. */
export function discard([...elements]) {
  for (const element of elements) {
    observer.unobserve(element.querySelector(".crop"));
    element.remove();
  }
}
