// What the page can ask of the worker.

import { pixelsOf } from "./imaging/pixels.js";
import { Pipeline } from "./reading/pipeline.js";
import { threads } from "./reading/runtime.js";
import { constantsOf } from "./settings.js";
import { Follower, reportsOfPhoto } from "./video/following.js";

const { SURE_CONFIDENCE } = constantsOf("results.plate");
const MOST_PHOTO_MB = 100;

const pipeline = await Pipeline.load();
const follower = new Follower(pipeline);

export function setRegions(regions) {
  pipeline.regions = regions;
  return { threads };
}

export async function readFrame(bitmap, seconds) {
  const picture = takePixels(bitmap);
  const reports = await follower.step(picture, seconds);
  return { size: [picture.width, picture.height], outlines: follower.outlines, reports };
}

export const endFrames = (seconds) => follower.flush(seconds);

export async function readPhoto(file, seconds) {
  if (file.size > MOST_PHOTO_MB * 1e6) throw new Error(`larger than the limit of ${MOST_PHOTO_MB} MB`);
  // Python takes the stored values too, whatever the colour profile.
  const bitmap = await createImageBitmap(file, { colorSpaceConversion: "none" }).catch(() => {
    throw new Error("not a picture that this browser can open");
  });
  const fullWidth = bitmap.width;
  const picture = takePixels(bitmap);
  const plates = await pipeline.read(picture);
  const reports = await Promise.all(
    plates.map((plate) => reportsOfPhoto(picture, plate, seconds, fullWidth / picture.width)),
  );
  return {
    size: [picture.width, picture.height],
    outlines: plates.map(({ box, formatted, confidence }) => ({
      box,
      text: formatted,
      isSure: confidence >= SURE_CONFIDENCE,
    })),
    reports: reports.flat(),
  };
}

function takePixels(bitmap) {
  try {
    return pixelsOf(bitmap);
  } finally {
    bitmap.close();
  }
}
