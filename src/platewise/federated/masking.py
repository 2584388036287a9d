"""A site's side of SecAgg+: Flower's mod, with the checks that a server who breaks the protocol calls for."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any

from flwr.app import Context, Message
from flwr.client.mod import secaggplus_mod
from flwr.clientapp.typing import ClientAppCallable
from flwr.common.secure_aggregation.secaggplus_constants import RECORD_KEY_CONFIGS, Key, Stage

from platewise.federated.errors import FederationError
from platewise.federated.keys import Keys
from platewise.federated.messages import CONTRIBUTE, fields_of, holding, new_context
from platewise.federated.randomness import masks
from platewise.federated.weights import LARGEST_CHANGE

FEWEST_SITES = 3
"""Of two, each could subtract its own update from the sum."""
# Wide enough that a NaN or a mask left in one update throws the mean past LARGEST_CHANGE.
CLIPPING_RANGE, QUANTISATION_RANGE, MODULUS = 4 * LARGEST_CHANGE, 2**30, 2**48

# Flower folds each mask's seed into 32 bits for a Mersenne Twister, and a server could try them all.
for _module in (
    "client.mod.secure_aggregation.secaggplus_mod",
    "server.workflow.secure_aggregation.secaggplus_workflow",
):
    vars(import_module(f"flwr.{_module}"))["pseudo_rand_gen"] = masks


def threshold_for(sites: int) -> int:
    """Above two thirds, a server cannot gather one site's secrets by telling each of the others another story."""
    return max(FEWEST_SITES, 2 * sites // 3 + 1)


class Masking:
    """Serves one round, whose instructions every site in the sum must have been given alike."""

    def __init__(self, keys: Keys, instructions: bytes, weight: int | None) -> None:
        """`weight` is this site's in the mean, or None where all count alike."""
        self._weight = weight
        self._keys, self._instructions, self._context = keys, instructions, new_context()
        self._sites: list[int] = []
        self._terms = b""
        self.threshold = 0
        """The fewest sites in any sum that the server can unmask."""

    def __call__(self, message: Message, context: Context, contribute: ClientAppCallable) -> Message:
        # Flower's mod lets other spellings of this type, such as "train.default", through unmasked.
        _require(message.metadata.message_type == CONTRIBUTE, "asked for an update without masks")
        _require(message.metadata.dst_node_id == self._keys.number, "addressed another site")
        settings: Mapping[str, Any] = message.content.config_records.get(RECORD_KEY_CONFIGS, {})
        stage = settings.get(Key.STAGE)
        _require(stage in Stage.all(), "asked for an update without masks")
        if stage == Stage.SETUP:
            self._agree(settings, fields_of(message)["sites"])
        elif stage == Stage.SHARE_KEYS:
            self._check_keys(settings, fields_of(message))
        elif stage == Stage.COLLECT_MASKED_VECTORS:
            _require(sorted([self._keys.number, *settings[Key.SOURCE_LIST]]) == self._sites, "held back a site's mask")
        else:
            active, dead = settings[Key.ACTIVE_NODE_ID_LIST], settings[Key.DEAD_NODE_ID_LIST]
            honest = sorted([*active, *dead]) == self._sites and self._keys.number in active
            _require(honest, "asked for secrets that would unmask one site")
        reply = secaggplus_mod(message, self._context, contribute)
        if stage == Stage.SETUP:
            own: Mapping[str, Any] = reply.content.config_records[RECORD_KEY_CONFIGS]
            signature = self._keys.sign(self._statement([own[Key.PUBLIC_KEY_1], own[Key.PUBLIC_KEY_2]]))
            reply.content = holding({"proof": [signature, self._keys.certificate]}, reply.content)
        return reply

    def _agree(self, settings: Mapping[str, Any], sites: Sequence[int]) -> None:
        _require(not self._terms, "began a second sum in one round")
        self._sites, self.threshold = sorted(set(sites)), settings[Key.THRESHOLD]
        enough = threshold_for(len(self._sites)) <= self.threshold <= settings[Key.SHARE_NUMBER] == len(self._sites)
        _require(enough, "asked for a sum of too few sites")
        ranges = settings[Key.CLIPPING_RANGE], settings[Key.TARGET_RANGE], settings[Key.MOD_RANGE]
        _require(ranges == (CLIPPING_RANGE, QUANTISATION_RANGE, MODULUS), "asked for weaker masks")
        largest = settings[Key.MAX_WEIGHT]
        _require(largest == 1 if self._weight is None else largest >= self._weight, "asked for a distorted sum")
        self._terms = json.dumps([self._instructions.hex(), self._sites, dict(settings)], sort_keys=True).encode()

    def _check_keys(self, settings: Mapping[str, Any], proofs: Mapping[str, Any]) -> None:
        """Unsigned keys could be the server's own."""
        offered = {name: pair for name, pair in settings.items() if name != Key.STAGE}
        _require(sorted(map(int, offered)) == self._sites, "held back a site's key")
        for name, pair in offered.items():
            signer = self._keys.signer(self._statement(pair), *proofs[name])
            _require(signer == int(name), "passed on a key that no site signed for these same instructions")

    def _statement(self, public_keys: Sequence[bytes]) -> bytes:
        return b"".join(hashlib.sha256(part).digest() for part in (self._terms, *public_keys))


def _require(kept: bool, breach: str) -> None:
    if not kept:
        raise FederationError(f"the server broke the rules of secure aggregation: it {breach}")
