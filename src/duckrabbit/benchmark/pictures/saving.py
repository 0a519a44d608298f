"""Writing a figure in the format that its file's ending names, sealed as ours.

A command whose user names the picture asks before its work:

    check_picture(out, Guard(inputs, force))
    ...
    save_figure(figure, out)

A picture that a run leaves unasked gives way instead:

    if may_replace(path, images):
        save_figure(figure, path, images)
"""

import io
import struct
import zlib
from contextlib import suppress
from pathlib import Path

import matplotlib
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure
from PIL import Image

from duckrabbit.support import outputs
from duckrabbit.support.errors import UserError
from duckrabbit.support.outputs import Guard, Sealed
from duckrabbit.support.storage import write_atomically

_COMMENTS = {
    **dict.fromkeys(("pdf", "eps", "ps", "pgf"), (b"% ", b"")),
    # Their readers stop where the picture ends.
    **dict.fromkeys(("jpg", "jpeg", "tif", "tiff", "webp", "gif"), (b"", b"")),
    "svg": (b"<!-- ", b" -->"),
}
_PNG_END, _PNG_CRC = 12, 4


def check_format(path: Path) -> str:
    kind = path.suffix[1:].lower()
    if kind not in FigureCanvasBase.get_supported_filetypes():
        raise UserError(f"{path} does not name a picture format. End it in .png, .jpg or .pdf.")
    return kind


def check_picture(path: Path, guard: Guard) -> None:
    """Refuse an unknown format, an input, and without --force any file but a picture of ours."""
    check_format(path)
    guard.check([path], lambda path: _images_in(path) is not None)


def may_replace(path: Path, images: int) -> bool:
    """Is the name free, or is it our picture of a run on at most this many images?"""
    if not path.exists():
        return True
    earlier = _images_in(path) if path.is_file() else None
    return earlier is not None and earlier <= images


def save_figure(figure: Figure, path: Path, images: int = 0) -> None:
    """Replaces whatever is there. `images` is the size of the run, for `may_replace`."""
    content = encoded(figure, check_format(path), images)
    with outputs.writing(path):
        write_atomically(path, content)


def encoded(figure: Figure, kind: str, images: int = 0) -> bytes:
    file = io.BytesIO()
    # TrueType, since publishers refuse matplotlib's usual Type 3 fonts.
    with matplotlib.rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}):
        figure.savefig(file, format=kind)
    content = file.getvalue()
    if kind == "png":
        return _sealed_png(content, images)
    return outputs.commented(content, *_COMMENTS[kind], images) if kind in _COMMENTS else content


def _sealed_png(content: bytes, images: int) -> bytes:
    """With a text chunk before the closing one."""
    body, end, opening = content[:-_PNG_END], content[-_PNG_END:], b"tEXtComment\0"
    length = len(b"Comment\0" + outputs.seal(b"", images=images))
    body += struct.pack(">I", length)
    chunk = opening + outputs.seal(body + opening, _PNG_CRC + _PNG_END, images)
    return body + chunk + struct.pack(">I", zlib.crc32(chunk)) + end


def _images_in(path: Path) -> int | None:
    """How large a run the picture is of, or None if it is not as we wrote it."""
    if sealed := Sealed.find(path.read_bytes()):
        return sealed.images if sealed.intact else None
    # Version 0.1 left no seal, but its PNG files have sizes and resolutions of their own.
    with suppress(OSError, Image.DecompressionBombError), Image.open(path) as image:
        if str(image.info.get("Software")).startswith("Matplotlib"):
            dpi = round(image.info.get("dpi", (0,))[0])
            if dpi == 110 and _fits(image.width, 286) and _fits(image.height, 286):
                return 0
            if dpi == 120 and _fits(image.width - 36, 210) and _fits(image.height, 468):
                return round(image.height / 468)
    return None


def _fits(pixels: int, tile: int) -> bool:
    """A whole number of tiles, which matplotlib may have rounded down."""
    return (pixels + 1) % tile <= 1
