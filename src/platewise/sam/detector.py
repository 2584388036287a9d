"""Detectors of kind `samlp`."""

from os import PathLike

import numpy as np
from numpy.typing import ArrayLike

from platewise.errors import ModelError, OptionError
from platewise.imaging.decoding import ImageLike, load_picture
from platewise.imaging.masks import Mask, Region
from platewise.imaging.picture import Picture
from platewise.networks.registry import load_network
from platewise.networks.samlp import SamLP, best_masks
from platewise.reading.folders import locate_model
from platewise.reading.mask_detector import detections_in
from platewise.reading.protocols import Detection
from platewise.reading.workers import cores
from platewise.sam.pointing import pointed_region
from platewise.sam.prompts import PROMPT_TYPES, detection_prompts, refine, surest_points
from platewise.sam.running import RunningSam


class SamDetector:
    """Segment Anything with an adapter from `platewise train detector --model samlp`.

    Args:
        folder: The adapter's model folder, or its Hugging Face id.
        threads: How many cores PyTorch is to use. The default is all of them.
        prompts: What masks are refined with: "none", "point", "mask" or "both". The default is the model's own.
        refinements: How often. The default is the model's own.
    """

    def __init__(
        self,
        folder: str | PathLike[str],
        threads: int | None = None,
        *,
        prompts: str | None = None,
        refinements: int | None = None,
    ) -> None:
        if prompts not in (None, *PROMPT_TYPES):
            raise OptionError(f"prompts must be one of {', '.join(PROMPT_TYPES)}, not {prompts!r}")
        network, spec = load_network(locate_model(folder, "detector"))
        if not isinstance(network, SamLP):
            raise ModelError(f"{folder}: this model is a {spec.network}, not a samlp")
        self.sam = RunningSam(network, threads or cores())
        self.prompts = prompts or detection_prompts(spec.design)
        self.refinements: int = spec.design["refinements"] if refinements is None else refinements

    def detect(self, picture: Picture, threshold: float) -> list[Detection]:
        return detections_in(self.segment(picture), picture.size, threshold)

    def segment(self, picture: ImageLike | Picture) -> Mask:
        """How likely each place is to show a plate. The mask spans the picture, at the size of the model's input."""
        picture = load_picture(picture)
        with self.sam.embedded(picture) as embedding:
            found = refine(self.sam.network, embedding, self.prompts, self.refinements, surest_points)
            return np.asarray(self.sam.probabilities(best_masks(*found), picture)[0])

    def plate_at(
        self, picture: ImageLike | Picture, *, on: ArrayLike = (), off: ArrayLike = (), box_xyxy: ArrayLike = ()
    ) -> Region | None:
        """The plate that has the points `on` (x, y) and not those `off` it, or lies in the box; None if there is none.

        Further prompts for the same `Picture` skip the image encoder.
        """
        return pointed_region(self.sam, load_picture(picture), on, off, box_xyxy)
