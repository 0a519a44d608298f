from dataclasses import replace

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from PIL import Image

from duckrabbit.benchmark.pictures.sheet import COLOURS, annotate, write_sheet
from duckrabbit.benchmark.suites.suite import Animal, Sample
from duckrabbit.support.errors import UserError

SAMPLE = Sample(
    r"$\nosuch$",
    Image.new("RGB", (448, 224), "white"),
    (Animal(r"$\frac$", (20, 30, 200, 180), (60, 50), (1, 0)), Animal("cat", (260, 40, 440, 200))),
)


def test_annotations_are_drawn_where_they_are_scored():
    axes = Figure().add_subplot()
    annotate(axes, SAMPLE)
    first, eye, gaze, second = axes.patches
    assert tuple(first.get_bbox().extents) == (20, 30, 200, 180)
    assert tuple(second.get_bbox().extents) == (260, 40, 440, 200)
    assert (eye.center, eye.width, eye.height) == ((60, 50), 60, 30)
    assert gaze.get_path().vertices.max(axis=0)[0] == pytest.approx(60 + 112, abs=1)
    assert [text.get_text() for text in axes.texts] == [r"$\frac$", "cat"]


def test_masks_are_outlined_where_they_lie():
    masks = np.zeros((2, 224, 448), bool)
    masks[0, 40:100, 0:120] = masks[1, 50:60, 300:400] = True
    axes = Figure().add_subplot(xlim=(0, 448), ylim=(224, 0))
    annotate(axes, replace(SAMPLE, masks=masks))
    drawn = [tuple(line.get_paths()[0].get_extents().extents) for line in axes.collections[1::2]]
    assert drawn == [(0, 40, 120, 100), (300, 50, 400, 60)]
    assert axes.axis() == (0, 448, 224, 0)


def test_a_sheet_shows_both_colours_and_takes_dollars_for_text(tmp_path):
    write_sheet([SAMPLE], tmp_path / "new" / "sheet.png")
    pixels = np.asarray(Image.open(tmp_path / "new" / "sheet.png").convert("RGB")) / 255
    left, right = (np.nonzero((pixels == to_rgb(colour)).all(axis=2))[1] for colour in COLOURS)
    assert left.max() < pixels.shape[1] / 2 < right.min()


def test_a_sheet_that_cannot_be_made_says_why(tmp_path):
    with pytest.raises(UserError, match=r"End it in \.png"):
        write_sheet([SAMPLE], tmp_path / "annotations.csv")
    with pytest.raises(UserError, match="--limit"):
        write_sheet([SAMPLE] * 241, tmp_path / "sheet.png")
