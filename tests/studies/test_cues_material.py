from dataclasses import replace

import numpy as np
import pytest
import toys
from PIL import Image, ImageDraw
from suite_files import HEADER, pair, write_table

from duckrabbit.benchmark.inputs import Resized
from duckrabbit.studies.cues import marks
from duckrabbit.studies.cues.cases import AS_TRAINED, UNMARKED
from duckrabbit.studies.cues.conditions import CONDITIONS
from duckrabbit.studies.cues.material import Material
from duckrabbit.studies.cues.settings import QUICK
from duckrabbit.support.errors import UserError

GRID = replace(QUICK, recipe=replace(QUICK.recipe, side=64))


def blank(side=224, masks=None):
    boxes = np.array([[0, 0, 224, 224], [130, 130, 220, 220]]) * side / 224
    eyes = np.array([[80, 70], [160, 150]]) * side / 224
    gazes = np.array([[0.6, -0.8], [0, 0]])
    pixels = np.full((side, side, 3), 128, np.uint8)
    return Resized("a", None, pixels, ("cat", "dog"), boxes, eyes, gazes, masks, (side, side))


def red(pixels):
    return np.argwhere(pixels[..., 0].astype(int) - pixels[..., 1] > 100)[:, ::-1] + 0.5


def drawn(mark, image, animal, times=1):
    rng = np.random.default_rng(0)
    return np.array([red(mark(image, animal, rng)).mean(axis=0) for _ in range(times)])


@pytest.mark.parametrize("side", [112, 224])
def test_the_circle_and_the_arrow_lie_on_the_annotation_and_scale_with_the_image(side):
    image = blank(side)
    ring = (red(marks.eye(image, 1, None)) - image.eyes[1]) * 224 / side
    assert ring.mean(axis=0) == pytest.approx([0, 0], abs=0.3)
    assert 9 < np.hypot(*ring.T).min() < 14 < np.hypot(*ring.T).max() < 16
    arrow = (red(marks.arrow(image, 0, None)) - image.eyes[0]) * 224 / side
    along, across = arrow @ [0.6, -0.8], arrow @ [0.8, 0.6]
    assert (along.min(), along.max()) == pytest.approx((0, 56), abs=3)
    assert abs(across[along < 35]).max() < 4 < abs(across[along > 35]).max()
    assert (image.pixels == 128).all()


def test_a_gaze_at_the_viewer_is_a_dot():
    assert np.hypot(*(red(marks.arrow(blank(), 1, None)) - (160, 150)).T).max() < 9


def test_a_wrong_arrow_is_at_least_a_right_angle_off_and_varies():
    offsets = drawn(marks.wrong_arrow, blank(), 0, 20) - (80, 70)
    cosines = offsets @ [0.6, -0.8] / np.hypot(*offsets.T)
    assert cosines.max() < 0.02 and np.ptp(cosines) > 0.6
    assert (np.hypot(*(drawn(marks.wrong_arrow, blank(), 1, 5) - (160, 150)).T) > 25).all()


def test_a_body_mark_is_on_its_animal_and_clear_of_the_eye():
    masks = np.zeros((2, 224, 224), bool)
    masks[0, 50:90, 60:130] = True
    x, y = drawn(marks.body, blank(masks=masks), 0, 20).T
    assert ((x > 60) & (x < 130) & (y > 50) & (y < 90) & (np.hypot(x - 80, y - 70) > 29)).all()
    # Without masks, a host's mark keeps out of the nested animal's box.
    assert not (drawn(marks.body, blank(112), 0, 30) > 65).all(axis=1).any()


def test_a_random_mark_does_not_depend_on_the_label():
    first, second = (drawn(marks.anywhere, blank(), animal, 10) for animal in (0, 1))
    assert (first == second).all() and np.ptp(first, axis=0).min() > 100


def labels(cases):
    return [(case.image.id, case.animal) for case in cases]


