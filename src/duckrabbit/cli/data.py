"""`duckrabbit data`: check a suite, draw it, export it."""

from pathlib import Path
from typing import Annotated

import typer

_SUITE_HELP = "A suite's name or path, with options if wanted: coco.json,categories=cat,dog"
_SHEET_IMAGES = 24


def data(
    positional: Annotated[
        str | None, typer.Argument(metavar="[SUITE]", help="The same as --suite.")
    ] = None,
    suite: Annotated[str | None, typer.Option(help=_SUITE_HELP, show_default="drawn")] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, help="Use this many test images, spread over the levels.")
    ] = None,
    sheet: Annotated[
        Path | None,
        typer.Option(help=f"Draw {_SHEET_IMAGES} annotated images, or --limit, into this picture."),
    ] = None,
    export: Annotated[
        Path | None, typer.Option(help="Write PNGs and annotations.csv into this new folder.")
    ] = None,
    training: Annotated[
        int | None,
        typer.Option(min=0, help="Export this many training images.", show_default="all"),
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Let --sheet replace a file that is not duckrabbit's.")
    ] = False,
) -> None:
    """Check a suite and say what it holds; draw a contact sheet; export it as CSV and PNGs."""
    from duckrabbit.benchmark.suites import load_suite
    from duckrabbit.benchmark.suites.files import export as exporting
    from duckrabbit.benchmark.suites.subset import spread
    from duckrabbit.benchmark.suites.survey import describe, survey
    from duckrabbit.support.errors import UserError
    from duckrabbit.support.outputs import Guard
    from duckrabbit.support.progress import track

    if positional and suite:
        raise UserError(f"Two suites are named, {positional} and {suite}. Give one.")
    if training is not None and export is None:
        raise UserError("--training counts the training images to export. Add --export FOLDER.")
    if export:
        exporting.check_unused(export)
    loaded = load_suite(positional or suite or "drawn")
    guard = Guard(loaded.files, force)
    if sheet:
        from duckrabbit.benchmark.pictures.saving import check_picture

        check_picture(sheet, guard)
    samples = loaded.take(spread(loaded.levels, limit, loaded.unit))
    typer.echo(describe(loaded, survey(track(samples, "Checking"))))
    if export:
        extra = loaded.training(training) or ()
        exporting.export(
            export,
            loaded.classes,
            track(samples, "Exporting test images"),
            track(extra, "Exporting training images") if extra else (),
        )
        typer.echo(f"Exported {len(samples)} test and {len(extra)} training images to {export}")
    if sheet:
        from duckrabbit.benchmark.pictures.sheet import write_sheet

        check_picture(sheet, guard)  # The export may have taken its name.
        shown = loaded.take(spread(loaded.levels, limit or _SHEET_IMAGES, loaded.unit))
        write_sheet(shown, sheet)
        typer.echo(f"Drew {len(shown)} of {len(loaded)} test images in {sheet}")
