// From pictures to plates. One call at a time: the runtime runs one network at a time.

import { bestFirst } from "../numbers.js";
import { constantsOf, settings } from "../settings.js";
import { BoxDetector } from "./box_detector.js";
import { CtcReader } from "./ctc_reader.js";
import { lookAt } from "./looks.js";
import { loadNetworks } from "./runtime.js";
import { judge } from "./verdict.js";

const { DEFAULT_THRESHOLD } = constantsOf("reading.verdict");

export class Pipeline {
  /** The codes of the regions whose formats settle close calls. */
  regions = [];

  static async load() {
    return new Pipeline(await loadNetworks());
  }

  constructor(networks) {
    this.detector = new BoxDetector(networks.detector, settings.models.detector);
    this.reader = new CtcReader(networks.reader, settings.models.reader);
  }

  /** The plates in a picture, best first. */
  async read(picture) {
    const plates = [];
    for (const detection of await this.locate(picture)) plates.push(await this.readAt(picture, detection));
    return bestFirst(plates.filter(Boolean), (plate) => plate.confidence * plate.score);
  }

  locate(picture, known = null) {
    return this.detector.detect(picture, DEFAULT_THRESHOLD, known);
  }

  /** The plate, or null if the detection turns out to be none. */
  async readAt(picture, detection) {
    return judge(await lookAt(this.reader, picture, detection), this.regions, DEFAULT_THRESHOLD);
  }
}
