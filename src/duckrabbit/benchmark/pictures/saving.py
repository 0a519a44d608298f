"""Writing a figure in the format that its file's ending names."""

import io
from pathlib import Path

from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from duckrabbit.support.errors import UserError
from duckrabbit.support.storage import write_atomically


def check_format(path: Path) -> str:
    kind = path.suffix[1:].lower()
    if kind not in FigureCanvasBase.get_supported_filetypes():
        raise UserError(f"{path} does not name a picture format. End it in .png, .jpg or .pdf.")
    return kind


def save_figure(figure: Figure, path: Path) -> None:
    content = io.BytesIO()
    figure.savefig(content, format=check_format(path))
    try:
        write_atomically(path, content.getvalue())
    except OSError as error:
        raise UserError(f"{path} cannot be written ({error.strerror}).") from None
