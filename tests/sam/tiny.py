"""A Segment Anything with random weights that trains in seconds, and photos that even it can learn."""

import json

import numpy as np
import torch
from PIL import Image
from transformers import SamConfig, SamModel

from platewise.cli import main

SIDE = 64
PHOTO_SIZE = (160, 120)
PATCH = 40  # pixels of a photo; the tiny SAM sees no finer


def save_tiny_sam(folder):
    """Give the folder as `base`, with an `input_size` of SIDE."""
    vision = {"hidden_size": 32, "output_channels": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "mlp_dim": 64}
    vision |= {"image_size": 128, "window_size": 2, "global_attn_indexes": [1], "num_pos_feats": 16}
    config = SamConfig(
        vision_config=vision | {"initializer_range": 0.1},
        prompt_encoder_config={"hidden_size": 32, "image_size": 128},
        mask_decoder_config={"hidden_size": 32, "mlp_dim": 64, "num_attention_heads": 2, "iou_head_hidden_dim": 16},
        initializer_range=0.2,
    )
    torch.manual_seed(0)
    sam = SamModel(config)
    for layer in (sam.mask_decoder.upscale_conv1, sam.mask_decoder.upscale_conv2):  # or masks would be chequered
        layer.weight.data = layer.weight.data[..., :1, :1].repeat(1, 1, 2, 2)
    torch.nn.init.dirac_(sam.vision_encoder.neck.conv2.weight)  # or each place would show its neighbours
    first, *others = sam.mask_decoder.output_hypernetworks_mlps
    for head in others:  # or the three masks would ask for three different things
        head.load_state_dict(first.state_dict())
    sam.save_pretrained(folder)
    return folder


def photo_with(*boxes):
    rgb = np.full((*PHOTO_SIZE[::-1], 3), 20, np.uint8)
    for left, top, right, bottom in boxes:
        rgb[top:bottom, left:right] = 250
    return rgb


def draw_photos(folder, count=8):
    """Each has one white plate on black."""
    folder.mkdir()
    rng, lines = np.random.default_rng(0), []
    for index in range(count):
        left, top = PATCH * int(rng.integers(3)), PATCH * int(rng.integers(2))
        box = [left, top, left + 2 * PATCH, top + 2 * PATCH]
        Image.fromarray(photo_with(box)).save(folder / f"{index}.png")
        quad = [box[:2], [box[2], top], box[2:], [left, box[3]]]
        lines.append(json.dumps({"image": f"{index}.png", "crop": False, "plates": [{"quad": quad}]}))
    (folder / "labels.jsonl").write_text("\n".join(lines))
    return folder


def train(photos, out, options, *words):
    command = ["train", "detector", photos, "--out", out, "--threads", 1, "--device", "cpu", *options.split(), *words]
    return main(list(map(str, command)))
