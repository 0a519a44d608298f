"""Finding Tux Paint's stamps, and reading those that the manifest lists."""

import csv
import hashlib
import io
import os
from pathlib import Path

from PIL import Image

from duckrabbit.benchmark.suites.figure import Figure, Point
from duckrabbit.support.errors import UserError

MANIFEST = Path(__file__).with_name("manifest.csv")
_INSTALLED = (Path("/usr/share/tuxpaint/stamps"), Path("/usr/local/share/tuxpaint/stamps"))
_LONGEST = 256
_HOW_TO_GET = (
    "On Debian or Ubuntu, run `sudo apt-get install tuxpaint-stamps-default`. Elsewhere, unpack "
    "release 2022.06.04 of the stamps from tuxpaint.org, and name the folder with "
    "`--suite photos,stamps=FOLDER` or the variable DUCKRABBIT_STAMPS."
)


def read_figures(folder: Path | None) -> dict[str, list[Figure]]:
    """The figures of each class."""
    rows = list(csv.DictReader(MANIFEST.read_text(encoding="utf-8").splitlines()))
    root = _find(folder)
    figures: dict[str, list[Figure]] = {}
    faults = []
    for row in rows:
        path = root / row["file"]
        content = path.read_bytes() if path.is_file() else None
        if content is None or hashlib.sha256(content).hexdigest() != row["sha256"]:
            faults.append(f"{row['file']} {'is missing' if content is None else 'differs'}")
            continue
        image = Image.open(io.BytesIO(content)).convert("RGBA")
        other_eye = _point(row, "other_eye") if row["other_eye_x"] else None
        figure = Figure(row["label"], image, _point(row, "eye"), _point(row, "gaze"), other_eye)
        figure = figure.trimmed()
        figure = figure.scaled(min(1, _LONGEST / max(figure.image.size)))
        figures.setdefault(figure.label, []).append(figure)
    if faults:
        raise UserError(
            f"{len(faults)} of the {len(rows)} stamps in {root} are not those of the photos suite "
            f"({'; '.join(faults[:3])}). {_HOW_TO_GET}"
        )
    return figures


def _find(folder: Path | None) -> Path:
    named = folder or os.environ.get("DUCKRABBIT_STAMPS")
    places = [Path(named).expanduser()] if named else _INSTALLED
    for place in places:
        for inside in ("", "stamps", "usr/share/tuxpaint/stamps"):
            if (place / inside / "animals").is_dir():
                return place / inside
    raise UserError(
        f"The photos suite needs Tux Paint's stamps, which are not in {places[0]}. {_HOW_TO_GET}"
    )


def _point(row: dict[str, str], name: str) -> Point:
    return float(row[f"{name}_x"]), float(row[f"{name}_y"])
