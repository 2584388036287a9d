"""The TOML file that describes several cameras."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from platewise.errors import DataError, OptionError
from platewise.events.settings import DeliverySettings
from platewise.monitoring.monitor import Post
from platewise.video.addresses import parse_address
from platewise.video.camera import Camera
from platewise.video.zones import parse_zones

VERSION = 1
_MOST_BYTES = 1_000_000
_TEXT, _NUMBER, _SWITCH = ((str,), "text"), ((int, float), "a number"), ((bool,), "true or false")
_TEXTS = (str, list), "text or a list of texts"
_READING = {
    "region": _TEXTS,
    "strict": _SWITCH,
    "pattern": _TEXT,
    "threshold": _NUMBER,
    "detector": _TEXT,
    "reader": _TEXT,
    "vehicles": _TEXT,
    "device": _TEXT,
}
_KINDS: dict[str, tuple[tuple[type, ...], str]] = {
    "source": ((str, int), "text or a webcam's number"),
    "name": _TEXT,
    "zone": ((str, list), "text or a list"),
    "rate": _NUMBER,
    "cooldown": _NUMBER,
    "draw": _TEXT,
    "log": _TEXT,
    "keep_days": _NUMBER,
    "webhook": _TEXTS,
    "webhook_secret": _TEXT,
    "mqtt": _TEXT,
    "watchlist": _TEXT,
    "watchlist_near": _SWITCH,
    **_READING,
}


def load_posts(sources: Sequence[str], options: Mapping[str, Any], delivery: DeliverySettings) -> list[Post]:
    """A source that ends in .toml stands for the cameras in that file, for which the options are defaults.

    `options` are the keywords of `Camera`.
    """
    posts = []
    for source in sources:
        post = Post(Camera(source, **options), delivery)
        is_camera_file = source.lower().endswith(".toml") and not parse_address(source).is_live
        posts += _read_file(Path(source), post) if is_camera_file else [post]
    return posts


def _read_file(path: Path, defaults: Post) -> list[Post]:
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise DataError(f"{path}: larger than the limit of {_MOST_BYTES // 10**6} MB")
        shared = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError, RecursionError) as error:
        raise DataError(f"{path}: {getattr(error, 'strerror', None) or error}") from None
    if str(version := shared.pop("version", VERSION)) != str(VERSION):
        raise DataError(f"{path}: it has version {version!r}, and this platewise reads {VERSION}")
    tables = shared.pop("camera", None)
    tables = [tables] if isinstance(tables, dict) else tables
    if not tables or not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise DataError(f"{path}: it needs a [[camera]] table for each camera")
    posts: dict[str, Post] = {}
    for number, table in enumerate(tables, 1):
        try:
            post = _post(_checked(shared) | _checked(table), path.parent, defaults)
            if post.camera.name in posts:
                raise OptionError(f"another camera is called {post.camera.name!r} too")
        except OptionError as error:
            raise DataError(f"{path}: camera {number}: {error}") from None
        posts[post.camera.name] = post
    return list(posts.values())


def _checked(table: dict[str, Any]) -> dict[str, Any]:
    """Values stay out of the messages, because they may hold passwords."""
    settings = {key.lower().replace("-", "_"): value for key, value in table.items()}
    for key, value in settings.items():
        if key not in _KINDS:
            guess = get_close_matches(key, _KINDS, 1)
            hint = f"did you mean {guess[0]}?" if guess else f"the settings are {', '.join(_KINDS)}"
            raise OptionError(f"unknown setting {key!r}; {hint}")
        types, description = _KINDS[key]
        has_other_items = _KINDS[key] is _TEXTS and type(value) is list and any(type(item) is not str for item in value)
        if type(value) not in types or has_other_items:
            raise OptionError(f"{key} must be {description}")
    return settings


def _post(settings: dict[str, Any], folder: Path, defaults: Post) -> Post:
    """Paths count from the file's folder, since a service starts anywhere."""
    if "source" not in settings:
        raise OptionError("it has no source")
    source = str(settings["source"])
    address = parse_address(source)
    settings.setdefault("name", address.shown)
    if not address.is_live and address.shown == source:
        settings["source"] = folder / Path(source).expanduser()
    for key in settings.keys() & {"log", "watchlist", "draw"}:
        settings[key] = folder / Path(settings[key]).expanduser() if settings[key] else None
    for key in settings.keys() & {"detector", "reader", "vehicles"}:
        if key == "vehicles" and not settings[key]:  # this camera goes without
            settings[key] = None
        elif (folder / settings[key]).is_dir():  # or else it is a Hugging Face id
            settings[key] = folder / settings[key]
    if "mqtt" in settings:
        settings["mqtt"] = settings["mqtt"] or None
    if "zone" in settings:
        settings["zone"] = parse_zones(settings["zone"])
    reading = {**defaults.camera.reading, **{key: settings[key] for key in _READING if key in settings}}
    return Post(
        replace(defaults.camera, reading=reading, **_own(settings, Camera)),
        replace(defaults.delivery, **_own(settings, DeliverySettings)),
    )


def _own(settings: dict[str, Any], kind: type) -> dict[str, Any]:
    return {field.name: settings[field.name] for field in fields(kind) if field.name in settings}
