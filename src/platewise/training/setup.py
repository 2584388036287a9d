"""What a recipe is built from, and what it tells of itself."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace

from torch import nn

from platewise.datasets.sample import Sample
from platewise.datasets.synth import PlateGenerator, RealCharacters
from platewise.errors import OptionError
from platewise.imaging.geometry import Image
from platewise.reading.folders import ModelSpec
from platewise.training.options import RecipeOptions, Tuning
from platewise.training.schedule import Budget

SMALLEST_BATCH_FOR_STATISTICS = 128


@dataclass
class Setup:
    network: nn.Module
    spec: ModelSpec
    """A recipe that changes the network's shape replaces this."""
    train: Sequence[Sample]
    held_out: Sequence[Sample]
    options: RecipeOptions
    seed: int = 0
    threads: int = 1
    say: Callable[[str], None] = lambda line: None
    facts: dict[str, str] = field(default_factory=dict)
    """For the model card."""
    budget: Budget | None = None
    """For a slow recipe, to say how long the run will take."""

    def tell(self, topic: str, fact: str) -> None:
        """Show a fact about the run now, and keep it for the card."""
        self.facts[topic] = fact
        self.say(f"{topic}: {fact}")

    def tune(self, defaults: Tuning) -> Tuning:
        tuning = replace(defaults, **self.options.tuning)  # type: ignore[arg-type]
        self.facts |= {name.replace("_", " "): f"{value:g}" for name, value in asdict(tuning).items()}
        return tuning

    def freeze(self, stages: Sequence[nn.Module], tuning: Tuning, *, pretrained: bool = False) -> nn.Module:
        """Take the first stages out of training. Return the part whose batch norm statistics must stay as they are."""
        if tuning.freeze and self.options.scratch and not pretrained:
            raise OptionError("--freeze keeps what a starting model knows, and this one is new")
        if tuning.freeze > len(stages):
            raise OptionError(f"--freeze {tuning.freeze}: this network has only {len(stages)} stages to freeze")
        frozen = nn.ModuleList(stages[: tuning.freeze]).requires_grad_(False)
        learnt = self.options.scratch or tuning.batch >= SMALLEST_BATCH_FOR_STATISTICS
        self.facts["batch norm statistics"] = "learnt" if learnt else "kept"
        return frozen if learnt else self.network

    def generator(
        self, photos: Sequence[Image], real: RealCharacters | None = None, patterns: Sequence[str] = ()
    ) -> PlateGenerator:
        options = self.options
        fonts = [path.name for path in (*options.fonts, options.glyphs) if path]
        self.facts |= {
            "synthetic formats": ", ".join(options.regions) or "all regions",
            "synthetic shares": ", ".join(f"{kind} x {factor:g}" for kind, factor in options.shapes.items()) or "usual",
            "synthetic fonts": ", ".join(["built in", *fonts]),
        }
        return PlateGenerator(
            () if patterns else options.regions,
            patterns=patterns,
            fonts=options.fonts,
            atlas=options.glyphs,
            photos=photos,
            real=real,
            shapes={} if patterns else options.shapes,
            reassembled=0,
        )
