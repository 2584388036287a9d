"""Small data sets, drawn for the tests."""

import numpy as np
from PIL import Image

from platewise.datasets.loading import load_dataset
from platewise.datasets.synth import PlateGenerator, backdrop, paste
from platewise.imaging.geometry import box_to_quad
from platewise.networks.registry import load_network
from platewise.reading.folders import SHIPPED
from platewise.training.options import RecipeOptions
from platewise.training.setup import Setup


def draw_crops(folder, count, spell=lambda text: text):
    """Crops with a labels.csv, whose texts are returned by file."""
    folder.mkdir()
    generator, rng, texts = PlateGenerator(patterns=["[K]LL DDDD"]), np.random.default_rng(0), {}
    for index in range(count):
        plate, path = generator.draw(rng), folder / f"{index}.png"
        Image.fromarray(paste(plate, box_to_quad([2, 2, 178, 48]), backdrop((), (180, 50), rng))).save(path)
        texts[path] = spell(plate.text)
    lines = [f"{path.name},{text}" for path, text in texts.items()]
    (folder / "labels.csv").write_text("\n".join(["image,text", *lines]), encoding="utf-8")
    return texts


def setup_for(role, samples, **tuning):
    return Setup(*load_network(SHIPPED / role), samples, [], RecipeOptions(tuning=tuning))


def samples_in(folder):
    return load_dataset(folder).samples
