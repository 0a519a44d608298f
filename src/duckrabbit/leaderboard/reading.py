"""Finding the results under folders, and naming each file that is not one."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from duckrabbit.records import verification
from duckrabbit.records.record import Record
from duckrabbit.support.errors import UserError

SITE_MARKER = ".duckrabbit-site"


class Filed(NamedTuple):
    record: Record
    path: Path | None = None
    verified: verification.Verification | None = None


def files_under(place: Path) -> list[Path]:
    """The JSON files, apart from those in hidden folders and in a site that we wrote."""
    if not place.exists():
        raise UserError(f"There is no folder {place}. `duckrabbit run` writes results to runs/.")
    if place.is_file():
        return [place]
    sites = [marker.parent for marker in place.rglob(SITE_MARKER)]
    return [
        path
        for path in sorted(place.rglob("*.json"))
        if not any(part.startswith(".") for part in path.relative_to(place).parts)
        and not any(map(path.is_relative_to, sites))
    ]


def read_folders(places: Sequence[Path]) -> tuple[list[Filed], list[str]]:
    """The results, and for each file that is not one, why.

    A run that an earlier folder also holds is taken from that one, and a copy counts once.
    """
    found: list[Filed] = []
    faults = []
    for place in places:
        earlier = {_identity(filed.record) for filed in found}
        for path in files_under(place):
            try:
                record = Record.read(path)
                if _identity(record) not in earlier and all(f.record != record for f in found):
                    # Listed first, so that a spoilt mark costs the row only its mark.
                    found.append(Filed(record, path))
                    found[-1] = Filed(record, path, verification.read(path, record))
            except UserError as error:
                faults.append(str(error))
    return found, faults


def _identity(record: Record) -> tuple[object, ...]:
    run, explainer = record.run, record.explainer
    setting = record.suite.fingerprint, record.model.fingerprint
    return *setting, run.digest, explainer.label, record.complete
