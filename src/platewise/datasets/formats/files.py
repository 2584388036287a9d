"""What every format's reader works from: the data set's files, and a place to report faults."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

from platewise.datasets.faults import Fault, LabelError, on_line, quoted
from platewise.datasets.sample import PlateLabel
from platewise.datasets.stores import Store
from platewise.errors import DataError, ImageError
from platewise.imaging.files import IMAGE_SUFFIXES
from platewise.text.tables import decode_text

_LABEL_FOLDERS = {"annotation", "annotations", "annots", "label", "labels", "txt", "xml", "xmls"}
PICTURE_FOLDERS = {"image", "images", "img", "imgs", "jpegimages", "photos"}
_FILES_TO_SNIFF, _SIDECAR_START = 40, 1000
_MAX_NAMESAKES = 100


class Files:
    def __init__(self, store: Store, chosen: str = "", classes: Sequence[str] = ()) -> None:
        self.store = store
        self.chosen = chosen
        """The one label file that the user named, if they did."""
        self.classes = classes
        """The object classes that the user said are plates."""
        self.faults: list[Fault] = []

    @cached_property
    def names(self) -> list[str]:
        return self.store.names()

    @cached_property
    def pictures(self) -> list[str]:
        return [name for name in self.names if is_picture(name)]

    def with_suffix(self, *suffixes: str) -> list[str]:
        return [name for name in self.names if name.lower().endswith(suffixes)]

    def label_files(self, *suffixes: str) -> list[str]:
        if self.chosen:
            return [self.chosen] if self.chosen.lower().endswith(suffixes) else []
        return self.with_suffix(*suffixes)

    def text(self, name: str) -> str:
        return decode_text(self.store.read(name), self.store.describe(name))

    def lines(self, name: str) -> list[tuple[int, str]]:
        """The lines that are neither empty nor comments, stripped and numbered."""
        lines = enumerate(map(str.strip, re.split(r"\r\n?|\n", self.text(name))), 1)
        return [(number, line) for number, line in lines if line and not line.startswith("#")]

    def plate_per_line(self, name: str, parse: Callable[[str], PlateLabel]) -> tuple[PlateLabel, ...]:
        plates = []
        for line, text in self.lines(name):
            with on_line(line):
                plates.append(parse(text))
        return tuple(plates)

    def sniff(self, names: Sequence[str]) -> list[str]:
        """The contents of a few of these files, from all over the list, leaving out empty and unreadable ones."""
        step = max(len(names) // _FILES_TO_SNIFF, 1)
        contents: list[str] = []
        for name in (name for start in range(step) for name in names[start::step]):
            try:
                contents += filter(None, [self.store.read(name).decode("utf-8-sig", "replace").strip()])
            except DataError:
                continue  # reported when the file is read in earnest
            if len(contents) == _FILES_TO_SNIFF:
                break
        return contents

    def sidecars_mostly(self, test: Callable[[str], object]) -> bool:
        """Whether most of the text files that belong to a picture pass the test."""
        return 2 * sum(bool(test(text)) for text in self._sniffed_sidecars) > len(self._sniffed_sidecars)

    @cached_property
    def sidecars(self) -> dict[str, str]:
        """Each picture's own `.txt` file, which is beside it or in a `labels` folder in place of `images`."""
        texts = {twin_key(name): name for name in self.label_files(".txt")}
        pairs = ((picture, texts.get(twin_key(picture))) for picture in self.pictures) if texts else ()
        return {picture: text for picture, text in pairs if text}

    def twin_picture(self, label_file: str) -> str | None:
        """The picture that has this label file's name and place."""
        return self._pictures_by_twin_key.get(twin_key(label_file))

    def find_picture(self, written: str, label_file: str) -> str:
        """The picture that a label file means, though the data set may have moved or changed its letter case."""
        path = written.strip().replace("\\", "/")
        beside = posixpath.dirname(label_file)
        # annotations/instances_val2017.json describes val2017/.
        for folder in (beside, stem(label_file).rpartition("_")[2], "", "images"):
            if self.store.has(name := posixpath.normpath(posixpath.join(folder, path))):
                return name
        candidates = self._pictures_by_stem.get(stem(path) if is_picture(path) else _caseless(base_name(path)), [])
        if len(candidates) > _MAX_NAMESAKES:
            raise LabelError(f"no such picture: {quoted(written)}; give its path from the label file's folder")
        # A picture that is missing from its own folder must not be taken for a namesake in another.
        if (folder := _folder_name(path)) and folder in self._picture_folder_names:
            candidates = [name for name in candidates if _folder_name(name) == folder]
        if beside in self._picture_folders and beside:
            candidates = [name for name in candidates if name.startswith(f"{beside}/")]
        if not candidates:
            raise LabelError(f"no such picture: {quoted(written)}")
        hints = _words(f"{posixpath.dirname(path)}/{label_file}")
        nearness = {
            name: (
                _caseless(base_name(name)) == _caseless(base_name(path)),
                len(hints & _words(posixpath.dirname(name))),
            )
            for name in candidates
        }
        best = max(nearness.values())
        first, *others = (name for name in candidates if nearness[name] == best)
        if others:
            raise LabelError(f"{quoted(written)} could be {first} or {others[0]}; give its folder")
        return first

    def report(self, name: str, line: int, problem: str) -> None:
        self.faults.append(Fault(self.store.describe(name), line, problem))

    @contextmanager
    def attempt(self, name: str, line: int = 0) -> Iterator[None]:
        """Turn a failure into a fault at this place, and go on."""
        try:
            yield
        except LabelError as error:
            self.report(name, error.line or line, str(error))
        except (DataError, ImageError) as error:
            # These name their own file, which is often the one that is being read.
            own = re.fullmatch(rf"{re.escape(self.store.describe(name))}(?::(\d+))?: (.*)", str(error), re.DOTALL)
            self.report(name, *((int(own[1] or line), own[2]) if own else (line, str(error))))

    @cached_property
    def _sniffed_sidecars(self) -> list[str]:
        return [text[:_SIDECAR_START].replace("\r", "\n") for text in self.sniff(list(self.sidecars.values()))]

    @cached_property
    def _picture_folders(self) -> set[str]:
        return {posixpath.dirname(name) for name in self.pictures}

    @cached_property
    def _picture_folder_names(self) -> set[str]:
        return {_caseless(base_name(folder)) for folder in self._picture_folders}

    @cached_property
    def _pictures_by_twin_key(self) -> dict[str, str]:
        return {twin_key(name): name for name in self.pictures}

    @cached_property
    def _pictures_by_stem(self) -> dict[str, list[str]]:
        by_stem = defaultdict(list)
        for name in self.pictures:
            by_stem[stem(name)].append(name)
        return dict(by_stem)


def is_picture(name: str) -> bool:
    return posixpath.splitext(name)[1].lower() in IMAGE_SUFFIXES


def base_name(name: str) -> str:
    return name.rpartition("/")[2]


def stem(name: str) -> str:
    """A file's name without its folder, its suffix and its letter case."""
    return _caseless(posixpath.splitext(base_name(name))[0])


def _caseless(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()  # macOS spells accents apart in file names


def _folder_name(name: str) -> str:
    return _caseless(base_name(posixpath.dirname(name)))


def _words(path: str) -> set[str]:
    return set(re.split(r"[/_.-]", path.casefold()))


def twin_key(name: str) -> str:
    """The same for a picture and for a label file that has its name and place."""
    *folders, _ = name.casefold().split("/")
    kept = [folder for folder in folders if folder not in _LABEL_FOLDERS and folder not in PICTURE_FOLDERS]
    own = stem(name)
    return "/".join([*kept, stem(own) if is_picture(own) else own])  # car.jpg.txt belongs to car.jpg too
