"""What can go wrong between a server and its sites."""

from platewise.errors import PlatewiseError


class FederationError(PlatewiseError):
    """A run cannot go on: the other side is gone, is unknown, or asks for what was not agreed."""


class RoundError(PlatewiseError):
    """This round gave no usable update; the next one may."""
