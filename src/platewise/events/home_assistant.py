"""A source's MQTT topics, and the discovery messages that make it a device in Home Assistant."""

import json
import re
from typing import Any

from platewise.events.receiver import short_hash

_DISCOVERY_PREFIX = "homeassistant"


def topic_word(name: str) -> str:
    """A name in the few characters that discovery allows. Two names never give the same word."""
    plain = re.sub(r"[^A-Za-z0-9_-]+", "_", name)
    return name if plain == name else f"{plain[-40:].strip('_')}-{short_hash(name)}"


def source_topic(root: str, source: str, leaf: str) -> str:
    return f"{root}/{topic_word(source)}/{leaf}"


def discovery_messages(root: str, source: str, process_topic: str) -> dict[str, str]:
    """The payload for each topic; all are to be retained."""
    events, availability = source_topic(root, source, "event"), source_topic(root, source, "availability")
    entities: dict[tuple[str, str], dict[str, Any]] = {
        ("event", "vehicle"): {
            "name": "Vehicle",
            "state_topic": events,
            "event_types": ["seen", "ended"],
            "value_template": "{{ dict(value_json, event_type=value_json.type) | tojson }}",
        },
        ("sensor", "plate"): {
            "name": "Last plate",
            "icon": "mdi:car",
            "state_topic": events,
            "value_template": "{{ value_json.text or 'unreadable' }}",
            "json_attributes_topic": events,
        },
        ("image", "crop"): {
            "name": "Last crop",
            "image_topic": source_topic(root, source, "crop"),
            "content_type": "image/jpeg",
        },
    }
    node = f"{topic_word(root)}_{topic_word(source)}"
    common = {
        "device": {"identifiers": [node], "name": source, "manufacturer": "platewise"},
        "availability": [{"topic": process_topic}, {"topic": availability}],
        "availability_mode": "all",
        "qos": 1,
    }
    return {
        f"{_DISCOVERY_PREFIX}/{component}/{node}/{entity}/config": json.dumps(
            {"unique_id": f"{node}_{entity}", **config, **common}
        )
        for (component, entity), config in entities.items()
    }
