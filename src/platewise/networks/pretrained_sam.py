"""Segment Anything as transformers loads it, at another input size and with a place for an adapter."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

import torch
import torch.nn.functional as F
from safetensors import SafetensorError
from torch import Tensor, nn
from transformers import AutoConfig, SamConfig, SamModel
from transformers.utils import logging

from platewise.errors import ModelError, OptionError
from platewise.reading.folders import find_model

_FILES = ("config.json", "*.safetensors", "*.safetensors.index.json")


def load_sam(base: str, side: int) -> SamModel:
    """The SAM with this Hugging Face id or in this folder, for square inputs of `side` pixels."""
    folder = find_model(base, _FILES, "a Segment Anything model")
    try:
        config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
        if not isinstance(config, SamConfig):
            raise ValueError(f"it is of type {config.model_type!r}")
        with _quiet():
            loaded: Any = SamModel.from_pretrained(
                folder, attn_implementation="sdpa", dtype=torch.float32, output_loading_info=True
            )
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(f"{base}: cannot be loaded as a Segment Anything model ({cause})") from error
    sam, report = loaded
    if report["missing_keys"]:
        raise ModelError(f"{base}: its weights lack {min(report['missing_keys'])}")
    _set_input_side(sam, side)
    for layer in sam.vision_encoder.layers:
        layer.attn.qkv = SplitProjection(layer.attn.qkv)
    return sam


class SplitProjection(nn.Module):
    """The encoder's fused query, key and value layer as three, named as the decoder's are."""

    def __init__(self, fused: nn.Linear) -> None:
        super().__init__()
        self.q_proj, self.k_proj, self.v_proj = (_third(fused, index) for index in range(3))

    def forward(self, tokens: Tensor) -> Tensor:
        return torch.cat([self.q_proj(tokens), self.k_proj(tokens), self.v_proj(tokens)], -1)


def _third(fused: nn.Linear, index: int) -> nn.Linear:
    part = nn.Linear(fused.in_features, fused.out_features // 3, fused.bias is not None, device="meta")
    part.load_state_dict({name: whole.chunk(3)[index] for name, whole in fused.state_dict().items()}, assign=True)
    return part


def _set_input_side(sam: SamModel, side: int) -> None:
    """Interpolate the absolute positions. Attention does so itself for its relative ones."""
    encoder, config = sam.vision_encoder, cast(Any, sam.config)
    patch = config.vision_config.patch_size
    if side % patch:
        raise OptionError(f"--input-size must be a multiple of {patch}, not {side}")
    grid = side // patch
    if encoder.pos_embed is not None:
        planes = encoder.pos_embed.detach().permute(0, 3, 1, 2)
        planes = F.interpolate(planes, (grid, grid), mode="bilinear", antialias=True)
        encoder.pos_embed = nn.Parameter(planes.permute(0, 2, 3, 1).contiguous())
    encoder.patch_embed.image_size = side, side
    sam.prompt_encoder.input_image_size = side
    sam.prompt_encoder.image_embedding_size = grid, grid
    config.prompt_encoder_config.image_embedding_size = grid


@contextmanager
def _quiet() -> Iterator[None]:
    had_bars = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        if had_bars:
            logging.enable_progress_bar()
