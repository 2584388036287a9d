"""Which floats a network computes in."""

import torch


def mixed_precision(device: torch.device) -> torch.autocast:
    """Bfloat16 on a GPU that has it. Most CPUs would only emulate it."""
    native = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.autocast(device.type, torch.bfloat16, native)
