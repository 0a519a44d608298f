"""A suite that keeps annotations in memory, and reads each image when asked for it."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath, PureWindowsPath
from typing import Protocol, Self

import numpy as np

from duckrabbit.benchmark.suites import images
from duckrabbit.benchmark.suites.files.validation import refusal
from duckrabbit.benchmark.suites.sources import Member, Source
from duckrabbit.benchmark.suites.suite import Animal, Sample, Samples, Suite
from duckrabbit.metrics.maps import Bools
from duckrabbit.support import fingerprints
from duckrabbit.support.errors import UserError


@dataclass(frozen=True)
class ImageFile:
    """An image that was found sound, without its pixels."""

    source: Source
    digest: str
    frame: images.Frame

    @classmethod
    def checked(cls, source: Source) -> Self:
        content = images.image_bytes(source)
        return cls(source, fingerprints.of_bytes(content), images.inspect(content, str(source)))

    def content(self) -> bytes:
        content = images.image_bytes(self.source)
        if fingerprints.of_bytes(content) != self.digest:
            raise UserError(
                f"{self.source} has changed since the suite was loaded. Load the suite again."
            )
        return content


class Mask(Protocol):
    """One animal's mask that was found sound, without its pixels."""

    @property
    def digest(self) -> str: ...

    def pixels(self) -> Bools:
        """(H, W), in the displayed image."""


@dataclass(frozen=True)
class Record:
    id: str
    image: ImageFile
    animals: tuple[Animal, Animal]
    level: str | None = None
    masks: tuple[Mask, Mask] | None = None


class FileSuite(Suite):
    digests: Sequence[str]
    """The hash of each test image's file. Equal hashes are one picture under two names."""

    def __init__(
        self,
        name: str,
        classes: Sequence[str],
        test: Sequence[Record],
        training: Sequence[Record] = (),
        skipped: Sequence[str] = (),
        unranked: str | None = None,
    ) -> None:
        _check_apart(name, test, training)
        super().__init__(len(test), partial(_sample, test))
        self.name = name
        self.classes = tuple(classes)
        self.ids = [record.id for record in test]
        self.levels = [record.level for record in test]
        self.digests = [record.image.digest for record in test]
        self.skipped = tuple(skipped)
        self.unranked = unranked
        self._training = training
        parts = (part for one in (*test, *training) for part in (one.image, *(one.masks or ())))
        sources = (part.source for part in parts if isinstance(part, ImageFile))
        self.files = list({each.archive if isinstance(each, Member) else each for each in sources})
        splits = [[_identity(record) for record in split] for split in (test, training)]
        self.fingerprint = fingerprints.of(self.classes, splits)

    def training(self, size: int | None = None) -> Samples | None:
        """Fewer than all are drawn from the whole split, as files are often sorted by class."""
        records = self._training
        if size is not None and size < len(records):
            records = sorted(records, key=lambda record: fingerprints.of(record.id))[:size]
        return Samples(len(records), partial(_sample, records)) if self._training else None


def ids_for(names: Sequence[str]) -> dict[str, str]:
    """Each file's name without folder and ending, or the whole of it where that is not unique."""
    stems = {name: PurePosixPath(name).stem for name in names}
    uses = Counter(stems.values())
    # An id is published, so an absolute path loses the folders that all such paths share.
    absolute = [name for name in names if PureWindowsPath(name).root]
    start = os.path.commonprefix(absolute).rfind("/") + 1  # noqa: RUF071
    whole = {name: name[start:] for name in absolute}
    return {
        name: stem if uses[stem] == 1 else whole.get(name, name) for name, stem in stems.items()
    }


def _identity(record: Record) -> tuple[object, ...]:
    """Ids count, because results are joined and resumed by them."""
    masks = [mask.digest for mask in record.masks or ()]
    return record.id, record.image.digest, record.animals, record.level, *masks


def _sample(records: Sequence[Record], index: int) -> Sample:
    record = records[index]
    image = images.decode(record.image.content(), str(record.image.source))
    masks = np.array([mask.pixels() for mask in record.masks]) if record.masks else None
    return Sample(record.id, image, record.animals, record.level, masks)


def _check_apart(name: str, test: Sequence[Record], training: Sequence[Record]) -> None:
    seen = {record.image.digest: record.image.source for record in training}
    faults = [
        f"The test image {record.image.source} is a copy of the training image "
        f"{seen[record.image.digest]}. Keep it in one split."
        for record in test
        if record.image.digest in seen
    ]
    faults += [
        f"{count} images have the id {id_!r}. Give each its own."
        for id_, count in Counter(record.id for record in (*test, *training)).items()
        if count > 1
    ]
    if faults:
        raise refusal(name, faults)
