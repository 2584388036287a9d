"""How the starting model travels from the server to a site: as a description and plain tensors."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from safetensors.torch import save

from platewise.federated.consent import Consent
from platewise.federated.errors import FederationError
from platewise.federated.weights import base_digest, stored_tensors
from platewise.networks.registry import load_network
from platewise.reading.folders import SPEC_FILE, WEIGHTS_FILE, ModelSpec
from platewise.training.models import Start


def pack_start(start: Start) -> dict[str, Any]:
    with TemporaryDirectory() as name:
        start.spec.save(Path(name))
        spec = (Path(name) / SPEC_FILE).read_bytes()
    tensors = save({name: tensor.contiguous() for name, tensor in stored_tensors(start.network).items()})
    return {"spec": spec, "tensors": tensors, "base": base_digest(start.network), "is_new": start.is_new}


def unpack_start(fields: Mapping[str, Any], consent: Consent) -> Start:
    """Only a network that this installation lists can be built."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / SPEC_FILE).write_bytes(fields["spec"])
        (folder / WEIGHTS_FILE).write_bytes(fields["tensors"])
        network, spec = load_network(folder, consent.own_spec(ModelSpec.load(folder)))
    if base_digest(network) != fields["base"]:
        raise FederationError(f"{spec.design.get('base')}: the server adapts another pretrained network than this")
    return Start(network, spec, None, bool(fields["is_new"]))
