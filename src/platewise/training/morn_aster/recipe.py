"""`--model morn-aster`."""

from platewise.networks.morn_aster import INPUT_SIZE
from platewise.reading.folders import ModelSpec
from platewise.training.models import Design, Model
from platewise.training.sequences.recipe import SequenceRecipe, sequence_spec


def describe(design: Design) -> ModelSpec:
    return sequence_spec("morn-aster", INPUT_SIZE, design)


MODEL = Model("reader", SequenceRecipe, describe, {"width": 1.0, "rectifier": True, "directions": 2})
