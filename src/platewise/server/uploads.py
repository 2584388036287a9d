"""A picture and its options, in each of the ways that clients send them."""

import json
import math
from base64 import b64decode
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl

from fastapi import HTTPException
from python_multipart.multipart import Field, File, FormParser, parse_options_header

from platewise.imaging.decoding import load_picture
from platewise.imaging.picture import Picture

_MAX_FIELDS = 100
_MAX_FILES = 4
_MAX_FIELD_LENGTH = 10_000
_PICTURE_FIELDS = ("upload", "image")
_FLAGS = {"true": True, "1": True, "yes": True, "on": True, "false": False, "0": False, "no": False, "off": False}

Fields = list[tuple[str, str]]


@dataclass(frozen=True, slots=True)
class Upload:
    picture: Picture
    filename: str
    fields: Fields
    """From the body, then from the query."""
    file_count: int

    def check_all_is_used(self, *options: str) -> None:
        """A misspelt option or a second picture would be passed over in silence."""
        if self.file_count > 1:
            raise HTTPException(400, f"the form has {self.file_count} files; send one picture in each request")
        if unknown := {name for name, value in self.fields if value} - set(options):
            raise HTTPException(400, f"{min(unknown)!r} is not an option; there are {', '.join(options)}")

    def all(self, name: str) -> list[str]:
        return [value for key, value in self.fields if key == name and value]

    def text(self, name: str) -> str | None:
        return next(iter(self.all(name)), None)

    def flag(self, name: str) -> bool:
        value = (self.text(name) or "false").strip()
        if value.lower() not in _FLAGS:
            raise HTTPException(400, f"{name} must be true or false, not {value!r}")
        return _FLAGS[value.lower()]

    def fraction(self, name: str) -> float | None:
        value = self.text(name)
        if value is not None and as_fraction(value) is None:
            raise HTTPException(400, f"{name} must be a number from 0 to 1, not {value!r}")
        return as_fraction(value)


def as_fraction(value: object) -> float | None:
    try:
        number = float(str(value))
    except ValueError:
        return None
    return number if 0 <= number <= 1 else None


def parse_upload(content_type: str, body: bytes, query: Iterable[tuple[str, str]]) -> Upload:
    """Take the first file of a form, base64 in a form or in JSON, or the bare picture. Raises ImageError too."""
    try:
        files, fields = _split(content_type, body)
    except (ValueError, RecursionError) as error:
        raise HTTPException(400, f"the body is malformed: {error}") from None
    options = [(name, value) for name, value in (*fields, *query) if name not in _PICTURE_FIELDS]
    if len(options) > _MAX_FIELDS or any(len(value) > _MAX_FIELD_LENGTH for _, value in options):
        raise HTTPException(400, f"at most {_MAX_FIELDS} fields of {_MAX_FIELD_LENGTH} characters may be sent")
    encoded = next((value for name, value in fields if name in _PICTURE_FIELDS and value), None)
    if files:
        filename, data = files[0]
        picture = load_picture(data, name=filename)
    elif encoded:
        filename, picture = "upload", load_picture(_from_base64(encoded), name="the field 'upload', taken as base64")
    elif any(name == "upload_url" for name, _ in options):
        raise HTTPException(400, "this server fetches no URL: send the picture itself, as the field 'upload'")
    else:
        raise HTTPException(
            400, "there is no picture: send it as the body, or as 'upload' in a form or application/json"
        )
    return Upload(picture, filename, options, len(files))


def _split(content_type: str, body: bytes) -> tuple[list[tuple[str, bytes]], Fields]:
    kind, parameters = parse_options_header(content_type)
    if kind.lower() == b"multipart/form-data":
        return _multipart(body, parameters.get(b"boundary"))
    if kind.lower() == b"application/json":
        return [], _json_fields(json.loads(body))
    # curl gives this type to a bare picture too.
    if kind.lower() == b"application/x-www-form-urlencoded" and body.isascii():
        pairs = parse_qsl(body.decode(), max_num_fields=_MAX_FIELDS)
        # An unescaped + of base64 has become a space.
        return [], [(name, value.replace(" ", "+") if name in _PICTURE_FIELDS else value) for name, value in pairs]
    return [("upload", body)] if body else [], []


def _multipart(body: bytes, boundary: bytes | None) -> tuple[list[tuple[str, bytes]], Fields]:
    files: list[tuple[str, bytes]] = []
    fields: Fields = []

    def on_field(field: Field) -> None:
        fields.append((_decoded(field.field_name), _decoded(field.value)))

    def on_file(file: File) -> None:
        if len(files) == _MAX_FILES:
            raise ValueError("it has too many files; send one picture in each request")
        file.file_object.seek(0)
        files.append((_decoded(file.file_name) or "upload", file.file_object.read()))

    limits = {"MAX_FIELDS": _MAX_FIELDS, "MAX_MEMORY_FILE_SIZE": math.inf}
    parser = FormParser("multipart/form-data", on_field, on_file, boundary=boundary, config=limits)
    parser.write(body)
    parser.finalize()
    if not (files or fields):
        raise ValueError("the form has no complete part")
    return files, fields


def _json_fields(document: Any) -> Fields:
    """As a form would carry them: a list is a repeated field, and an object is JSON in a string."""
    if not isinstance(document, dict):
        raise ValueError("it is not a JSON object")
    return [
        (name, _decoded(item.encode(errors="replace")) if isinstance(item, str) else json.dumps(item))
        for name, value in document.items()
        for item in (value[: _MAX_FIELDS + 1] if isinstance(value, list) else [value])
        if item is not None
    ]


def _from_base64(text: str) -> bytes:
    encoded = text.partition(",")[2] if text.startswith("data:") else text
    try:
        return b64decode(encoded.replace("-", "+").replace("_", "/") + "==")  # the URL-safe alphabet too
    except ValueError:
        raise HTTPException(400, "the field 'upload' is neither a file nor base64") from None


def _decoded(data: bytes | None) -> str:
    return (data or b"").decode(errors="replace")
