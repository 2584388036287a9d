// Answers the page's calls, one at a time. The engine is imported late so that no call, and no error, is lost meanwhile.

const loading = import("./calls.js");
let turn = Promise.resolve();

async function answer({ name, args }, port) {
  try {
    port.postMessage({ result: await (await loading)[name](...args) });
  } catch (error) {
    port.postMessage({ error: String(error?.message ?? error) });
  }
  port.close();
}

self.addEventListener("message", ({ data, ports: [port] }) => {
  turn = turn.then(() => answer(data, port));
});
