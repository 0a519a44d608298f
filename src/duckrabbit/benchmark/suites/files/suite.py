"""A suite that keeps annotations in memory, and reads each image when asked for it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath

from duckrabbit.benchmark.suites import images
from duckrabbit.benchmark.suites.files.validation import refusal
from duckrabbit.benchmark.suites.sources import Member, Source
from duckrabbit.benchmark.suites.suite import Animal, Sample, Samples, Suite
from duckrabbit.support import fingerprints
from duckrabbit.support.errors import UserError


@dataclass(frozen=True)
class ImageFile:
    """An image that was found sound, without its pixels."""

    source: Source
    digest: str
    frame: images.Frame

    @classmethod
    def checked(cls, source: Source) -> "ImageFile":
        content = images.image_bytes(source)
        return cls(source, fingerprints.of_bytes(content), images.inspect(content, str(source)))


@dataclass(frozen=True)
class Record:
    id: str
    image: ImageFile
    animals: tuple[Animal, Animal]
    level: str | None = None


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
        sources = (record.image.source for record in (*test, *training))
        self.files = list({each.archive if isinstance(each, Member) else each for each in sources})
        # Ids count, because results are joined and resumed by them.
        splits = [
            [(record.id, record.image.digest, record.animals, record.level) for record in split]
            for split in (test, training)
        ]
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
    return {name: stem if uses[stem] == 1 else name for name, stem in stems.items()}


def _sample(records: Sequence[Record], index: int) -> Sample:
    record = records[index]
    source = record.image.source
    content = images.image_bytes(source)
    if fingerprints.of_bytes(content) != record.image.digest:
        raise UserError(f"{source} has changed since the suite was loaded. Load the suite again.")
    return Sample(record.id, images.decode(content, str(source)), record.animals, record.level)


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
