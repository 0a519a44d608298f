"""The mark that a rerun leaves beside a result. It is no part of the file that an author writes."""

from pathlib import Path

import pydantic

from duckrabbit.records import sidecars
from duckrabbit.records.record import Record
from duckrabbit.support.errors import UserError
from duckrabbit.support.storage import write_atomically

_LARGEST_FILE = 1 << 16


class Verification(pydantic.BaseModel):
    result: str
    """The fingerprint of the result's content, so that any edit takes the mark away."""
    device: str
    precision: str
    score: pydantic.FiniteFloat | None
    private_score: pydantic.FiniteFloat | None = None
    """On images from a seed that the author could not know. The seed is not kept."""


def read(result: Path, record: Record) -> Verification | None:
    path = result.with_suffix(sidecars.VERIFIED)
    if not path.is_file():
        return None
    try:
        with path.open("rb") as file:
            found = Verification.model_validate_json(file.read(_LARGEST_FILE))
    except pydantic.ValidationError:
        raise UserError(f"{path} is not the mark that `verify --rerun` writes.") from None
    return found if found.result == record.content else None


def write(result: Path, verification: Verification) -> None:
    content = verification.model_dump_json(indent=1).encode() + b"\n"
    write_atomically(result.with_suffix(sidecars.VERIFIED), content)


def withdraw(result: Path) -> None:
    result.with_suffix(sidecars.VERIFIED).unlink(missing_ok=True)
