"""What a fit learns about each class, and its form in a store."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from duckrabbit.explainers.methods.ace import segments
from duckrabbit.explainers.methods.ace.clusters import Clusters
from duckrabbit.explainers.methods.ace.segments import Segment


class Counts(NamedTuple):
    """What a class had to go on."""

    discovery_images: int
    scoring_images: int
    other_images: int
    """Images without the class, in whichever of the two sets has fewer."""
    segments: int
    candidates: int = 0
    """Clusters that met the keep rules, and so were tested."""

    @property
    def has_images(self) -> bool:
        return min(self.discovery_images, self.scoring_images, self.other_images) > 0


class Candidate(NamedTuple):
    cluster: int
    score: float
    p_value: float
    patches: list[tuple[int, Segment]]
    """Training images and a segment of each, nearest the centre first."""


@dataclass(frozen=True)
class Finding:
    counts: Counts
    clusters: Clusters | None = None
    concepts: Sequence[Candidate] = ()

    @property
    def shortfall(self) -> str | None:
        """Why the class has no concept, if it has none."""
        if self.concepts:
            return None
        if not self.counts.has_images:
            return "too few training images with and without the class"
        if self.clusters is None:
            return "too few segments"
        return "no significant concept" if self.counts.candidates else "no cluster was kept"


def to_tensors(findings: Sequence[Finding]) -> dict[str, Tensor]:
    saved = {"counts": torch.tensor([finding.counts for finding in findings])}
    for target, finding in enumerate(findings):
        if finding.clusters is None:
            continue
        saved[f"{target}.centres"] = torch.from_numpy(finding.clusters.centres)
        saved[f"{target}.reach"] = torch.from_numpy(finding.clusters.reach)
        rows = [concept[:3] for concept in finding.concepts]
        saved[f"{target}.concepts"] = torch.tensor(rows, dtype=torch.float64)
        for rank, concept in enumerate(finding.concepts):
            key = f"{target}.{rank}"
            saved[f"{key}.images"] = torch.tensor([image for image, _ in concept.patches])
            pieces = [piece for _, piece in concept.patches]
            saved[f"{key}.boxes"], saved[f"{key}.masks"] = segments.pack(pieces)
    return saved


def from_tensors(saved: Mapping[str, Tensor]) -> list[Finding]:
    findings = []
    for target, counts in enumerate(saved["counts"].tolist()):
        if f"{target}.centres" not in saved:
            findings.append(Finding(Counts(*counts)))
            continue
        clusters = Clusters(saved[f"{target}.centres"].numpy(), saved[f"{target}.reach"].numpy())
        concepts = []
        for rank, (cluster, score, p_value) in enumerate(saved[f"{target}.concepts"].tolist()):
            key = f"{target}.{rank}"
            pieces = segments.unpack(saved[f"{key}.boxes"], saved[f"{key}.masks"])
            patches = list(zip(saved[f"{key}.images"].tolist(), pieces, strict=True))
            concepts.append(Candidate(int(cluster), score, p_value, patches))
        findings.append(Finding(Counts(*counts), clusters, concepts))
    return findings
