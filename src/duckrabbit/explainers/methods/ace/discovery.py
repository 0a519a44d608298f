"""From the surveyed images to each class's significant concepts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from duckrabbit.explainers.methods.ace import significance, tcav
from duckrabbit.explainers.methods.ace.clusters import cluster, is_kept
from duckrabbit.explainers.methods.ace.findings import Candidate, Counts, Finding
from duckrabbit.explainers.methods.ace.survey import Seen
from duckrabbit.support import progress

_CONCEPT_SEGMENTS = 40
_REPORTED_PATCHES = 10


@dataclass(frozen=True)
class Discovery:
    """The fields are `ACE`'s options of the same names."""

    discovery_images: int
    clusters: int
    min_segments: int
    random_sets: int
    alpha: float

    def run(self, seen: Sequence[Seen], classes: int, seed: int) -> list[Finding]:
        """One finding a class, with its significant concepts, the most important first."""
        # With several threads, k-means adds up in an order that changes from run to run.
        with threadpool_limits(1):
            found = [
                self._candidates(seen, target, np.random.default_rng([seed % 2**32, target]))
                for target in progress.track(range(classes), "ace: concepts")
            ]
        corrected = iter(significance.adjusted([c.p_value for f in found for c in f.concepts]))
        findings = []
        for finding in found:
            tested = [c._replace(p_value=float(next(corrected))) for c in finding.concepts]
            passed = [c for c in tested if c.p_value <= self.alpha]
            passed.sort(key=lambda c: (-c.score, c.p_value))
            findings.append(replace(finding, concepts=passed))
        return findings

    def _candidates(self, seen: Sequence[Seen], target: int, rng: np.random.Generator) -> Finding:
        """The class's kept clusters, with p-values that are not yet corrected."""
        own = [s for s in seen if not s.held_out and target in s.labels][: self.discovery_images]
        others = [s for s in seen if not s.held_out and target not in s.labels]
        held_out = [s for s in seen if s.held_out]
        labelled = np.array([target in s.labels for s in held_out], bool)
        patches = [(s.index, segment) for s in own for segment in s.segments]
        fewest_others = min(len(others), int(np.sum(~labelled)))
        counts = Counts(len(own), int(labelled.sum()), fewest_others, len(patches))
        # Few segments get fewer clusters, or every cluster would be too small to keep.
        count = min(self.clusters, len(patches) // (self.min_segments + 1))
        if not (counts.has_images and count and any(s.segments for s in others)):
            return Finding(counts)

        features = np.concatenate([s.features for s in own])
        pool = np.concatenate([s.features for s in others])
        slopes = np.stack(
            [s.slopes[s.labels.index(target)] for s in held_out if target in s.labels]
        )
        clusters, members = cluster(features, count, int(rng.integers(2**32)))
        assigned = [clusters.assign(s.features) for s in held_out]
        candidates = []
        for index, rows in enumerate(members):
            sources = len({patches[row][0] for row in rows})
            if not is_kept(len(rows), sources, len(own), self.min_segments):
                continue
            concept = features[rows[:_CONCEPT_SEGMENTS]]
            votes = tcav.votes(concept, pool, slopes, self.random_sets, rng)
            p_value = max(
                significance.presence(np.array([index in image for image in assigned]), labelled),
                significance.alignment(concept, pool, slopes),
                significance.majority(votes),
            )
            top = [patches[row] for row in rows[:_REPORTED_PATCHES]]
            candidates.append(Candidate(index, float(votes.mean()), p_value, top))
        return Finding(counts._replace(candidates=len(candidates)), clusters, candidates)
