"""From pictures to plates."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from platewise.errors import ImageError, OptionError
from platewise.imaging.decoding import ImageLike, load_picture
from platewise.imaging.geometry import Image, area, box_to_quad, quad_to_box
from platewise.imaging.picture import Picture
from platewise.reading.devices import DEFAULT_DEVICE, loading_for
from platewise.reading.folders import ModelName
from platewise.reading.loading import load_model
from platewise.reading.looks import LIKELY_PLATE_SCORE, PROMISING, Sight, look_at
from platewise.reading.protocols import Detection, Detector, Reader, VehicleFinder
from platewise.reading.verdict import DEFAULT_THRESHOLD, judge, unread
from platewise.reading.workers import cores, in_batches, map_in_order
from platewise.results.plate import SURE_CONFIDENCE, Plate
from platewise.text.ranking import Ranking

_MOST_THREADS_PER_PICTURE = 4  # the networks are too small to gain from more
CROPS_PER_BATCH = 8
_FULL_SHARE = 0.6  # of a crop, within the corners that the reader saw
_LOOSE_SHARE = 0.35  # of a crop; a larger find is either what the reader has seen already, or a piece of it


class Pipeline:
    """A detector, a reader and their options. One pipeline can serve many threads.

    Args:
        detector: A model folder, a Hugging Face id, or any `Detector`. The default is the shipped one.
        reader: The same, for the `Reader`.
        region: Codes such as "br,eu" or ["br", "eu"], whose national formats settle close calls.
        strict: Give only texts that fit a format of `region`.
        pattern: Give only texts that this regular expression matches whole.
        threshold: The least detector score of a plate.
        threads: How many cores to use. The default is all of them.
        vehicles: A COCO detector's Hugging Face id or folder. Each vehicle is searched, and named in its plates.
        device: Where the networks run, such as "cuda". One that is missing is an error.
    """

    def __init__(
        self,
        detector: Detector | ModelName = None,
        reader: Reader | ModelName = None,
        *,
        region: str | Iterable[str] | None = (),
        strict: bool = False,
        pattern: str | re.Pattern[str] | None = None,
        threshold: float = DEFAULT_THRESHOLD,
        threads: int | None = None,
        vehicles: VehicleFinder | ModelName = None,
        device: str = DEFAULT_DEVICE,
    ) -> None:
        if not 0 < threshold <= 1:
            raise OptionError(f"threshold must be above 0 and at most 1, not {threshold}")
        if threads is not None and threads < 1:
            raise OptionError(f"threads must be 1 or more, not {threads}")
        self.threshold = threshold
        self.threads = threads or cores()
        self._ranking = Ranking(region or (), strict=strict, pattern=pattern)
        shared = min(self.threads, _MOST_THREADS_PER_PICTURE)
        with loading_for(device):
            self.detector: Detector = (
                detector if isinstance(detector, Detector) else load_model(detector, "detector", shared)
            )
            self.reader: Reader = reader if isinstance(reader, Reader) else load_model(reader, "reader", shared)
            if vehicles is not None:
                from platewise.reading.vehicles import VehiclesFirst

                self.detector = VehiclesFirst(self.detector, vehicles, shared)

    def read(self, image: ImageLike | Picture, *, crop: bool = False, bgr: bool = False) -> list[Plate]:
        """The plates in a picture, best first. `crop` says that it is one plate, and `bgr` that an array is BGR."""
        return self.read_together([load_picture(image, bgr=bgr)], crop)[0]

    def detect(self, image: ImageLike | Picture, *, bgr: bool = False) -> list[Plate]:
        """Where the detector sees plates, best first. The reader neither reads nor checks them."""
        return [unread(detection) for detection in self.locate(load_picture(image, bgr=bgr))]

    def read_many(
        self, images: Iterable[ImageLike | Picture], *, crop: bool = False, bgr: bool = False, read: bool = True
    ) -> Iterator[list[Plate] | ImageError]:
        """Yield each picture's plates, in order, using all cores. A bad picture gives its error, and the rest go on.

        With `read=False`, this does what `detect` does.
        """

        def work(batch: Sequence[ImageLike | Picture]) -> list[list[Plate] | ImageError]:
            try:
                if not read:
                    return [self.detect(image, bgr=bgr) for image in batch]
                return [*self.read_together([load_picture(image, bgr=bgr) for image in batch], crop)]
            except ImageError as error:
                # A traceback would keep the file's bytes alive for as long as the caller keeps the error.
                return [ImageError(*error.args)] if len(batch) == 1 else [work([image])[0] for image in batch]

        if isinstance(images, str | bytes):
            raise TypeError("read_many takes several pictures, as in a list; use read for one")
        for results in map_in_order(work, in_batches(images, CROPS_PER_BATCH if crop else 1), self.threads):
            yield from results

    def locate(self, picture: Picture | Image) -> list[Detection]:
        """The first half of `read`."""
        return self.detector.detect(load_picture(picture), self.threshold)

    def read_at(self, picture: Picture | Image, detections: Sequence[Detection]) -> list[Plate | None]:
        """The second half of `read`: for each detection its plate, or None if it turns out to be none."""
        loaded = load_picture(picture)
        return self._read_at([(loaded, detection) for detection in detections], crop=False)

    def read_together(self, pictures: Sequence[Picture], crop: bool) -> list[list[Plate]]:
        """`read` for a few pictures on this thread, with their plates in one batch."""
        found = [[_whole(picture)] if crop else self.locate(picture) for picture in pictures]
        places = [(picture, detection) for picture, own in zip(pictures, found, strict=True) for detection in own]
        plates = iter(self._read_at(places, crop))
        return [sorted(filter(None, islice(plates, len(own))), key=_merit, reverse=True) for own in found]

    def _read_at(self, places: Sequence[tuple[Picture, Detection]], crop: bool) -> list[Plate | None]:
        sights = look_at(self.reader, places)
        if crop:
            sights = [self._tightened(sight) for sight in sights]
        return [judge(sight, self._ranking, self.threshold, crop) for sight in sights]

    def _tightened(self, sight: Sight) -> Sight:
        """The plate of a crop that is hard to read may fill only a small part of it: let the detector look."""
        whole = sight.detection
        seems_full = area(quad_to_box(sight.corners)) >= _FULL_SHARE * area(whole.box_xyxy)
        if sight.certainty >= SURE_CONFIDENCE or (seems_full and sight.certainty >= PROMISING):
            return sight
        for found in self.locate(sight.picture)[:1]:
            if found.score >= LIKELY_PLATE_SCORE and area(found.box_xyxy) < _LOOSE_SHARE * area(whole.box_xyxy):
                [closer] = look_at(self.reader, [(sight.picture, found)])
                return max(sight, replace(closer, detection=whole), key=lambda each: each.certainty)
        return sight


def _whole(crop: Picture) -> Detection:
    box = np.array([0, 0, *crop.size], np.float32)
    return Detection(box, 1.0, box_to_quad(box))


def _merit(plate: Plate) -> tuple[float, float]:
    return plate.confidence * plate.score, plate.score
