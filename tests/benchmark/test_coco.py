import json

import numpy as np
import pytest
from suite_files import write_image

from duckrabbit.benchmark.suites import load_suite
from duckrabbit.benchmark.suites.suite import Animal
from duckrabbit.support.errors import UserError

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


def test_images_need_exactly_two_classes_with_one_object_each(tmp_path):
    scenes = {
        "pair": PAIR,
        "couches": [*PAIR, thing("couch"), thing("couch")],
        "three": [*PAIR, thing("traffic light")],
        "dogs": [*PAIR, thing("dog")],
        "crowd": [thing("dog", iscrowd=1), thing("cat")],
        "pack": [*PAIR, thing("dog", iscrowd=1)],
        "alone": [thing("cat")],
    }
    path = write_coco(tmp_path / "pets.json", scenes)
    suite = load_suite(tmp_path)
    assert (suite.ids, suite.classes, suite.training()) == (["pair", "couches"], (*NAMES,), None)
    assert suite[0].animals == (Animal("dog", (4, 6, 24, 36)), Animal("cat", (30, 5, 60, 45)))
    chosen = load_suite(f"{path},categories=Cat, dog")
    assert (chosen.ids, chosen.classes) == (["pair", "couches", "three"], ("dog", "cat"))
    assert chosen.fingerprint == load_suite(path, categories=["dog", "cat"]).fingerprint
    assert load_suite(f"{path},categories=traffic light,dog").ids == ["three"]


@pytest.mark.parametrize(
    ("left", "right", "nose", "eye", "gaze"),
    [
        (2, 2, 2, (10, 10), (0.6, 0.8)),
        (1, 2, 1, (13, 8), (0, 1)),
        (2, 0, 0, (10, 10), None),
        (1, 0, 2, None, None),
    ],
)
def test_gaze_runs_from_a_visible_eye_to_the_nose(tmp_path, left, right, nose, eye, gaze):
    dog = thing("dog", keypoints=[9, 7, 2, 10, 10, left, 13, 8, right, 13, 14, nose])
    found = load_suite(write_coco(tmp_path / "a.json", {"a": [dog, PAIR[1]]}))[0].animals[0]
    assert (found.eye, found.gaze) == (eye, gaze)


@pytest.mark.parametrize("orientation", range(2, 9))
def test_boxes_on_stored_pixels_turn_with_the_image(tmp_path, orientation):
    dog = thing("dog", keypoints=[0, 0, 0, 10.5, 12.5, 2, 0, 0, 0, 20.5, 12.5, 2])
    path = write_coco(tmp_path / "a.json", {"a": [dog, PAIR[1]]}, orientation=orientation)
    stored = np.asarray(write_image(tmp_path / "a.png", orientation=orientation))
    if orientation < 5:
        with pytest.raises(UserError, match="frame=displayed or frame=stored"):
            load_suite(path)
        assert load_suite(path, frame="displayed")[0].animals[0].box == (4, 6, 24, 36)
    sample = load_suite(path, frame="stored" if orientation < 5 else None)[0]
    _, box, eye, gaze = sample.animals[0]
    assert sorted(sample.image.crop(box).tobytes()) == sorted(stored[6:36, 4:24].tobytes())
    assert sample.image.getpixel(eye) == tuple(stored[12, 10])
    assert sample.image.getpixel(tuple(np.add(eye, np.multiply(gaze, 10)))) == (*stored[12, 20],)


def test_boxes_on_displayed_pixels_stay(tmp_path):
    path = write_coco(tmp_path / "a.json", {"a": PAIR})
    write_image(tmp_path / "a.png", (48, 64), orientation=6)
    assert load_suite(path)[0].animals[0].box == (4, 6, 24, 36)
    write_image(tmp_path / "a.png", (128, 96))
    with pytest.raises(UserError, match="is 128 x 96, but was annotated at 64 x 48"):
        load_suite(path)


def test_absent_and_a_few_broken_images_are_skipped_by_name(tmp_path):
    scenes = {f"p{index}": PAIR for index in range(14)}
    path = write_coco(tmp_path / "a.json", scenes | {"flat": [PAIR[0], thing("cat", (5, 5, 0, 9))]})
    for index in range(5):
        (tmp_path / f"p{index}.png").unlink()
    suite = load_suite(path)
    assert (len(suite), len(suite.skipped)) == (9, 6)
    assert suite.skipped[0].startswith("flat.png") and "no area" in suite.skipped[0]
    assert suite.skipped[1].startswith("p0.png: The image is not in")
    (tmp_path / "p5.png").unlink()
    with pytest.raises(UserError, match=r"flat\.png"):
        load_suite(path)


def test_finding_the_images(tmp_path):
    path = tmp_path / "annotations" / "instances_val2017.json"
    write_coco(path, {"a": PAIR}, tmp_path / "val2017")
    fingerprint = load_suite(tmp_path).fingerprint
    moved = (tmp_path / "val2017").rename(tmp_path / "elsewhere")
    with pytest.raises(UserError, match="images=FOLDER"):
        load_suite(path)
    assert load_suite(f"{path},images={moved}").fingerprint == fingerprint
    path.with_name("captions.json").write_text("{}")
    with pytest.raises(UserError, match=r"(?s)Which file.*captions\.json.*instances"):
        load_suite(tmp_path)


@pytest.mark.parametrize(
    ("old", "new", "options", "cause"),
    [
        ("", "", ",categories=cat,dgo", "no category 'dgo'. Did you mean 'dog'"),
        ("", "", ",categories=cat", "at least two"),
        ("", "", ",categories=cat,couch", "None of the 1 images"),
        ("", "", ",images=nowhere", "not a folder"),
        ("]}", "", "", "not valid JSON"),
        ('"annotations"', '"shapes"', "", "lacks annotations"),
        ("[4, 6", '["left", 6', "", "annotations.0.bbox.0"),
        ("[4, 6, 20, 30]", "[0.1, 0.1, 0.5, 0.5]", "", "looks normalised"),
        ("[4, 6, 20, 30]", "[]", "", "four numbers"),
        ('"category_id": 0', '"category_id": 9', "", "No category has the id 9"),
        ('"id": 3', '"id": 2', "", "Another entry has the id 2"),
        ('"segmentation": [[1, 2]]', '"keypoints": [1, 2]', "", "2 keypoint numbers"),
    ],
)
def test_mistakes_name_their_cause(tmp_path, old, new, options, cause):
    path = write_coco(tmp_path / "a.json", {"a": PAIR})
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(UserError, match=cause):
        load_suite(f"{path}{options}")
