"""Dividing samples so that no plate text or group is on both sides."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from platewise.datasets.sample import SPLITS, Sample, Split
from platewise.errors import OptionError
from platewise.text.spelling import fold


def train_and_val(samples: Sequence[Sample], *, val: float = 0.1, seed: int = 0) -> tuple[list[Sample], list[Sample]]:
    """The samples to learn from and those to check on. A test split is in neither."""
    assigned = assign_splits(samples, val=val, seed=seed)
    return [s for s in assigned if s.split == "train"], [s for s in assigned if s.split == "val"]


def assign_splits(samples: Sequence[Sample], *, val: float = 0.1, test: float = 0.0, seed: int = 0) -> list[Sample]:
    """Give every sample a split, keeping the order.

    Official splits stay as they are, and a sample without one follows any that shares its text or group. A source
    that has no validation or test split of its own gives up about that share of its training samples.
    """
    if not (val >= 0 and test >= 0 and val + test < 1):
        raise OptionError("the validation and test shares must be 0 or more, and below 1 together")
    splits = [sample.split or "train" for sample in samples]
    clusters = related(samples)
    for cluster in clusters:
        strictest = max((splits[index] for index in cluster), key=SPLITS.index)
        for index in cluster:
            splits[index] = samples[index].split or strictest

    # Ordered by a hash, so that the choice does not depend on the order of the files.
    free = [cluster for cluster in clusters if all(splits[index] == "train" for index in cluster)]
    free.sort(key=lambda cluster: _draw(seed, min(samples[index].image for index in cluster)))
    shares: dict[Split, float] = {"test": test, "val": val}
    for split, share in shares.items():
        provided = {sample.source for sample in samples if sample.split == split}
        pool = [cluster for cluster in free if not any(samples[index].source in provided for index in cluster)]
        room = round(share * sum(map(len, pool)))
        for cluster in pool:
            if splits[cluster[0]] == "train" and len(cluster) <= room:
                room -= len(cluster)
                for index in cluster:
                    splits[index] = split
    return [s if s.split == split else replace(s, split=split) for s, split in zip(samples, splits, strict=True)]


def hold_out(samples: Sequence[Sample], subset: str) -> list[Sample]:
    """Test on one subset and train on the others, which is AOLP's protocol."""
    select(samples, subsets=[subset])  # refuses a name that is not there
    return [replace(s, split="test" if s.subset.casefold() == subset.casefold() else "train") for s in samples]


def for_testing(samples: Sequence[Sample], subsets: Collection[str] = ()) -> list[Sample]:
    """The test split, or else the validation split, or else all samples. A split counts if it is in these subsets."""
    names = {name.casefold() for name in subsets}
    for split in ("test", "val"):
        held_out = [sample for sample in samples if sample.split == split]
        if any(not names or sample.subset.casefold() in names for sample in held_out):
            return held_out
    return list(samples)


def select(
    samples: Sequence[Sample],
    *,
    splits: Collection[str] = (),
    subsets: Collection[str] = (),
    sources: Collection[str] = (),
    limit: int | None = None,
    seed: int = 0,
) -> list[Sample]:
    """The samples in these splits, subsets and sources, or at most `limit` of them, picked at random."""
    chosen = list(samples)
    for field, wanted in (("source", sources), ("subset", subsets), ("split", splits)):
        present = {getattr(sample, field) for sample in chosen} - {"", None}
        caseless = {name.casefold() for name in wanted}
        if missing := caseless - {name.casefold() for name in present}:
            others = f"there are {', '.join(sorted(present))}" if present else f"these labels name no {field}s"
            raise OptionError(f"no picture is in the {field} {min(missing)}; {others}")
        if wanted:
            chosen = [sample for sample in chosen if (getattr(sample, field) or "").casefold() in caseless]
    if limit is None:
        return chosen
    if limit < 1:
        raise OptionError(f"the limit must be 1 or more, not {limit}")
    picked = sorted(range(len(chosen)), key=lambda index: _draw(seed, chosen[index].image))[:limit]
    return [chosen[index] for index in sorted(picked)]


def related(samples: Sequence[Sample]) -> list[list[int]]:
    """The samples' indices, in clusters that are linked by a plate text, group, track or picture."""
    parents = list(range(len(samples)))

    def root(index: int) -> int:
        while parents[index] != index:
            parents[index] = parents[parents[index]]  # keeps the chains short
            index = parents[index]
        return index

    first_with: dict[object, int] = {}
    for index, sample in enumerate(samples):
        for link in _links(sample):
            parents[root(index)] = root(first_with.setdefault(link, index))
    clusters = defaultdict(list)
    for index in range(len(samples)):
        clusters[root(index)].append(index)
    return list(clusters.values())


def _links(sample: Sample) -> Iterator[object]:
    yield sample.store, sample.image
    if sample.group:
        yield "group", sample.group
    if sample.track:
        yield "track", sample.source, sample.track
    yield from map(fold, sample.texts)


def _draw(seed: int, name: str) -> bytes:
    return hashlib.blake2b(f"{seed}:{name}".encode(errors="replace"), digest_size=8).digest()
