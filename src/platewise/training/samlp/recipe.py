"""Training SamLP."""

from pathlib import Path

from platewise.reading.folders import ModelSpec
from platewise.training.models import Design, Model
from platewise.training.recipe import Recipe
from platewise.training.samlp.adapting import AdapterStage
from platewise.training.samlp.prompting import PromptStage
from platewise.training.setup import Setup

DESIGN = {
    "base": "facebook/sam-vit-base",
    "input_size": 512,
    "rank": 4,
    "adapt": "both",
    "optimiser": "sgd",
    "checkpointing": False,
    "promptable": False,
    "prompts": "paper",
    "refinements": 1,
}


def stage_of(setup: Setup) -> Recipe:
    return PromptStage(setup) if setup.spec.design["promptable"] else AdapterStage(setup)


def describe(design: Design) -> ModelSpec:
    side, base = design["input_size"], design["base"]
    if Path(base).is_dir():
        base = str(Path(base).resolve())  # the model will be loaded from other working folders too
    return ModelSpec("detector", "samlp", "samlp", (side, side), design={**design, "base": base})


MODEL = Model("detector", stage_of, describe, DESIGN, stages=("checkpointing",))
