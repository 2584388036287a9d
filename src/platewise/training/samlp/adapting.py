"""The first stage: the adapter learns to segment plates without a prompt."""

from torch import Tensor, nn

from platewise.networks.samlp import SamLP
from platewise.training.batches import as_pixels
from platewise.training.pool import Pool
from platewise.training.recipe import Batch, Forward
from platewise.training.samlp.stage import Stage, three_mask_dice
from platewise.training.samlp.views import MovedViews
from platewise.training.setup import Setup

RATES = {"sgd": 5e-3, "adamw": 2e-3}


class AdapterStage(Stage):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup, RATES)
        pool = Pool(self.scenes, [scene.source for scene in self.scenes])
        self.draw_batch = MovedViews(pool, self.network.side, self.batch)
        if self.design["checkpointing"]:
            self.network.save_memory()

    def prepare(self) -> None:
        self.network.train()
        self.say_estimate()

    def losses(self, forward: Forward, batch: Batch, average: nn.Module) -> dict[str, Tensor]:
        logits, _ = forward(as_pixels(batch["views"]))
        return {"dice": three_mask_dice(logits, batch)}

    def held_out_embedding(self, network: SamLP, index: int) -> Tensor:
        return network.embed(as_pixels(self.on_device(self.held_out[index])["views"]))
