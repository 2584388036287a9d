"""The model card of a trained model. It names no plate text and no folder, so that it can be published."""

import hashlib
import math
import re
from collections import Counter
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

from platewise.reading.folders import CARD_FILE, SHIPPED, WEIGHTS_FILE, ModelSpec, Role
from platewise.training.loop import LoopSettings
from platewise.training.models import Design
from platewise.training.setup import Setup
from platewise.training.state import Record


def weights_digest(folder: Path) -> str:
    return hashlib.sha256((folder / WEIGHTS_FILE).read_bytes()).hexdigest()


def model_card(setup: Setup, record: Record, settings: LoopSettings, start: Path | None) -> str:
    role = setup.spec.role
    parts = [
        f"# A platewise {role}",
        f"A `{setup.spec.network}` made by `platewise train {role}`. {how_to_load(setup.spec)}",
        record.outcome(),
        "## Training",
        table(["setting", "value"], [[topic, fact] for topic, fact in _facts(setup, record, settings, start).items()]),
        "## Pictures",
        "Their licences and credits are those of their sources.",
        _sources(setup),
        *closing_sections(record, None if setup.options.scratch else start),
    ]
    return "\n\n".join(parts) + "\n"


def option_for(role: Role, design: Design) -> str:
    """The option that takes the folder. A model that is only pre-trained can be trained further, but not run."""
    return "--from" if design.get("pretrain") else f"--{role}"


def how_to_load(spec: ModelSpec) -> str:
    return f"Load it with `{option_for(spec.role, spec.design)}` and this folder."


def closing_sections(record: Record, start: Path | None) -> list[str]:
    """The validation figures, and the card of the model that was fine-tuned."""
    parts = []
    if record.baseline:
        rows = [
            [name.replace("_", " "), f"{record.baseline[name]:.3f}", f"{record.kept[name]:.3f}"] for name in record.kept
        ]
        parts += ["## Validation", table(["", "at the start", "these weights"], rows)]
    if start and (start / CARD_FILE).is_file():
        earlier = (start / CARD_FILE).read_text(encoding="utf-8", errors="replace").strip()
        parts += ["## The starting model's card", re.sub(r"(?m)^", "> ", earlier).replace("> \n", ">\n")]
    return parts


def _facts(setup: Setup, record: Record, settings: LoopSettings, start: Path | None) -> dict[str, str]:
    limits = [f"{value:g} {unit}" for unit, value in asdict(settings.budget).items() if math.isfinite(value)]
    return {
        "start": start_name(start) if start and not setup.options.scratch else "random weights",
        **{option.replace("_", " "): without_folders(value) for option, value in setup.spec.design.items()},
        **setup.facts,
        "seed": str(settings.seed),
        "budget": " or ".join(limits),
        "spent": f"{record.step:,} steps, {record.epochs:.1f} epochs, {record.seconds / 60:.1f} minutes",
        "uses of each batch": str(settings.echo),
        "hardware": "; ".join(record.hardware),
        "software": ", ".join(f"{package} {version(package)}" for package in ("platewise", "torch")),
    }


def start_name(start: Path) -> str:
    name = "the shipped model" if start.parent == SHIPPED else start.resolve().name
    return f"{name} (weights' SHA-256 {weights_digest(start)[:16]})"


def without_folders(value: object) -> str:
    return Path(value).name if isinstance(value, str) and Path(value).is_dir() else str(value)


def _sources(setup: Setup) -> str:
    learnt, held_out = (Counter(sample.source for sample in side) for side in (setup.train, setup.held_out))
    by_model = Counter(
        sample.source
        for sample in setup.train
        if any("model" in (plate.text_by, plate.box_by) for plate in sample.plates)
    )
    rows = [
        [source or "unnamed", *(f"{counts[source]:,}" for counts in (learnt, by_model, held_out))]
        for source in sorted(learnt | held_out)
    ]
    return table(["source", "for training", "of those, model-labelled", "held out"], rows)


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(_as_text, line)) + " |" for line in lines)


def _as_text(cell: str) -> str:
    return re.sub(r"[\\|<\[*`]", r"\\\g<0>", " ".join(cell.split()))
