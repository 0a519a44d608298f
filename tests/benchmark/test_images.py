import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps
from suite_files import write_image

from duckrabbit.benchmark.suites import images
from duckrabbit.benchmark.suites.images import read_image
from duckrabbit.support.errors import UserError


def palette():
    image = Image.new("P", (8, 8), 1)
    image.putpalette([0, 0, 0, 200, 100, 50])
    return image


def grey(value, dtype):
    return Image.fromarray(np.full((8, 8), value, dtype))


@pytest.mark.parametrize(
    ("name", "image", "options", "colour"),
    [
        ("grey.png", Image.new("L", (8, 8), 90), {}, (90, 90, 90)),
        ("bits.png", Image.new("1", (8, 8), 1), {}, (255, 255, 255)),
        ("palette.png", palette(), {}, (200, 100, 50)),
        ("clear.png", palette(), {"transparency": 1}, (255, 255, 255)),
        ("half.png", Image.new("RGBA", (8, 8), (0, 0, 255, 102)), {}, (153, 153, 255)),
        ("ink.png", Image.new("LA", (8, 8), (0, 0)), {}, (255, 255, 255)),
        ("cyan.jpg", Image.new("CMYK", (8, 8), (255, 0, 0, 0)), {}, (0, 255, 255)),
        ("deep.png", grey(100 * 257, np.uint16), {}, (100, 100, 100)),
        ("deep.tif", grey(100 * 257, ">u2"), {}, (100, 100, 100)),
        ("deep.pgm", grey(100 * 257, np.uint16), {}, (100, 100, 100)),
        ("dark.png", grey(200, np.uint16), {}, (1, 1, 1)),
        ("hole.png", grey(200, np.uint16), {"transparency": 200}, (255, 255, 255)),
        ("float.tif", grey(0.2, np.float32), {}, (51, 51, 51)),
    ],
)
def test_every_mode_reads_as_it_is_displayed(tmp_path, name, image, options, colour):
    image.save(tmp_path / name, **options)
    read = read_image(tmp_path / name)
    assert (read.mode, read.getpixel((3, 3)), read.info) == ("RGB", colour, {})


@pytest.mark.parametrize("ending", ["png", "jpg", "tif", "webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_rotation_agrees_with_pillow(tmp_path, ending, orientation):
    path = tmp_path / f"a.{ending}"
    write_image(path, (12, 8), orientation)
    with path.open("rb") as file:
        expected = ImageOps.exif_transpose(Image.open(file))
    assert expected.size == ((8, 12) if orientation > 4 else (12, 8))
    assert np.array_equal(read_image(path), expected)
    assert images.inspect(path.read_bytes(), "a")[:2] == expected.size


@pytest.mark.parametrize("side", [13_300, 60_000])
def test_a_huge_image_is_refused_from_its_header(tmp_path, side):
    write_image(tmp_path / "a.png")
    content = (tmp_path / "a.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + content[24:29]
    forged = content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:]
    (tmp_path / "a.png").write_bytes(forged)
    with pytest.raises(UserError, match="limit of 175 megapixels"):
        read_image(tmp_path / "a.png")


@pytest.mark.parametrize("name", ["a.png", "a.jpg"])
def test_a_cut_off_file_is_found_by_the_cheap_check_too(tmp_path, name):
    write_image(tmp_path / name)
    for read in (images.inspect, images.decode):
        with pytest.raises(UserError, match=f"{name} cannot be decoded"):
            read((tmp_path / name).read_bytes()[:-300], name)


def test_unusable_files_are_named(tmp_path):
    (tmp_path / "page.jpg").write_text("<html>Not found</html>")
    grey(300, np.float32).save(tmp_path / "depth.tif")
    (tmp_path / "folder").mkdir()
    causes = {
        "page.jpg": "not an image",
        "depth.tif": "no known range",
        "folder": "cannot be read",
        "absent.png": "is missing",
    }
    for name, cause in causes.items():
        with pytest.raises(UserError, match=f"{name} .*{cause}"):
            read_image(tmp_path / name)
