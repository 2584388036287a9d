"""`--model platerec`."""

from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file

from platewise.errors import ModelError, OptionError
from platewise.networks.platerec import Platerec, build
from platewise.reading.folders import ModelSpec, find_model
from platewise.training.models import Design, Model
from platewise.training.sequences.recipe import SequenceRecipe, sequence_spec

DESIGN = {"width": 1.0, "input_size": 224, "input_height": None, "base": "timm/mobilenetv2_100.ra_in1k"}
BASE_FILE = "model.safetensors"
SIDES = range(32, 513)


def describe(design: Design) -> ModelSpec:
    width, height = design["input_size"], design["input_height"] or design["input_size"]
    if width not in SIDES or height not in SIDES:
        raise OptionError(f"platerec's input is from {SIDES[0]} to {SIDES[-1]} pixels a side, not {width} x {height}")
    return sequence_spec("platerec", (width, height), design)


def pretrained(spec: ModelSpec) -> Platerec:
    network, base = build(spec), spec.design["base"]
    try:
        weights = load_file(find_base(base))
        network.encoder.load_state_dict({name: value for name, value in weights.items() if "classifier" not in name})
    except (OSError, SafetensorError, RuntimeError) as error:
        raise ModelError(f"{base}: has no {BASE_FILE} with the weights of timm's mobilenetv2_100") from error
    network.pretrained_part = "a MobileNetV2 from the base"
    return network


def find_base(base: str) -> Path:
    return find_model(base, [BASE_FILE], "a MobileNetV2") / BASE_FILE


MODEL = Model("reader", SequenceRecipe, describe, DESIGN, pretrained=pretrained)
