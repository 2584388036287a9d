"""The card of a federated model. The server knows nothing of the sites' pictures, so neither does the card."""

from importlib.metadata import version

from platewise.federated.federation import Federation
from platewise.federated.privacy import epsilon
from platewise.federated.progress import Progress
from platewise.training.card import closing_sections, how_to_load, start_name, table, without_folders
from platewise.training.models import Start

DROWNED = 5


def outcome(federation: Federation, progress: Progress) -> str:
    kept = progress.record.kept_step // federation.plan.steps
    sentences = [f"{progress.rounds} of {max(federation.rounds, progress.rounds)} rounds are done."]
    if kept != progress.rounds:
        state = f"has those of round {kept}" if kept else "is unchanged"
        sentences.append(f"The last weights validated worse than the start, so the model {state}.")
    if not progress.record.baseline:
        sentences.append("The server had no pictures to check the result on.")
    if privacy := federation.plan.privacy:
        spent = epsilon({privacy.noise: progress.sums}, privacy.delta)
        sentences.append(f"Each site's data has epsilon {spent:,.2f} at delta {privacy.delta:g}.")
        # No mean of clipped updates is longer than the clipping norm, so the rest is noise.
        loudness = progress.record.history[-1].get("update_norm", 0) / progress.clip
        if loudness > DROWNED:
            sentences.append(f"The noise was about {loudness:,.0f} times as large as any update.")
    return " ".join(sentences)


def federated_card(federation: Federation, start: Start, progress: Progress) -> str:
    plan, spec = federation.plan, start.spec
    sites = sorted({int(point["sites"]) for point in progress.record.history if "sites" in point})
    fine_tuned = None if start.is_new else start.folder
    settings = {**spec.design, **plan.tuning}
    facts = {
        "start": start_name(fine_tuned) if fine_tuned else "new weights",
        **{name.replace("_", " "): without_folders(value) for name, value in settings.items()},
        "sites in a round": " or ".join(map(str, sites)),
        "steps at each site in a round": str(plan.steps),
        "aggregation": plan.describe(),
        "synthetic formats": ", ".join(plan.regions) or "all regions",
        "seed": str(federation.seed),
        "software": ", ".join(f"{package} {version(package)}" for package in ("platewise", "torch", "flwr")),
    }
    parts = [
        f"# A platewise {spec.role}",
        f"A `{spec.network}` made by `platewise federate`. {how_to_load(spec)}",
        outcome(federation, progress),
        "## Training",
        table(["setting", "value"], [list(row) for row in facts.items()]),
        "## Pictures",
        "They stayed at their sites. Ask each site for its licences and credits before you publish this model.",
        *closing_sections(progress.record, fine_tuned),
    ]
    return "\n\n".join(parts) + "\n"
