"""`separable-ctc`: depthwise separable convolutions, a BiLSTM and CTC. See docs/papers.md."""

import torch
from torch import Tensor, nn

from platewise.networks.blocks import standardise
from platewise.networks.corner_finder import CornerFinder
from platewise.networks.separable_blocks import InceptionResNet, Xception, leaky_conv, scaled
from platewise.networks.storing import Graph
from platewise.reading.corner_reader import CORNER_INPUT_SIZE, CORNERS_FILE
from platewise.reading.folders import ONNX_FILE, ModelSpec
from platewise.text.alphabet import BLANK

INPUT_SIZE = (128, 32)
STRIDE = 4
FIRST_BLANK_LOGIT = 5.0  # most columns are blank; starting there shortens CTC's plateau


class LineReader(nn.Module):
    def __init__(self, classes: int, width: float = 1) -> None:
        super().__init__()
        fine, middle, trunk, hidden = (scaled(channels, width) for channels in (32, 64, 128, 192))
        self.features = nn.Sequential(
            leaky_conv(3, fine, 3, 2),
            leaky_conv(fine, middle, 3, 2),
            Xception(middle, trunk),
            InceptionResNet(trunk),
            Xception(trunk, trunk),
            InceptionResNet(trunk),
        )
        self.projection = nn.Sequential(nn.Linear(trunk * INPUT_SIZE[1] // STRIDE, hidden), nn.LayerNorm(hidden))
        self.lstm = nn.LSTM(hidden, hidden, batch_first=True, bidirectional=True)
        self.classes = nn.Linear(3 * hidden, classes)
        with torch.no_grad():
            self.classes.bias[BLANK] = FIRST_BLANK_LOGIT

    def encode(self, rgb: Tensor) -> Tensor:
        """From lines (N, 3, 32, 128) in 0..255, through a 32 x 8 feature map, to its columns (N, 32, hidden)."""
        return self.projection(self.features(standardise(rgb)).permute(0, 3, 2, 1).flatten(2))

    def forward(self, rgb: Tensor) -> Tensor:
        """Logits (N, 32, classes)."""
        columns = self.encode(rgb)
        # The columns also bypass the LSTM, so that the convolutions learn before it does.
        return self.classes(torch.cat([columns, self.lstm(columns)[0]], 2))


class SeparableCtc(nn.Module):
    """The reader, its corner model, which shares no weights with it, and the decoder that pre-training needs."""

    knows_texts: Tensor
    """False until training on texts starts, and so in a model that is only pre-trained."""

    def __init__(self, classes: int, width: float = 1) -> None:
        super().__init__()
        self.reader, self.finder = LineReader(classes, width), CornerFinder(width)
        # With a linear decoder, the projection's best answer to pixels is their principal components.
        self.decoder = nn.Linear(self.reader.lstm.input_size, 3 * INPUT_SIZE[1] * STRIDE)
        self.register_buffer("knows_texts", torch.tensor(False))

    def forward(self, lines: Tensor, crops: Tensor | None = None) -> tuple[Tensor, ...]:
        """The lines' logits, and the crops' corners and two-row logits. Without crops: the lines, rebuilt."""
        if crops is not None:
            return self.reader(lines), *self.finder(crops)
        strips = self.decoder(self.reader.encode(lines))
        return (strips.reshape(-1, *INPUT_SIZE, 3).permute(0, 3, 2, 1),)

    def graphs(self) -> dict[str, Graph]:
        if not self.knows_texts:
            return {}
        return {
            ONNX_FILE: Graph(nn.Sequential(self.reader, nn.Softmax(2)), INPUT_SIZE, {"probabilities": {0: "n"}}),
            CORNERS_FILE: Graph(self.finder, CORNER_INPUT_SIZE, {"corners": {0: "n"}, "two_rows_logit": {0: "n"}}),
        }


def build(spec: ModelSpec) -> SeparableCtc:
    return SeparableCtc(len(spec.alphabet) + 1, spec.design.get("width", 1))
