// Copies ONNX Runtime's smallest browser build into the Python package or, with --check, compares the two.
import { readFileSync, writeFileSync } from "node:fs";
import { gunzipSync, gzipSync } from "node:zlib";

const source = new URL("node_modules/onnxruntime-web/dist/", import.meta.url);
const target = new URL("../src/platewise/server/app/vendor/onnxruntime/", import.meta.url);

// Static hosts often lack a media type for .mjs, seldom compress WebAssembly, and may unpack what is named .gz.
const FILES = [
  { from: "ort.wasm.bundle.min.mjs", to: "ort.js" },
  { from: "ort-wasm-simd-threaded.wasm", to: "ort.wasm.gzip", isPacked: true },
];

for (const { from, to, isPacked } of FILES) {
  const original = readFileSync(new URL(from, source));
  const copy = new URL(to, target);
  if (!process.argv.includes("--check")) {
    writeFileSync(copy, isPacked ? gzipSync(original, { level: 9 }) : original);
  } else if (!original.equals(isPacked ? gunzipSync(readFileSync(copy)) : readFileSync(copy))) {
    console.error(`${to} differs from the pinned onnxruntime-web: run "npm run vendor"`);
    process.exitCode = 1;
  }
}
