// ONNX Runtime's WebAssembly build.

import * as ort from "../../vendor/onnxruntime/ort.js";
import { download } from "../settings.js";

const MOST_THREADS = 4;

/** Threads need shared memory, which needs headers that few static hosts send. A core is left for the camera. */
export const threads = self.crossOriginIsolated
  ? Math.min(MOST_THREADS, Math.ceil(navigator.hardwareConcurrency / 2))
  : 1;

/** The two networks, each a function from RGB bytes and their shape to its named outputs. */
export async function loadNetworks() {
  const [runtime, detector, reader] = await Promise.all([
    download("vendor/onnxruntime/ort.wasm.gzip").then(unpack),
    download("generated/detector.onnx").then((answer) => answer.arrayBuffer()),
    download("generated/reader.onnx").then((answer) => answer.arrayBuffer()),
  ]);
  Object.assign(ort.env.wasm, { wasmBinary: runtime, numThreads: threads });
  return { detector: await open(detector), reader: await open(reader) };
}

const unpack = (answer) => new Response(answer.body.pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();

async function open(model) {
  const session = await ort.InferenceSession.create(model, { graphOptimizationLevel: "all", logSeverityLevel: 3 });
  return (rgb, [count, height, width]) => session.run({ pixels: new ort.Tensor(rgb, [count, height, width, 3]) });
}
