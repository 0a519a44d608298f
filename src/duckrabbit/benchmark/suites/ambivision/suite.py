"""Ambivision as a suite, from Kaggle or from a copy on disk."""

import textwrap
from pathlib import Path

from duckrabbit.benchmark.suites.ambivision import labels, layout
from duckrabbit.benchmark.suites.ambivision.layout import CLEAN, MARKS, VARIANTS, Folder
from duckrabbit.benchmark.suites.ambivision.names import CLASSES
from duckrabbit.benchmark.suites.files.suite import FileSuite, ImageFile, Record
from duckrabbit.benchmark.suites.files.validation import checked_animal, too_broken
from duckrabbit.benchmark.suites.sources import read_text
from duckrabbit.support.errors import UserError, suggestion

DATASET = "anonymac12i3/ambivision"
VERSION = 10
"""Pinned, so that a new upload does not change a published number."""


def load(variant: str = CLEAN) -> FileSuite:
    """Download the data set, or take it from kagglehub's cache."""
    _known(variant)
    download = _download()
    folders = layout.find_folders(download)
    if not folders:
        raise UserError(f"The download in {download} holds no label files. Delete it and retry.")
    return read(folders, variant)


def read(folders: list[Folder], variant: str | None = None) -> FileSuite:
    """One of the folders: that of `variant`, else the only one, else the clean one."""
    folder = _choose(folders, variant)
    records, broken = [], {}
    for stem in sorted(folder.labels.keys() | folder.images.keys()):
        try:
            records.append(_record(folder, stem))
        except UserError as error:
            broken[stem] = str(error)
    if too_broken(len(broken), len(records)):
        raise UserError(_misread(folder, broken, len(records)))
    # Reasons go into result files, which are shared, so they name files without their folder.
    skipped = [
        f"{stem}: {reason.replace(str(folder.path / stem), stem)}"
        for stem, reason in broken.items()
    ]
    name = "ambivision" if folder.variant == CLEAN else f"ambivision-{folder.variant or 'unknown'}"
    return FileSuite(name, CLASSES, records, skipped=skipped, unranked=_unranked(folder))


def _download() -> Path:
    by_hand = f"download https://www.kaggle.com/datasets/{DATASET} and pass the zip to --suite."
    try:
        import kagglehub
    except ImportError:
        raise UserError(
            f"Downloading Ambivision needs kagglehub. Run `pip install kagglehub`, or {by_hand}"
        ) from None
    try:
        return Path(kagglehub.dataset_download(f"{DATASET}/versions/{VERSION}"))
    except Exception as error:  # kagglehub's errors have no common base.
        raise UserError(
            f"Ambivision could not be downloaded ({error}). Try again, or {by_hand}"
        ) from error


def _known(variant: str) -> str:
    if name := layout.variant_named(variant):
        return name
    raise UserError(f"Ambivision has no variant {variant!r}. {suggestion(variant, VARIANTS)}")


def _choose(folders: list[Folder], variant: str | None) -> Folder:
    if variant is None and len(folders) == 1:
        return folders[0]
    wanted = _known(variant or CLEAN)
    matching = [folder for folder in folders if folder.variant == wanted]
    if len(matching) == 1:
        return matching[0]
    raise UserError(
        f"{len(matching) or 'No'} folders are named for the variant {wanted}. Pass one of these "
        "to --suite, or name another with variant=NAME:\n  "
        + "\n  ".join(str(folder.path) for folder in matching or folders)
    )


def _record(folder: Folder, stem: str) -> Record:
    if stem not in folder.labels:
        raise UserError("The image has no label file.")
    images = folder.images.get(stem, [])
    if len(images) != 1:
        raise UserError(f"The label file has {len(images) or 'no'} images of the same name.")
    animals = labels.parse(read_text(folder.labels[stem], layout.MAX_LABEL_MEGABYTES))
    image = ImageFile.checked(images[0])
    first, second = (checked_animal(animal, image.frame) for animal in animals)
    return Record(stem, image, (first, second))


def _misread(folder: Folder, broken: dict[str, str], sound: int) -> str:
    # The few records without a partner are broken in the real data too, and would explain nothing.
    stem = max(broken, key=lambda stem: (stem in folder.labels) + (stem in folder.images))
    message = (
        f"{len(broken)} of the {len(broken) + sound} records in {folder.path} are broken, which "
        "is over 10%. Either the copy is incomplete, or its files are written in a way that this "
        f"reader does not know; if so, please report it with this example.\n{stem}: {broken[stem]}"
    )
    try:
        text = read_text(folder.labels[stem], layout.MAX_LABEL_MEGABYTES)
    except (KeyError, UserError):
        return message
    return f"{message}\n{folder.labels[stem]} reads:\n{textwrap.indent(text[:1000], '  ')}"


def _unranked(folder: Folder) -> str | None:
    if folder.variant is None:
        return "Its folder is not named No_Direction, so its images may be marked."
    mark = MARKS.get(folder.variant)
    return mark and f"Its images have {mark} drawn in, which an explainer may follow."
