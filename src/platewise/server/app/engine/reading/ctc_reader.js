import { fromUnitSquare, project } from "../imaging/geometry.js";
import { copyRgb } from "../imaging/pixels.js";
import { straighten, widen } from "../imaging/warping.js";
import { decode } from "../text/ctc.js";

export class CtcReader {
  #network;
  #spec;

  constructor(network, spec) {
    this.#network = network;
    this.#spec = spec;
  }

  /** The hypotheses for the plate in a quad, and where the network saw its corners. */
  async read(picture, quad) {
    const { input_size: size, margin, alphabet } = this.#spec;
    const [width, height] = size;
    const rgb = new Uint8Array(width * height * 3);
    copyRgb(straighten(picture, quad, size, margin), rgb, width, 0);
    const { probabilities, corners } = await this.#network(rgb, [1, height, width]);
    const toPicture = fromUnitSquare(widen(quad, ...margin));
    const inCrop = Array.from(corners.data, (value) => (value + 1) / 2);
    return {
      hypotheses: decode(probabilities.data, probabilities.dims[1], alphabet),
      corners: [0, 2, 4, 6].map((at) => project(toPicture, inCrop.slice(at, at + 2))),
    };
  }
}
