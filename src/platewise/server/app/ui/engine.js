// The page's end of the worker that reads plates.

const worker = new Worker(new URL("../engine/worker.js", import.meta.url), { type: "module" });
const calls = new Set();
let failure = null;

worker.addEventListener("error", (event) => {
  failure = new Error(event.message || "its files could not be loaded");
  for (const reject of calls) reject(failure);
});

/** Call a function of engine/calls.js. Bitmaps are handed over, not copied. */
export function engine(name, ...args) {
  return new Promise((resolve, reject) => {
    if (failure) throw failure;
    const { port1, port2 } = new MessageChannel();
    calls.add(reject);
    port1.onmessage = ({ data }) => {
      calls.delete(reject);
      port1.close();
      if ("error" in data) reject(new Error(data.error));
      else resolve(data.result);
    };
    worker.postMessage({ name, args }, [port2, ...args.filter((value) => value instanceof ImageBitmap)]);
  });
}

/** The time as the engine takes it. */
export const now = () => Date.now() / 1000;
