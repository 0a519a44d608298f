"""Small suites on disk, for the tests of the readers."""

import zlib

import numpy as np
from PIL import Image

HEADER = "image,label,x1,y1,x2,y2,eye_x,eye_y,gaze_x,gaze_y"
ROWS = ("a.png,dog,2,4.5,30,40,10,12.25,0.6,-0.8", "a.png,cat,34,5,60,44,50,20,0,0")


def write_image(path, size=(64, 48), orientation=None):
    """Noise that depends on the file's name."""
    rng = np.random.default_rng(zlib.crc32(path.name.encode()))
    image = Image.fromarray(rng.integers(0, 256, (size[1], size[0], 3), dtype=np.uint8))
    exif = Image.Exif()
    if orientation:
        exif[0x0112] = orientation
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, exif=exif)
    return image


def write_table(folder, *lines, images=("a.png",)):
    for name in images:
        write_image(folder / name)
    text = "\n".join(lines or (HEADER, *ROWS)) + "\n"
    (folder / "annotations.csv").write_bytes(text.encode())
    return folder


def pair(image, tail=""):
    return [row.replace("a.png", image) + tail for row in ROWS]
