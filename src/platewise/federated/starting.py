"""How the starting model travels from the server to a site: as a description and plain tensors."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from safetensors.torch import save

from platewise.federated.consent import Consent
from platewise.federated.errors import FederationError
from platewise.federated.weights import base_fingerprint, stored_tensors
from platewise.networks.separable_ctc import SeparableCtc
from platewise.reading.folders import SPEC_FILE, WEIGHTS_FILE, ModelSpec
from platewise.training.models import Start, choose_start

ROUNDING = 1e-3


def pack_start(start: Start) -> dict[str, Any]:
    with TemporaryDirectory() as name:
        start.spec.save(Path(name))
        spec = (Path(name) / SPEC_FILE).read_bytes()
    tensors = save({name: tensor.contiguous() for name, tensor in stored_tensors(start.network).items()})
    return {"spec": spec, "tensors": tensors, "base": base_fingerprint(start.network), "is_new": start.is_new}


def unpack_start(fields: Mapping[str, Any], consent: Consent) -> Start:
    """Only a network that this installation lists can be built."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / SPEC_FILE).write_bytes(fields["spec"])
        (folder / WEIGHTS_FILE).write_bytes(fields["tensors"])
        spec = ModelSpec.load(folder)
        network, spec, *_ = choose_start(spec.role, None, folder, consent.own_design(spec), scratch=False)
    own, theirs = base_fingerprint(network), fields["base"]
    if len(own) != len(theirs) or not np.allclose(own, theirs, rtol=ROUNDING):
        raise FederationError(f"{spec.design.get('base')}: the server adapts another pretrained network than this")
    return Start(network, spec, None, bool(fields["is_new"]))


def mark_trained(start: Start) -> None:
    """Only floats come back from the sites, so what their recipes note in a flag must be noted here too."""
    if isinstance(start.network, SeparableCtc):
        start.network.knows_texts.fill_(not start.spec.design["pretrain"])
