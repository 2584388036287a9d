"""How long a run will take, from one timed step."""

from platewise.training.loop import VALIDATIONS
from platewise.training.schedule import Budget


def time_estimate(
    budget: Budget, step_seconds: float, steps_per_epoch: float, checked_steps: float, encoding_seconds: float = 0
) -> str:
    """`checked_steps` is what one validation costs, in steps. Encoding and the first check are outside the budget."""
    check_seconds = checked_steps * step_seconds
    affordable = max((budget.minutes * 60 - VALIDATIONS * check_seconds) / step_seconds, 1)
    steps = min(budget.steps, budget.epochs * steps_per_epoch, affordable)
    seconds = encoding_seconds + steps * step_seconds + (1 + min(VALIDATIONS, steps)) * check_seconds
    return (
        f"time: a step took {step_seconds:.2f} s here, so the whole run should take about {_duration(seconds)} "
        f"for {steps:,.0f} steps ({steps / steps_per_epoch:.1f} epochs)"
    )


def _duration(seconds: float) -> str:
    for unit, length in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{seconds:.0f} seconds"
