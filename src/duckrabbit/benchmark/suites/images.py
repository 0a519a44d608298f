"""Reading image files as a viewer shows them: upright, 8-bit RGB, on white."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError

from duckrabbit.benchmark.suites.sources import Source, read_bytes
from duckrabbit.support.errors import UserError

MAX_MEGAPIXELS = 175
MAX_MEGABYTES = 1000
_FORMATS = ("PNG", "JPEG", "WEBP", "TIFF", "BMP", "GIF", "PPM")


class Turn(NamedTuple):
    """What an EXIF orientation does: swap the axes, then mirror along each."""

    swap: bool = False
    mirror_x: bool = False
    mirror_y: bool = False

    def apply(self, values: NDArray[Any]) -> NDArray[Any]:
        """Turn an array of shape (H, W)."""
        values = values.T if self.swap else values
        return values[:: -1 if self.mirror_y else 1, :: -1 if self.mirror_x else 1]


_TURNS = {
    2: Turn(mirror_x=True),
    3: Turn(mirror_x=True, mirror_y=True),
    4: Turn(mirror_y=True),
    5: Turn(swap=True),
    6: Turn(swap=True, mirror_x=True),
    7: Turn(swap=True, mirror_x=True, mirror_y=True),
    8: Turn(swap=True, mirror_y=True),
}
_STEPS = Image.Transpose.TRANSPOSE, Image.Transpose.FLIP_LEFT_RIGHT, Image.Transpose.FLIP_TOP_BOTTOM


class Frame(NamedTuple):
    """An image's size as displayed, and the turn that takes its stored pixels there."""

    width: int
    height: int
    turn: Turn = Turn()

    def displayed(self, x: float, y: float) -> tuple[float, float]:
        """Where a point of the stored pixels is displayed."""
        x, y = (y, x) if self.turn.swap else (x, y)
        return (
            self.width - x if self.turn.mirror_x else x,
            self.height - y if self.turn.mirror_y else y,
        )


def read_image(path: str | Path) -> Image.Image:
    """The image in a file, as RGB. Raises `UserError` if it is unreadable or too large."""
    return decode(image_bytes(Path(path)), str(path))


def image_bytes(source: Source) -> bytes:
    return read_bytes(source, MAX_MEGABYTES)


def decode(content: bytes, name: str) -> Image.Image:
    """As `read_image`, from a file's bytes."""
    with _opened(content, name) as (stored, frame):
        image = _rgb(stored)
    for wanted, step in zip(frame.turn, _STEPS, strict=True):
        image = image.transpose(step) if wanted else image
    # Left in place, the orientation or a transparent colour would apply again after saving.
    image.info.clear()
    return image


def strengths(content: bytes, name: str) -> tuple[NDArray[Any], bool]:
    """How much each displayed pixel shows, in the file's own unit, and whether the file is a JPEG.

    That is its opacity where the image has a transparent ground, else its brightest channel.
    """
    with _opened(content, name) as (stored, frame):
        if stored.mode in ("1", "L", "F") or stored.mode.startswith("I"):
            values = np.asarray(stored)
        else:
            red, green, blue, alpha = (np.asarray(band) for band in stored.convert("RGBA").split())
            values = alpha if alpha.min() == 0 else np.maximum(np.maximum(red, green), blue)
        return frame.turn.apply(values), stored.format == "JPEG"


def inspect(content: bytes, name: str) -> Frame:
    """The image's frame, after the cheapest test that finds a damaged or cut-off file."""
    with _opened(content, name) as (stored, frame):
        if stored.format == "PNG":
            stored.verify()
        else:
            stored.draft(None, (1, 1))
            _rgb(stored)
    return frame


@contextmanager
def _opened(content: bytes, name: str) -> Iterator[tuple[Image.Image, Frame]]:
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(io.BytesIO(content), formats=_FORMATS)
        if image.width * image.height > MAX_MEGAPIXELS * 1e6:
            raise Image.DecompressionBombError
        # The base method reads the header only, where PNG's own would decode every pixel.
        orientation = Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1)
        # Pillow turns a TIFF by itself.
        turn = Turn() if image.format == "TIFF" else _TURNS.get(orientation, Turn())
        width, height = image.size[::-1] if turn.swap else image.size
        yield image, Frame(width, height, turn)
    except Image.DecompressionBombError:
        raise UserError(
            f"{name} is over the limit of {MAX_MEGAPIXELS} megapixels. Scale it down."
        ) from None
    except UnidentifiedImageError:
        raise UserError(
            f"{name} is not an image in a known format. Save it as one of {', '.join(_FORMATS)}."
        ) from None
    except (OSError, SyntaxError, ValueError) as error:
        raise UserError(f"{name} cannot be decoded ({error}). Save or copy it again.") from None


def _rgb(image: Image.Image) -> Image.Image:
    if image.mode == "F" or image.mode.startswith("I"):
        image = _eight_bits(image)
    if not image.has_transparency_data:
        return image.convert("RGB")
    white = Image.new("RGBA", image.size, "white")
    return Image.alpha_composite(white, image.convert("RGBA")).convert("RGB")


def _eight_bits(image: Image.Image) -> Image.Image:
    """Pillow's own conversion clips at 255, which leaves a 16-bit image almost all white."""
    values = np.asarray(image, dtype=np.float32)
    white = 1 if image.mode == "F" else 65535
    # Only in a PGM file does Pillow's 32-bit mode stand for 16 bits.
    if (image.mode == "I" and image.format != "PPM") or not (
        0 <= values.min() <= values.max() <= white
    ):
        raise ValueError("its pixels have no known range; use 8 or 16 bits")
    if "transparency" in image.info:
        values = np.where(values == image.info["transparency"], white, values)
    return Image.fromarray(np.rint(values * (255 / white)).astype(np.uint8))
