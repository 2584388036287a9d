// The camera, as a stream of frames.

const WANTED = { width: { ideal: 1280 }, height: { ideal: 720 }, resizeMode: "none" };
const MOST_FRAMES_PER_SECOND = 20; // more would only warm the phone
const NO_CAMERA = "No camera was found. You can still read photos.";
const REASONS = {
  NotAllowedError: "Camera access is blocked. Allow it in this site's settings, beside the address bar, and try again.",
  NotFoundError: NO_CAMERA,
  OverconstrainedError: NO_CAMERA, // WebKit's name for the same
  NotReadableError: "The camera cannot be started. Another app may be using it.",
};

export const listCameras = async () =>
  (await navigator.mediaDevices.enumerateDevices()).filter(({ kind }) => kind === "videoinput");

export class Camera {
  #video;
  #track;
  #wake = () => {};
  #hasNewFrame = false;
  #callback;

  /** By default the one at the back. The message of an error is meant for the user. */
  static async open(video, deviceId) {
    if (!isSecureContext)
      throw new Error("Browsers give the camera only to pages on HTTPS or localhost. You can still read photos.");
    const which = deviceId ? { deviceId: { exact: deviceId } } : { facingMode: { ideal: "environment" } };
    try {
      return new Camera(video, await navigator.mediaDevices.getUserMedia({ video: { ...WANTED, ...which } }));
    } catch (error) {
      throw new Error(REASONS[error.name] ?? `The camera cannot be started: ${error.message}`);
    }
  }

  constructor(video, stream) {
    this.#video = video;
    [this.#track] = stream.getVideoTracks();
    this.#track.addEventListener("ended", () => this.#wake());
    video.srcObject = stream;
    this.#awaitFrame();
  }

  get id() {
    return this.#track.getSettings().deviceId;
  }

  /** Bitmaps of the newest frame, each frame at most once, until the camera is closed or unplugged. */
  async *frames() {
    await this.#video.play();
    while (this.#track.readyState === "live") {
      if (!this.#hasNewFrame) {
        await new Promise((resolve) => {
          this.#wake = resolve;
        });
        continue;
      }
      this.#hasNewFrame = false;
      const rest = new Promise((resolve) => setTimeout(resolve, 1000 / MOST_FRAMES_PER_SECOND));
      yield await createImageBitmap(this.#video);
      await rest;
    }
  }

  close() {
    this.#video.cancelVideoFrameCallback(this.#callback);
    this.#track.stop();
    this.#wake();
  }

  #awaitFrame() {
    this.#callback = this.#video.requestVideoFrameCallback(() => {
      this.#hasNewFrame = true;
      this.#wake();
      this.#awaitFrame();
    });
  }
}
