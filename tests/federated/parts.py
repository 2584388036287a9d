"""A small federation in one process, whose messages a test can read and change."""

import json
from dataclasses import replace

import numpy as np
from PIL import Image

from platewise.datasets.loading import load_dataset
from platewise.federated.consent import Consent
from platewise.federated.federation import Federation
from platewise.federated.keys import Keys, make_keys
from platewise.federated.messages import from_bytes, to_bytes
from platewise.federated.plan import Plan
from platewise.federated.server import Server
from platewise.federated.simulation import DirectHub, DirectLink
from platewise.federated.site import Site, SiteOptions

NAMES = ["north", "east", "south", "west"]
TINY_UNET = {"width": 0.0625, "input_size": 32}
TINY_UNET_WORDS = ["--model", "unet", "--width", "0.0625", "--input-size", "32"]
FILE_STEM, TEXT = "private-gate", "ZQ7781XW"


def draw_photos(folder, count=20):
    """Each has one white plate on black."""
    folder.mkdir()
    rng, lines = np.random.default_rng(0), []
    for index in range(count):
        rgb, left, top = np.full((96, 128, 3), 20, np.uint8), int(rng.integers(60)), int(rng.integers(60))
        rgb[top : top + 32, left : left + 64] = 250
        Image.fromarray(rgb).save(folder / f"{FILE_STEM}-{index}.png")
        plate = {"box": [left, top, left + 64, top + 32], "text": f"{TEXT}{index}"}
        lines.append(
            {"image": f"{FILE_STEM}-{index}.png", "crop": False, "source": "abc"[index % 3], "plates": [plate]}
        )
    (folder / "labels.jsonl").write_text("\n".join(map(json.dumps, lines)))
    return folder


def stage_of(message):
    """SecAgg+'s stage, or else the message's type."""
    return message.content.config_records.get("secaggplus_configs", {}).get("stage", message.metadata.message_type)


class WatchedLink(DirectLink):
    def __init__(self, site):
        super().__init__(site)
        self.requests, self.replies = [], []
        self.change_request = self.change_reply = lambda stage, message: None

    def call(self, request):
        message = from_bytes(request)
        stage = stage_of(message)
        self.change_request(stage, message)
        self.requests.append((stage, message))
        reply = from_bytes(super().call(to_bytes(message)))
        self.change_reply(stage, reply)
        self.replies.append((stage, reply))
        return to_bytes(reply)


class Lab:
    def __init__(self, photos, folder):
        self.data, self.folder, self.lines = load_dataset(photos), folder, []
        make_keys(folder / "keys", NAMES)

    def keys(self, name):
        return Keys(self.folder / "keys" / name, of_server=name == "server")

    def site(self, name, data=None, consent=Consent(waives_secure_aggregation=True), out=None):  # noqa: B008
        """The sites have 2, 4, 6 and 8 photos."""
        number = NAMES.index(name)
        data = data or replace(self.data, samples=self.data.samples[number * (number + 1) :][: 2 * (number + 1)])
        return Site(self.keys(name), [data], SiteOptions(consent, 0.0, out, threads=1, seed=number), self.lines.append)

    def links(self, count=4, **options):
        return [WatchedLink(self.site(name, **options)) for name in NAMES[:count]]

    def server(self, links, plan=Plan(steps=1), out="out", held_out=(), **changes):  # noqa: B008
        federation = Federation(plan, 1, self.folder / out, "unet", design=TINY_UNET, threads=1)
        return Server(replace(federation, **changes), DirectHub(links, self.lines.append), held_out)

    def run(self, links, *args, **changes):
        server = self.server(links, *args, **changes)
        self.outcome = server.run()
        return server.progress

    def said(self, words):
        return any(words in line for line in self.lines)
