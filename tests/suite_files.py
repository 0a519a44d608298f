"""Small suites on disk, for the tests of the readers."""

import json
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


NAMES = ["dog", "cat", "couch", "traffic light"]
KEYPOINTS = ["left_eyebrow", "left_eye", "right_eye", "nose"]


def thing(name, bbox=(4, 6, 20, 30), **more):
    return {"category_id": NAMES.index(name), "bbox": bbox, "segmentation": [[1, 2]], **more}


PAIR = [thing("dog"), thing("cat", (30, 5, 30, 40))]


def write_coco(path, scenes, folder=None, size=(64, 48), orientation=None):
    document = {
        "images": [
            {"id": index, "file_name": f"{name}.png", "width": size[0], "height": size[1]}
            for index, name in enumerate(scenes)
        ],
        "annotations": [
            {"image_id": index, **found}
            for index, things in enumerate(scenes.values())
            for found in things
        ],
        "categories": [
            {"id": index, "name": name, "keypoints": KEYPOINTS} for index, name in enumerate(NAMES)
        ],
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document))
    for name in scenes:
        write_image((folder or path.parent) / f"{name}.png", size, orientation)
    return path
