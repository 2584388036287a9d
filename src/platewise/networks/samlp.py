"""SamLP: Segment Anything with a low-rank adapter, which makes it segment plates without a prompt."""

from typing import NamedTuple

import torch
from peft import LoraConfig, inject_adapter_in_model
from torch import Tensor, nn

from platewise.networks.pretrained_sam import load_sam
from platewise.networks.storing import Graph
from platewise.reading.folders import ModelSpec

MEAN_RGB, DEVIATION_RGB = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)
MASK_STRIDE = 4
"""Pixels of the input for each pixel of a mask."""
ON_PLATE, OFF_PLATE, NO_POINT = 1, 0, -1
_ADAPTED_PARTS = {"both": "vision_encoder|mask_decoder", "encoder": "vision_encoder", "decoder": "mask_decoder"}


class Prompt(NamedTuple):
    """For N pictures, in pixels of the input, counted from their edges. Every part may be left out."""

    points: Tensor | None = None
    """(N, points, 2)."""
    labels: Tensor | None = None
    """(N, points): ON_PLATE, OFF_PLATE or NO_POINT."""
    boxes: Tensor | None = None
    """(N, 4)."""
    masks: Tensor | None = None
    """(N, height, width): logits, as `decode` gives them."""


NO_PROMPT = Prompt()


class SamLP(nn.Module):
    """Only the parameters that its stage of training changes need gradients."""

    def __init__(self, base: str, side: int, rank: int = 4, adapt: str = "both", promptable: bool = False) -> None:
        super().__init__()
        self.side, self.sam = side, load_sam(base, side)
        self.embedding_shape = self.sam.prompt_encoder.hidden_size, *self.sam.prompt_encoder.image_embedding_size
        # An alpha equal to the rank leaves the update unscaled.
        adapter = LoraConfig(r=rank, lora_alpha=rank, target_modules=rf"({_ADAPTED_PARTS[adapt]})\..*\.[qv]_proj")
        inject_adapter_in_model(adapter, self.sam)
        if promptable:
            self.sam.vision_encoder.requires_grad_(False)
            self.sam.prompt_encoder.requires_grad_(True)
            self.sam.prompt_encoder.shared_embedding.requires_grad_(False)  # fixed random frequencies, never learnt
        self._stored = {name for name, weight in self.named_parameters() if weight.requires_grad or ".lora_" in name}

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        return self.decode(self.embed(pixels))

    def embed(self, pixels: Tensor) -> Tensor:
        """From RGB between 0 and 255 (N, 3, side, side) to the image embeddings."""
        mean, deviation = (pixels.new_tensor(values)[:, None, None] for values in (MEAN_RGB, DEVIATION_RGB))
        return self.sam.vision_encoder((pixels - mean) / deviation).last_hidden_state

    def decode(self, embeddings: Tensor, prompt: Prompt = NO_PROMPT) -> tuple[Tensor, Tensor]:
        """The logits of three masks (N, 3, side / 4, side / 4), and the IoU that SAM predicts for each (N, 3)."""
        points, labels, boxes, masks = (None if part is None else part[:, None] for part in prompt)
        points, boxes = (None if part is None else part - 0.5 for part in (points, boxes))  # SAM counts from centres
        found = self.sam(
            image_embeddings=embeddings, input_points=points, input_labels=labels, input_boxes=boxes, input_masks=masks
        )
        return found.pred_masks[:, 0].float(), found.iou_scores[:, 0].float()

    def save_memory(self) -> None:
        """Recompute the encoder's activations in the backward pass."""
        self.sam.activation_checkpointing_enable()

    def graphs(self) -> dict[str, Graph]:
        return {}

    def adapted_state(self) -> dict[str, Tensor]:
        return {name: tensor for name, tensor in self.state_dict().items() if name in self._stored}


def best_masks(logits: Tensor, predicted_ious: Tensor) -> Tensor:
    """Of each picture's three masks, the one that SAM thinks best: (N, height, width)."""
    return logits[torch.arange(len(logits)), predicted_ious.argmax(1)]


def build(spec: ModelSpec) -> SamLP:
    design = spec.design
    return SamLP(design["base"], spec.input_size[0], design["rank"], design["adapt"], design["promptable"])
