"""Pascal VOC: an XML file per picture."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree import ElementTree

from platewise.datasets.faults import LabelError, on_line
from platewise.datasets.formats.classes import plate_classes
from platewise.datasets.formats.files import Files
from platewise.datasets.formats.values import check_stated_size, numbers, plate_label
from platewise.datasets.sample import Sample

_TEXT_ATTRIBUTE = re.compile(r"text|plate|ocr", re.IGNORECASE)
_EDGES = ("xmin", "ymin", "xmax", "ymax")


class _Object(NamedTuple):
    line: int
    kind: str
    edges: list[str | None]
    text: str


def recognises(files: Files) -> bool:
    return any(re.search(r"<(\w+:)?annotation[\s>]", text) for text in files.sniff(files.label_files(".xml")))


def read(files: Files) -> Iterator[Sample]:
    documents = {}
    for name in files.label_files(".xml"):
        with files.attempt(name):
            data = files.store.read(name)
            root = _parse(data)
            if root.tag.rpartition("}")[2] != "annotation":
                continue
            # <filename> goes stale when pictures are renamed, so the file's own name comes first.
            picture = files.twin_picture(name) or files.find_picture(_value(root, "filename") or name, name)
            check_stated_size(files.store, picture, _value(root, "size/width"), _value(root, "size/height"))
            documents[name] = picture, list(_objects(root, data))
    classes = plate_classes(files, {found.kind for _, objects in documents.values() for found in objects})
    for name, (picture, objects) in documents.items():
        with files.attempt(name):
            plates = []
            for line, kind, edges, text in objects:
                if kind in classes.names:
                    with on_line(line):
                        if None in edges:
                            raise LabelError(f"<bndbox> has no <{_EDGES[edges.index(None)]}>")
                        plates.append(plate_label(numbers(edges, 4, "<bndbox>"), text=text or classes.text(kind)))
            yield Sample(files.store, picture, tuple(plates), label_file=name)


def _parse(data: bytes) -> ElementTree.Element:
    try:
        return ElementTree.fromstring(data)
    except ElementTree.ParseError as error:
        raise LabelError(f"not valid XML: {error.msg.partition(':')[0]}", error.position[0]) from None
    except (LookupError, ValueError):
        raise LabelError("not UTF-8 text; save it as UTF-8") from None


def _objects(root: ElementTree.Element, data: bytes) -> Iterator[_Object]:
    # ElementTree keeps no line numbers.
    lines = (number for number, line in enumerate(data.splitlines(), 1) for _ in range(line.count(b"<object>")))
    for element in root.iterfind("{*}object"):
        attributes = element.iterfind("{*}attributes/{*}attribute")
        texts = (_value(entry, "value") for entry in attributes if _TEXT_ATTRIBUTE.search(_value(entry, "name") or ""))
        text = _value(element, "text") or next(filter(None, texts), "")
        edges = [_value(element, f"bndbox/{edge}") for edge in _EDGES]
        yield _Object(next(lines, 0), _value(element, "name") or "", edges, text)


def _value(element: ElementTree.Element, path: str) -> str | None:
    return element.findtext("{*}" + path.replace("/", "/{*}"), "").strip() or None