def test_conditions_share_a_seeds_labels_and_seeds_differ(tmp_path):
    material = Material(str(toys.write_squares(tmp_path, 12, training=8)), GRID)
    training, test = material.cases(0)
    assert (len(training), len(test)) == (8, 12) and {case.animal for case in test} == {0, 1}
    assert labels(test) != labels(material.cases(1)[1])
    for name, condition in CONDITIONS.items():
        task = material.task(name, 0)
        for cued, clean in ((task.training, training), (task.tests[AS_TRAINED], test)):
            assert labels(cued) == labels(clean)
            same = np.array_equal(*([case.image.pixels for case in each] for each in (cued, clean)))
            assert same == (condition.mark is None)
    task = material.task("coordinates", 0)
    for given, withheld in zip(task.tests[AS_TRAINED], task.tests[UNMARKED], strict=True):
        assert given.coordinates[0] == (-0.5, 0.5)[given.animal] and not any(withheld.coordinates)


def test_without_a_training_split_five_seeds_test_each_image_once(squares):
    material = Material(str(squares), GRID)
    tested = []
    for seed in range(5):
        training, test = ({case.image.id for case in cases} for cases in material.cases(seed))
        assert not training & test and len(training | test) == 12
        tested += test
    assert sorted(tested) == sorted(material.suite.ids)


def without(folder, columns):
    names = [f"{index}.png" for index in range(5)]
    lines = [HEADER, *(row for name in names for row in pair(name))]
    return str(write_table(folder, *(line.rsplit(",", columns)[0] for line in lines), images=names))


def test_missing_annotations_rule_out_the_conditions_that_need_them(tmp_path):
    no_gaze = without(tmp_path / "eyes", 2)
    material = Material(no_gaze, GRID)
    assert material.conditions == ("none", "eye", "random", "body", "coordinates")
    assert material.task("coordinates", 0).training[0].coordinates[2:] == (0, 0)
    with pytest.raises(UserError, match="no gazes, which arrow needs"):
        Material(no_gaze, replace(GRID, conditions=("arrow",)))
    with pytest.raises(UserError, match="no eyes"):
        Material(without(tmp_path / "boxes", 4), GRID)


def write_ambivision(root, marked):
    """`marked` gives, for each image, the animal with the arrow and the one with the circle."""
    text = "fox\n20\n30\nd\n1\n0\nowl\n70\n30\nd\n-1\n0\n"
    text += "boundingbox1 fox 0 0 45 60\nboundingbox2 owl 50 0 96 60\n"
    for index, (arrowed, circled) in enumerate(marked):
        for name in ("No_Direction", "Direction", "Only_eyes", "random_baseline"):
            image = Image.new("RGB", (96, 64), (100 + index,) * 3)
            pen = ImageDraw.Draw(image)
            pen.rectangle((10, 40, 30, 60), "red")  # The fox's own colour, which is no mark.
            if name == "Direction" and arrowed is not None:
                # So long that most of it is nearer to the other eye.
                pen.line([((20, 30), (90, 10)), ((70, 30), (0, 10))][arrowed], "red", 2)
            if name == "Only_eyes":
                pen.circle(((20, 30), (70, 30))[circled], 8, outline="red", width=2)
            (root / name).mkdir(exist_ok=True)
            image.save(root / name / f"r{index}.png")
            (root / name / f"r{index}.txt").write_text(text)
    return str(root)


def test_ambivision_gives_its_own_marks_and_they_decide_the_label(tmp_path):
    root = write_ambivision(tmp_path, [(0, 0), (1, 1), (0, 1), (None, 1), (1, 1), (0, 0)])
    material = Material(root, GRID)
    training, test = material.cases(0)
    assert dict(labels(training + test)) == {"r0": 0, "r1": 1, "r3": 1, "r4": 1, "r5": 0}
    for name, folder in (("arrow", "Direction"), ("eye", "Only_eyes")):
        theirs = Image.open(tmp_path / folder / "r1.png").resize((64, 64), Image.BILINEAR)
        assert np.array_equal(material.task(name, 0).training[0].image.pixels, theirs)
    with pytest.raises(UserError, match="Seed 2 has 5 training and 0 test images"):
        material.cases(2)
    with pytest.raises(UserError, match="starts from clean images"):
        Material(f"{root},variant=direction", GRID)
    with pytest.raises(UserError, match="--draw-marks"):
        Material(f"{root}/No_Direction", GRID)
    assert len(Material(f"{root}/No_Direction", GRID, draw=True).cases(2)[1]) == 1


def test_ambivision_is_refused_if_most_marks_cannot_be_placed(tmp_path):
    with pytest.raises(UserError, match="Only 1 of Ambivision's 3"):
        Material(write_ambivision(tmp_path, [(0, 0), (0, 1), (1, 0)]), GRID)
