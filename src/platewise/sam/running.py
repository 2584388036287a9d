"""Running SAM on pictures, from any number of threads."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from weakref import WeakKeyDictionary

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import ArrayLike
from torch import Tensor

from platewise.errors import OptionError
from platewise.imaging.masks import Mask
from platewise.imaging.picture import Picture
from platewise.networks.precision import mixed_precision
from platewise.networks.samlp import SamLP
from platewise.reading.devices import current_device
from platewise.sam.inputs import fit_in_square, fitted_size


class RunningSam:
    """The encoder is nearly all of the work, so a picture goes through it only once."""

    def __init__(self, network: SamLP, threads: int) -> None:
        torch.set_num_threads(threads)
        self._device = _torch_device()
        self.network = network.to(self._device).eval()
        self._turn = threading.Lock()
        self.embeddings: WeakKeyDictionary[Picture, Tensor] = WeakKeyDictionary()

    @contextmanager
    def embedded(self, picture: Picture) -> Iterator[Tensor]:
        """The picture's embedding, and the network to oneself: each pass uses all the threads, and much memory."""
        square = None if picture in self.embeddings else fit_in_square(picture, self.network.side)
        with self._turn, torch.inference_mode(), mixed_precision(self._device):
            if square is not None:
                pixels = torch.from_numpy(square).to(self._device).permute(2, 0, 1).float()
                self.embeddings[picture] = self.network.embed(pixels[None])
            yield self.embeddings[picture]

    def in_input(self, points_xy: ArrayLike, picture: Picture) -> Tensor:
        """From pixels of the picture to those of the input, as a batch of one: (1, points, 2)."""
        scale = np.divide(fitted_size(picture.size, self.network.side), picture.size)
        return torch.tensor(np.reshape(points_xy, (1, -1, 2)) * scale, dtype=torch.float32, device=self._device)

    def probabilities(self, logits: Tensor, picture: Picture) -> Mask:
        """From logits (N, height, width) to masks that span the picture. Enlarging the logits keeps edges smooth."""
        width, height = fitted_size(picture.size, self.network.side)
        large = F.interpolate(logits[None], self.network.side, mode="bilinear")[0]
        return large[:, :height, :width].sigmoid().cpu().numpy()


def _torch_device() -> torch.device:
    device = current_device()
    if not device.is_accelerator:
        return torch.device("cpu")
    if device.name != "cuda":
        raise OptionError(f"--device {device.name}: Segment Anything runs in PyTorch, on cpu or cuda")
    if not torch.cuda.is_available():
        raise OptionError("--device cuda: PyTorch finds no GPU")
    return torch.device("cuda")
