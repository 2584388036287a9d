"""The server's side of aggregation: the weighted mean of the sites' vectors, with or without SecAgg+."""

from collections.abc import Iterable, Mapping
from typing import Any, cast

import numpy as np
from flwr.app import ArrayRecord, ConfigRecord, Message, RecordDict
from flwr.common import bytes_to_ndarray, parameters_to_ndarrays
from flwr.common.secure_aggregation.secaggplus_constants import RECORD_KEY_CONFIGS, Key, Stage
from flwr.compat.common.recorddict_compat import arrayrecord_to_parameters, recorddict_to_fitres
from flwr.server import LegacyContext
from flwr.server.compat.grid_client_proxy import GridClientProxy
from flwr.server.strategy import FedAvg
from flwr.server.strategy.aggregate import aggregate
from flwr.server.workflow import SecAggPlusWorkflow
from flwr.server.workflow.constant import MAIN_CONFIGS_RECORD, MAIN_PARAMS_RECORD
from flwr.server.workflow.constant import Key as WorkflowKey
from flwr.serverapp import Grid

from platewise.federated.errors import RoundError
from platewise.federated.links import Hub, Link
from platewise.federated.masking import CLIPPING_RANGE, MODULUS, QUANTISATION_RANGE
from platewise.federated.messages import CONTRIBUTE, fields_of, holding, new_context
from platewise.federated.weights import Vector, check_update


def plain_mean(hub: Hub, weights: Mapping[Link, int], size: int) -> tuple[Vector, int]:
    """The mean, and how many sites are in it."""
    sound = []
    for link, reply in hub.ask(weights, CONTRIBUTE, RecordDict()).items():
        try:
            (vector,) = parameters_to_ndarrays(recorddict_to_fitres(reply.content, keep_input=False).parameters)
            check_update(vector, size)
        except (RoundError, ValueError, KeyError, EOFError) as error:
            hub.say(f"{link.name} is left out: {error}")
        else:
            sound.append(([vector], weights[link]))
    if not sound:
        raise RoundError("no site sent a sound update")
    return aggregate(sound)[0], len(sound)


def secure_mean(hub: Hub, weights: Mapping[Link, int], size: int, threshold: int) -> tuple[Vector, int]:
    """The same, of `threshold` sites or more, whose own vectors stay hidden."""
    relay = _Relay(hub, weights, size)
    grid, context = cast(Grid, relay), LegacyContext(new_context(), strategy=FedAvg())
    context.state[MAIN_CONFIGS_RECORD] = ConfigRecord({WorkflowKey.CURRENT_ROUND: 1})
    context.state[MAIN_PARAMS_RECORD] = ArrayRecord()  # the sites have had the weights already
    for link in weights:
        context.client_manager.register(GridClientProxy(link.number, grid, context.run_id))
    workflow = SecAggPlusWorkflow(
        num_shares=1.0,  # as floats, these two are shares of the sites
        reconstruction_threshold=threshold / len(weights),
        max_weight=float(max(weights.values())),
        clipping_range=CLIPPING_RANGE,
        quantization_range=QUANTISATION_RANGE,
        modulus_range=MODULUS,
    )
    try:
        workflow(grid, context)
    except (ValueError, KeyError, TypeError, IndexError, ArithmeticError) as error:
        raise RoundError(f"a site's part in secure aggregation was damaged ({error!a})") from error
    means = parameters_to_ndarrays(arrayrecord_to_parameters(context.state.array_records[MAIN_PARAMS_RECORD], False))
    if not means:
        raise RoundError("too few sites stayed to unmask the sum")
    return means[0], relay.contributors


class _Relay:
    """The one method of Flower's `Grid` that its workflow calls. It also passes on the sites' signatures."""

    def __init__(self, hub: Hub, links: Iterable[Link], size: int) -> None:
        self._hub, self._links, self._size = hub, {link.number: link for link in links}, size
        self._fields: dict[str, Any] = {"sites": list(self._links)}
        self.contributors = 0

    def send_and_receive(self, messages: list[Message], *, timeout: float | None = None) -> list[Message]:
        stage = _settings(messages[0])[Key.STAGE]
        for message in messages:
            message.content = holding(self._fields, message.content)
        replies = self._hub.exchange({self._links[message.metadata.dst_node_id]: message for message in messages})
        self._fields = {}
        if stage in (Stage.SETUP, Stage.SHARE_KEYS) and len(replies) < len(messages):
            raise RoundError("a site left while keys were exchanged")  # Flower would fail on it at the last stage
        if stage == Stage.SETUP:
            self._fields = {str(link.number): fields_of(reply)["proof"] for link, reply in replies.items()}
        elif stage == Stage.COLLECT_MASKED_VECTORS:
            replies = {link: reply for link, reply in replies.items() if self._fits(link, reply)}
            self.contributors = len(replies)
        return list(replies.values())

    def _fits(self, link: Link, reply: Message) -> bool:
        """Masks hide the values, but not the shapes: of the weight, and of the vector."""
        try:
            arrays = [bytes_to_ndarray(part) for part in _settings(reply)[Key.MASKED_PARAMETERS]]
        except (ValueError, KeyError, TypeError, EOFError):
            arrays = []
        whole = np.dtype(np.int64)
        fits = [(array.shape, array.dtype) for array in arrays] == [((1,), whole), ((self._size,), whole)]
        if not fits:
            self._hub.say(f"{link.name} is left out: the update has the wrong shape")
        return fits


def _settings(message: Message) -> Mapping[str, Any]:
    return message.content.config_records[RECORD_KEY_CONFIGS]
