"""Where events go."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from platewise.errors import OptionError


@dataclass(frozen=True, slots=True)
class DeliverySettings:
    """Each field is a command-line option of the same name. Those that may hold a password stay out of `repr`."""

    log: Path | None = None
    keep_days: float | None = None
    webhook: str | Sequence[str] = field(default=(), repr=False)
    webhook_secret: str | None = field(default=None, repr=False)
    mqtt: str | None = field(default=None, repr=False)
    watchlist: Path | None = None
    watchlist_near: bool = False

    def __post_init__(self) -> None:
        urls = [self.webhook] if isinstance(self.webhook, str) else self.webhook or ()
        object.__setattr__(self, "webhook", tuple(filter(None, urls)))
        if self.keep_days is not None and not 0 < self.keep_days < math.inf:
            raise OptionError(f"--keep-days must be a number above 0, not {self.keep_days:g}")
