"""What a suite's test images hold, and which of them cannot be scored in full."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from duckrabbit import metrics
from duckrabbit.benchmark.suites.geometry import scaled, scaled_masks
from duckrabbit.benchmark.suites.suite import Sample, Suite
from duckrabbit.metrics.definitions import SIDE

_NAMED, _SKIPPED = 5, 40


@dataclass
class Survey:
    checked: int = 0
    labels: Counter[str] = field(default_factory=Counter)
    levels: Counter[str] = field(default_factory=Counter)
    findings: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """For each of `FINDINGS`, the ids of the images that it applies to."""


FINDINGS = {
    "Missing masks": "scored on their boxes",
    "Missing eyes": "no eye or gaze scores",
    "Missing gaze": "no gaze scores",
    "Unscorable masks": "too small once the overlap is removed, so no score",
    "Unscorable boxes": "too small once the overlap is removed, so no box scores",
    "Unscorable eyes": "too close together, so no eye scores",
    "Unscorable gaze": "overlapping too much, so no gaze scores",
    "Contested": "an eye lies in the rival's box region",
    "Repeated": "the same pixels as an earlier image",
}


def survey(samples: Iterable[Sample]) -> Survey:
    """Decodes each image once. Regions are judged on a square input of the usual size."""
    result, seen = Survey(), set()
    for sample in samples:
        result.checked += 1
        result.labels.update(animal.label for animal in sample.animals)
        result.levels.update([sample.level] if sample.level else [])
        for finding in _findings(sample):
            result.findings[finding].append(sample.id)
        pixels = hash(sample.image.tobytes())
        if pixels in seen:
            result.findings["Repeated"].append(sample.id)
        seen.add(pixels)
    return result


def describe(suite: Suite, found: Survey) -> str:
    """The survey as lines for a terminal."""
    training = suite.training()
    part = f" ({found.checked} checked)" if found.checked < len(suite) else ""
    lines = [
        f"Suite: {suite.name} (fingerprint {suite.fingerprint})",
        f"Test images: {len(suite)}{part}",
        f"Training images: {'none' if training is None else len(training)}",
        f"Classes: {len(suite.classes)}, of which {len(found.labels)} occur: "
        + _counts(found.labels),
    ]
    if found.levels:
        lines.append(f"Levels: {_counts(found.levels)}")
    lines.append(f"Images with masks: {found.checked - len(found.findings['Missing masks'])}")
    for finding, meaning in FINDINGS.items():
        ids = found.findings[finding]
        named = ", ".join(ids[:_NAMED]) + (", ..." if len(ids) > _NAMED else "")
        lines.append(f"{finding}: {len(ids)}" + (f" ({meaning}): {named}" if ids else ""))
    lines.append(f"Skipped records: {len(suite.skipped)}")
    lines += [f"  {reason}" for reason in suite.skipped[:_SKIPPED]]
    if len(suite.skipped) > _SKIPPED:
        lines.append(f"  And {len(suite.skipped) - _SKIPPED} more, in load_suite(...).skipped.")
    if suite.unranked:
        lines.append(f"Not ranked: {suite.unranked}")
    return "\n".join(lines)


def _counts(counts: Counter[str]) -> str:
    return ", ".join(f"{name} {count}" for name, count in sorted(counts.items()))


def _findings(sample: Sample) -> Iterator[str]:
    shape = SIDE, SIDE
    boxes, eyes, gazes = scaled(sample, SIDE)
    if (masks := scaled_masks(sample, SIDE)) is None:
        yield "Missing masks"
    elif not metrics.Regions.disjoint(masks).scorable:
        yield "Unscorable masks"
    regions = metrics.box_regions(boxes, shape)
    if not regions.scorable:
        yield "Unscorable boxes"
    if regions.hold_rival(eyes):
        yield "Contested"
    if np.isnan(eyes).any():
        yield "Missing eyes"
        return
    if not metrics.eye_regions(eyes, shape).scorable:
        yield "Unscorable eyes"
    if np.isnan(gazes).any():
        yield "Missing gaze"
    elif not metrics.gaze_regions(eyes, gazes, shape).scorable:
        yield "Unscorable gaze"
