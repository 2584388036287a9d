"""What the readers that spell a plate out, one character after another, have in common."""

import copy
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from platewise.imaging.geometry import Size
from platewise.networks.growing import with_more_classes
from platewise.networks.storing import Graph
from platewise.reading.folders import ONNX_FILE
from platewise.text.steps import END

MOST_STEPS = 33
"""32 characters, and the end."""

Step = Callable[[Tensor, Tensor, Tensor], tuple[Tensor, Tensor, Tensor]]
Loop = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]


class Spelling(NamedTuple):
    """What a decoder gives at each of its steps."""

    logits: Tensor
    """(N, steps, classes)."""
    upper: Tensor
    """(N, steps): the logit of the character's being in the upper of two rows."""
    attention: Tensor
    """(N, steps, layers, places): where it looked."""


class Decoder(nn.Module, ABC):
    embedding: nn.Embedding
    classes: nn.Linear

    @abstractmethod
    def forward(self, features: Tensor, previous: Tensor) -> Spelling:
        """Take all steps, given the true class before each (N, steps)."""

    @abstractmethod
    def start(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """What every step needs of the features (N, places, channels), and the state before the first."""

    @abstractmethod
    def step(self, memory: Tensor, state: Tensor, previous: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """From the classes (N,) just spelt: the logits (N, classes) and `upper` (N, 1) of the next, and the state."""

    def grow(self, classes: int) -> None:
        known = self.embedding.weight.detach()
        added = torch.randn(classes - len(known), known.shape[1]) * known.std()
        self.embedding = nn.Embedding.from_pretrained(torch.cat([known, added]), freeze=False)
        self.classes = with_more_classes(self.classes, classes)


class SequenceNetwork(nn.Module, ABC):
    size: Size
    pretrained_part = ""
    """Of a new network, in words."""

    @abstractmethod
    def forward(self, rgb: Tensor, previous: Sequence[Tensor]) -> tuple[list[Spelling], Tensor]:
        """For training: take crops (N, 3, H, W) in 0..255 and, for each decoder, the true class before each step.

        Return the spellings, and CTC logits (N, 2, columns, classes) of the encoder's features.
        """

    @abstractmethod
    def encode(self, rgb: Tensor) -> Tensor:
        """Features (N, places, channels)."""

    @abstractmethod
    def directions(self) -> list[Decoder]:
        """The decoder that spells from left to right, and perhaps one that spells from right to left."""

    @abstractmethod
    def stages(self) -> list[nn.Module]:
        """The parts that can be frozen, in order."""

    @abstractmethod
    def plain_parts(self) -> list[nn.Module]:
        """The parts that Muon does not suit, such as those with a row for each class."""

    @abstractmethod
    def grow(self, classes: int) -> None:
        """Add classes after the known ones."""

    def read(self, rgb: Tensor, loops: Sequence[Loop] = ()) -> tuple[Tensor, Tensor]:
        """Spell greedily, and give probabilities: (N, directions, steps, classes), and `upper` (N, directions, steps).

        What follows a crop's first `END` means nothing.
        """
        features, decoders = self.encode(rgb), self.directions()
        loops = loops or [_greedy_loop(decoder.step) for decoder in decoders]
        spelt = [loop(*decoder.start(features)) for loop, decoder in zip(loops, decoders, strict=True)]
        probabilities, upper = (torch.stack(parts, 1) for parts in zip(*spelt, strict=True))
        return probabilities, upper[..., 0]

    def graphs(self) -> dict[str, Graph]:
        return {ONNX_FILE: Graph(_Exported(self), self.size, {"probabilities": {0: "n"}, "upper": {0: "n"}})}


def _greedy_loop(step: Step) -> Loop:
    # TorchScript cannot see global numbers, so they come as defaults.
    def loop(memory: Tensor, state: Tensor, end: int = END, most_steps: int = MOST_STEPS) -> tuple[Tensor, Tensor]:
        previous = torch.full([state.shape[0]], end, dtype=torch.long, device=state.device)
        going = previous == end
        all_logits, all_upper = [], []
        for _ in range(most_steps):
            logits, upper, state = step(memory, state, previous)
            all_logits.append(logits)
            all_upper.append(upper)
            previous = logits.argmax(1)
            going = going & (previous != end)
            if not bool(going.any()):
                break
        probabilities, in_upper = torch.stack(all_logits, 1).softmax(2), torch.stack(all_upper, 1).sigmoid()
        unused = [0, 0, 0, most_steps - probabilities.shape[1]]
        return F.pad(probabilities, unused), F.pad(in_upper, unused)

    return loop


class _Exported(nn.Module):
    """Tracing would unroll all 33 steps. Compiled, they become an ONNX loop that stops when the text ends."""

    def __init__(self, network: SequenceNetwork) -> None:
        super().__init__()
        self.network = network
        frozen, (width, height) = copy.deepcopy(network).cpu().eval().requires_grad_(False), network.size
        features = frozen.encode(torch.zeros(1, 3, height, width))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # TorchScript is deprecated, as is the exporter that works from it
            self._loops = [_compiled_loop(decoder, features) for decoder in frozen.directions()]

    def forward(self, rgb: Tensor) -> tuple[Tensor, Tensor]:
        return self.network.read(rgb, self._loops)


def _compiled_loop(decoder: Decoder, features: Tensor) -> Loop:
    example = (*decoder.start(features), torch.tensor([END]))
    step = torch.jit.trace(lambda *given: decoder.step(*given), example, check_trace=False)
    compiled = torch.jit.script(_greedy_loop(step))
    return lambda memory, state: compiled(memory, state)  # a copy of the module cannot copy a compiled function
