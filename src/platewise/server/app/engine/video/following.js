// From a camera's frames to reports: { event, crop }. Seconds count from 1970.
// There is no motion gate, since a camera in the hand always moves.

import { cut, toJpeg } from "../imaging/pixels.js";
import { unread } from "../reading/verdict.js";
import { constantsOf } from "../settings.js";
import { looksLikeCaption } from "./captions.js";
import { newId, Passages, verdict } from "./passages.js";
import { Tracker } from "./tracking.js";

const { NARROWEST_LEGIBLE, EDGE_PIXELS, CROP_MARGIN, CROP_QUALITY } = constantsOf("video.following");
const { DEFAULT_COOLDOWN, DEFAULT_RATE } = constantsOf("video.camera");

export class Follower {
  #tracker = new Tracker(DEFAULT_COOLDOWN);
  #passages = new Passages(DEFAULT_COOLDOWN);
  #searchedAt = 0;
  #pipeline;

  constructor(pipeline) {
    this.#pipeline = pipeline;
  }

  async step(picture, seconds) {
    for (const track of this.#tracker.tracks) track.isInDoubt = track.isStanding;
    const isQuick = Math.abs(seconds - this.#searchedAt) < 1 / DEFAULT_RATE;
    const detections = await this.#locate(picture, seconds, isQuick);
    const sightings = detections.map((found) => ({ ...sightingOf(found, picture, seconds), isQuick }));
    for (const [index, isWanted] of this.#tracker.needsReading(sightings).entries()) {
      if (isWanted) sightings[index] = await this.#read(sightings[index], picture);
    }
    this.#tracker.update(sightings);
    return this.#review(this.#tracker.removeGone(seconds), seconds);
  }

  /** End all tracks, as the camera has stopped. */
  flush(seconds) {
    return this.#review(this.#tracker.tracks.splice(0), seconds);
  }

  /** The plates in the last frame, with the text that leads so far. */
  get outlines() {
    return this.#tracker.tracks
      .filter((track) => !track.misses && !track.isCaption)
      .map((track) => ({
        box: track.last.box,
        text: verdict(track) && track.vote.leader.best.detail.plate.formatted,
        isSure: track.isSettled,
      }));
  }

  /** Search in full as often as Python does, and quickly in the frames between, which Python skips. */
  #locate(picture, seconds, isQuick) {
    if (isQuick) {
      return this.#pipeline.locate(
        picture,
        this.#tracker.tracks.map((track) => track.boxAt(seconds)),
      );
    }
    this.#searchedAt = seconds;
    return this.#pipeline.locate(picture);
  }

  async #read(sighting, picture) {
    const { box } = sighting;
    const plate =
      box[2] - box[0] < NARROWEST_LEGIBLE ? unread(sighting) : await this.#pipeline.readAt(picture, sighting);
    if (!plate) return { ...sighting, score: 0 }; // it may bridge a track, but vouches for nothing
    const detail = { plate, crop: cropOf(picture, box) };
    return {
      ...sighting,
      text: plate.text,
      confidence: plate.confidence,
      likeCaption: looksLikeCaption(picture, box),
      detail,
    };
  }

  #review(gone, seconds) {
    const reviewed = this.#passages.review(this.#tracker.tracks, gone, seconds);
    return Promise.all(Array.from(reviewed, ([type, passage]) => reportOf(type, passage)));
  }
}

/** A plate in a photo is a vehicle that was seen in one frame. The photo may be `zoom` times the picture. */
export function reportsOfPhoto(picture, plate, seconds, zoom) {
  const sighting = {
    seconds,
    box: plate.box.map((side) => side * zoom),
    detail: { plate, crop: cropOf(picture, plate.box) },
  };
  const track = { seenUntil: seconds, frames: 1, direction: null };
  const passage = {
    id: newId(),
    first: sighting,
    track,
    text: plate.text,
    confidence: plate.confidence,
    best: sighting,
  };
  return Promise.all([reportOf("seen", passage), reportOf("ended", passage)]);
}

function sightingOf({ box, score }, { width, height }, seconds) {
  const atEdge = Math.min(box[0], box[1], width - box[2], height - box[3]) < EDGE_PIXELS;
  return { seconds, box, score, text: null, confidence: 0, atEdge };
}

function cropOf(picture, box) {
  const margin = CROP_MARGIN * (box[2] - box[0]);
  return cut(
    picture,
    box.map((side, i) => (i < 2 ? Math.round(side - margin) : Math.ceil(side + margin))),
  );
}

async function reportOf(type, { id, first, track, text, confidence, best }) {
  const { plate, crop } = best.detail;
  const timeAt = (seconds) => new Date(seconds * 1000).toISOString();
  const event = {
    version: 1,
    id,
    type,
    text,
    confidence: Number(confidence.toFixed(4)),
    first_time: timeAt(first.seconds),
    last_time: timeAt(track.seenUntil),
    frames: track.frames,
    box: best.box.map((side) => Number(side.toFixed(1))),
    direction: track.direction,
    formatted: text && plate.formatted,
    region: text ? plate.region : null,
  };
  return { event, crop: await toJpeg(crop, CROP_QUALITY) };
}
