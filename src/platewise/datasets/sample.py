"""One labelled picture, whatever format it came in."""

from dataclasses import dataclass, replace
from typing import Literal

from PIL import Image as Pillow
from PIL.ExifTags import Base as ExifTag

from platewise.datasets.stores import Store
from platewise.errors import DataError, ImageError
from platewise.imaging.decoding import load_picture
from platewise.imaging.geometry import Image, Size
from platewise.imaging.picture import TRANSPOSED_ORIENTATIONS, Picture
from platewise.results.plate import SURE_CONFIDENCE, Point

Split = Literal["train", "val", "test"]
SPLITS: tuple[Split, ...] = ("train", "val", "test")
MAX_PLATES = 1000
"""In one picture."""

# A plate with the usual margin round it fills about half of its crop.
_CROP_FILL = 0.3


@dataclass(frozen=True, slots=True)
class PlateLabel:
    """One plate, in pixels of the upright picture."""

    box: tuple[float, float, float, float]
    """Left, top, right, bottom. In a crop that came without a box, the whole picture."""
    quad: tuple[Point, ...] | None = None
    """Four corners, clockwise from the plate's top left."""
    text: str = ""
    """Normalised; empty if the label gives none."""
    rows: tuple[str, ...] = ()
    """`text` row by row, if that is known."""
    text_by: str = ""
    """Who gave the text, such as "source" or "model"."""
    illegible: bool = False
    """No text can be given, so none should be guessed."""
    outline: tuple[Point, ...] | None = None
    """The plate's visible edge, where that is not just four corners."""
    box_by: str = ""
    quad_by: str = ""
    """Who gave the box, and who the corners."""
    confidence: float | None = None
    """The reader's, in a text that it was asked for and that no person has checked yet."""

    @property
    def is_doubtful(self) -> bool:
        return self.confidence is not None and self.confidence < SURE_CONFIDENCE

    @property
    def polygon(self) -> tuple[Point, ...]:
        """What the plate's mask is filled from: the best that the label has of outline, corners and box."""
        left, top, right, bottom = self.box
        return self.outline or self.quad or ((left, top), (right, top), (right, bottom), (left, bottom))


@dataclass(frozen=True, slots=True)
class Sample:
    """A picture and its plates. The pixels are read on demand, and a sample can be pickled."""

    store: Store
    image: str
    """The picture's path in `store`."""
    plates: tuple[PlateLabel, ...] = ()
    labelled: bool = True
    """If False, nothing is known of the picture: having no `plates` does not mean that it shows none."""
    crop: bool | None = None
    """Whether the picture is one plate cut out, if the labels say so. See `is_crop`."""
    source: str = ""
    group: str = ""
    """Shared by pictures of one vehicle or video; they stay in one split."""
    track: str = ""
    """Shared by the frames of one pass of one vehicle, which can vote on its text."""
    script: str = ""
    split: Split | None = None
    subset: str = ""
    """A public set's own part, such as AOLP's "AC" or CCPD's "blur"."""
    unplaced_texts: tuple[str, ...] = ()
    """Texts given for a whole photo, without boxes. Such a sample is not `labelled` until `place_texts` finds them."""
    label_file: str = ""
    label_line: int = 0

    @property
    def location(self) -> str:
        return self.store.describe(self.image)

    @property
    def texts(self) -> list[str]:
        return [*(plate.text for plate in self.plates if plate.text), *self.unplaced_texts]

    def without_guesses(self) -> "Sample":
        """Without the texts that a model gave and was not sure of."""
        plates = (replace(p, text="", rows=()) if p.text_by == "model" and p.is_doubtful else p for p in self.plates)
        return replace(self, plates=tuple(plates))

    def read_bytes(self) -> bytes:
        try:
            return self.store.read(self.image)
        except DataError as error:
            raise ImageError(str(error)) from None

    def load_picture(self) -> Picture:
        """Raises ImageError."""
        return load_picture(self.read_bytes(), name=self.location)

    def load_rgb(self) -> Image:
        """The upright picture. Raises ImageError."""
        return self.load_picture().rgb

    def size(self) -> Size:
        return picture_size(self.store, self.image)

    def is_crop(self) -> bool:
        """What the labels say; if they do not, whether a single plate fills much of the picture."""
        if self.crop is not None or len(self.plates) != 1:
            return bool(self.crop)
        left, top, right, bottom = self.plates[0].box
        width, height = self.size()
        return (right - left) * (bottom - top) >= _CROP_FILL * width * height


def picture_size(store: Store, name: str) -> Size:
    """The upright size; for the common kinds of picture, from the header alone. Raises ImageError."""
    try:
        with store.open(name) as file, Pillow.open(file, formats=("JPEG", "PNG", "WEBP")) as header:
            # Asking a PNG for EXIF that it does not announce would decode it whole.
            turned = "exif" in header.info and header.getexif().get(ExifTag.Orientation) in TRANSPOSED_ORIENTATIONS
            return header.size[::-1] if turned else header.size
    except Exception:  # another kind, or damaged: decoding it either works or says why not
        return Sample(store, name).load_picture().size
