"""The device of this process, and its peers under `torchrun`."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module

import torch
import torch.distributed as dist
from torch import Tensor

from platewise.errors import OptionError
from platewise.reading.workers import cores


@dataclass(frozen=True)
class Cluster:
    device: torch.device
    rank: int = 0
    size: int = 1

    @property
    def leads(self) -> bool:
        """Only the leader validates, reports and touches files, so machines need share no disk."""
        return self.rank == 0

    @property
    def hardware(self) -> str:
        if self.device.type == "cuda":
            return f"{self.size} x {torch.cuda.get_device_name(self.device)}"
        return f"{self.size * torch.get_num_threads()} x CPU thread"

    @property
    def spare_cores(self) -> int:
        """This process's share of the machine's cores that the network does not need."""
        if self.device.type == "cpu":
            return 0
        return max(0, cores() // int(os.environ.get("LOCAL_WORLD_SIZE", 1)) - 1)

    def average(self, tensors: Sequence[Tensor]) -> None:
        """Replace each tensor by its mean over all processes, in one exchange."""
        if self.size == 1:
            return
        flat = torch.cat([tensor.flatten() for tensor in tensors]) / self.size
        dist.all_reduce(flat)
        for tensor, mean in zip(tensors, flat.split([tensor.numel() for tensor in tensors]), strict=True):
            tensor.copy_(mean.view(tensor.shape))

    def leaders_numbers(self, *numbers: float) -> list[float]:
        if self.size == 1:
            return list(numbers)
        shared = torch.tensor(numbers, dtype=torch.float64, device=self.device)
        dist.broadcast(shared, 0)
        return shared.tolist()

    def leaders_bytes(self, content: bytes) -> bytes:
        """PyTorch's broadcast of objects would unpickle what arrives from the network."""
        if self.size == 1:
            return content
        length = int(self.leaders_numbers(len(content))[0])
        shared = torch.frombuffer(bytearray(content if self.leads else length), dtype=torch.uint8).to(self.device)
        dist.broadcast(shared, 0)
        return shared.cpu().numpy().tobytes()


@contextmanager
def join_cluster(device: str = "auto") -> Iterator[Cluster]:
    """`device` is cpu, cuda or auto. Outside `torchrun` the cluster is this process alone."""
    if device == "cuda" and not torch.cuda.is_available():
        raise OptionError("--device cuda: PyTorch finds no CUDA device here")
    chosen = torch.device("cpu")
    if device != "cpu" and torch.cuda.is_available():
        chosen = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
        torch.cuda.set_device(chosen)
        torch.backends.cudnn.benchmark = True
    if not dist.is_torchelastic_launched():
        yield Cluster(chosen)
        return
    # Optimisers load this module, and it holds on to any group that exists then, whose threads may crash the exit.
    import_module("torch.distributed.nn")
    dist.init_process_group("nccl" if chosen.type == "cuda" else "gloo")
    try:
        yield Cluster(chosen, dist.get_rank(), dist.get_world_size())
    finally:
        dist.destroy_process_group()
