"""MORN and ASTER: a rectifier, a residual encoder with two BiLSTMs, and an attention decoder for each direction."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from platewise.networks import morn
from platewise.networks.blocks import Stride, conv, standardise
from platewise.networks.growing import with_more_classes
from platewise.networks.sequences import Decoder, SequenceNetwork, Spelling
from platewise.reading.folders import ModelSpec

INPUT_SIZE = (100, 32)
BLOCKS: tuple[tuple[int, int, Stride], ...] = (  # channels, units, stride
    (32, 3, 2),
    (64, 4, 2),
    (128, 6, (2, 1)),
    (256, 6, (2, 1)),
    (512, 3, (2, 1)),
)
STEM_CHANNELS, HIDDEN_UNITS, FEWEST_CHANNELS = 32, 256, 16
LUMA = (0.299, 0.587, 0.114)
RECTIFIED_SHARE = 0.5  # of the batches in training, so that a poor rectifier cannot hold the reader back


class ResidualUnit(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: Stride = 1) -> None:
        super().__init__()
        last = conv(outputs, outputs, 3, stride, relu=False)
        self.body = nn.Sequential(conv(inputs, outputs), last)
        if stride == 1:
            nn.init.zeros_(last.get_parameter("1.weight"))  # a deep stack then starts out as a shallow one
            self.shortcut: nn.Module = nn.Identity()
        else:
            self.shortcut = nn.Sequential(nn.AvgPool2d(stride), conv(inputs, outputs, relu=False))

    def forward(self, features: Tensor) -> Tensor:
        return (self.body(features) + self.shortcut(features)).relu_()


class AttentionDecoder(Decoder):
    """An LSTM that, before each step, chooses by additive attention which columns to look at."""

    def __init__(self, classes: int, channels: int, hidden: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(classes, hidden)
        self.key, self.query = nn.Linear(channels, hidden), nn.Linear(hidden, hidden, bias=False)
        self.energy = nn.Linear(hidden, 1, bias=False)
        self.gates = nn.Linear(channels + 2 * hidden, 4 * hidden)  # nn.LSTMCell cannot be exported inside a loop
        self.classes, self.upper = nn.Linear(channels + hidden, classes), nn.Linear(channels + hidden, 1)

    def forward(self, features: Tensor, previous: Tensor) -> Spelling:
        keys, state = self.key(features), self._first_state(features)
        outputs, looks = [], []
        for embedded in self.embedding(previous).unbind(1):
            output, attention, state = self._attend(features, keys, state, embedded)
            outputs.append(output)
            looks.append(attention)
        output = torch.stack(outputs, 1)
        return Spelling(self.classes(output), self.upper(output)[..., 0], torch.stack(looks, 1))

    def start(self, features: Tensor) -> tuple[Tensor, Tensor]:
        return torch.cat([features, self.key(features)], 2), self._first_state(features)

    def step(self, memory: Tensor, state: Tensor, previous: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        features, keys = memory.split([self.key.in_features, self.key.out_features], 2)
        output, _, state = self._attend(features, keys, state, self.embedding(previous))
        return self.classes(output), self.upper(output), state

    def _first_state(self, features: Tensor) -> Tensor:
        return features.new_zeros(features.shape[0], 2, self.query.in_features)

    def _attend(self, features: Tensor, keys: Tensor, state: Tensor, embedded: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        hidden, cell = state[:, 0], state[:, 1]
        attention = self.energy((keys + self.query(hidden)[:, None]).tanh()).transpose(1, 2).softmax(2)
        glimpse = (attention @ features)[:, 0]
        gates = self.gates(torch.cat([glimpse, embedded, hidden], 1)).split(self.query.in_features, 1)
        admit, keep, new, show = gates
        cell = keep.sigmoid() * cell + admit.sigmoid() * new.tanh()
        hidden = show.sigmoid() * cell.tanh()
        return torch.cat([glimpse, hidden], 1), attention, torch.stack([hidden, cell], 1)


class MornAster(SequenceNetwork):
    size = INPUT_SIZE

    def __init__(self, classes: int, width: float = 1, rectifier: bool = True, directions: int = 2) -> None:
        super().__init__()

        def scaled(channels: int) -> int:
            return max(FEWEST_CHANNELS, 8 * round(channels * width / 8))

        self.rectifier = morn.Morn(tuple(map(scaled, morn.CHANNELS))) if rectifier else None
        channels = scaled(STEM_CHANNELS)
        self.blocks = nn.Sequential(conv(1, channels, 3))
        for outputs, units, stride in BLOCKS:
            inputs, channels = channels, scaled(outputs)
            others = (ResidualUnit(channels, channels) for _ in range(units - 1))
            self.blocks.append(nn.Sequential(ResidualUnit(inputs, channels, stride), *others))
        self.context = nn.LSTM(channels, channels // 2, num_layers=2, batch_first=True, bidirectional=True)
        hidden = scaled(HIDDEN_UNITS)
        self.decoders = nn.ModuleList(AttentionDecoder(classes, channels, hidden) for _ in range(directions))
        self.upper_classes, self.lower_classes = nn.Linear(channels, classes), nn.Linear(channels, classes)
        self.register_load_state_dict_pre_hook(_drop_parts_left_out)

    def forward(self, rgb: Tensor, previous: Sequence[Tensor]) -> tuple[list[Spelling], Tensor]:
        columns = self.encode(rgb)
        spellings = [decoder(columns, given) for decoder, given in zip(self.decoders, previous, strict=True)]
        return spellings, torch.stack([self.upper_classes(columns), self.lower_classes(columns)], 1)

    def encode(self, rgb: Tensor) -> Tensor:
        grey = standardise((rgb * rgb.new_tensor(LUMA)[:, None, None]).sum(1, keepdim=True))
        if self.rectifier and (not self.training or torch.rand(()) < RECTIFIED_SHARE):
            grey = self.rectifier(grey)
        columns = self.blocks(grey).flatten(2).transpose(1, 2)
        return columns + self.context(columns)[0]  # the shortcut lets the convolutions learn before the LSTMs do

    def directions(self) -> list[Decoder]:
        return [decoder for decoder in self.decoders if isinstance(decoder, Decoder)]

    def stages(self) -> list[nn.Module]:
        return list(self.blocks)

    def plain_parts(self) -> list[nn.Module]:
        tables = [table for decoder in self.directions() for table in (decoder.embedding, decoder.classes)]
        return [self.upper_classes, self.lower_classes, *tables]

    def grow(self, classes: int) -> None:
        self.upper_classes = with_more_classes(self.upper_classes, classes)
        self.lower_classes = with_more_classes(self.lower_classes, classes)
        for decoder in self.directions():
            decoder.grow(classes)


def _drop_parts_left_out(network: MornAster, weights: dict[str, Tensor], *_: object) -> None:
    """A trained model also works without its rectifier or its second decoder."""
    left_out = (*(() if network.rectifier else ("rectifier.",)), f"decoders.{len(network.decoders)}.")
    for name in [name for name in weights if name.startswith(left_out)]:
        del weights[name]


def build(spec: ModelSpec) -> MornAster:
    return MornAster(len(spec.alphabet) + 1, **spec.design)
