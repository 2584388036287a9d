"""Flower's messages, as the server and its sites use them."""

import logging
from collections.abc import Mapping
from typing import Any

from flwr.app import ConfigRecord, Context, Message, MessageType, RecordDict
from flwr.common.serde import message_from_proto, message_to_proto
from flwr.proto.message_pb2 import Message as ProtoMessage
from flwr.supercore.task_identity import TaskIdentity

# What a server can ask of a site, in the order of a run.
ENROL, TRAIN, CONTRIBUTE, FINISH = "query.enrol", "train.locally", MessageType.TRAIN, "query.finish"
_RECORD = "platewise"

# Flower's own launcher would set these, and no message can be made without them.
TaskIdentity.run_id = TaskIdentity.task_id = TaskIdentity.node_id = 1
logging.getLogger("flwr").setLevel(logging.CRITICAL)  # it narrates each step; we report what goes wrong


def holding(fields: Mapping[str, Any], content: RecordDict | None = None) -> RecordDict:
    """A message's content with our own fields, beside whatever Flower has put there."""
    return RecordDict({**(content or {}), _RECORD: ConfigRecord(dict(fields))})


def fields_of(message: Message) -> Mapping[str, Any]:
    return message.content.config_records.get(_RECORD, {})


def to_bytes(message: Message) -> bytes:
    return message_to_proto(message).SerializeToString()


def from_bytes(content: bytes) -> Message:
    return message_from_proto(ProtoMessage.FromString(content))


def new_context() -> Context:
    return Context(run_id=TaskIdentity.run_id, node_id=0, node_config={}, state=RecordDict(), run_config={})
