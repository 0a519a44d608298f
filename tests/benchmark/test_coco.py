import json

import numpy as np
import pytest
from suite_files import NAMES, PAIR, thing, write_coco, write_image

from duckrabbit.benchmark.suites import load_suite
from duckrabbit.benchmark.suites.suite import Animal
from duckrabbit.support.errors import UserError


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
        ('"file_name"', '"title"', "", "images.0: It needs a file_name"),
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


def edited(path, change):
    document = json.loads(path.read_text())
    change(document)
    path.write_text(json.dumps(document))
    return path


@pytest.mark.parametrize(
    ("bbox", "more", "box"),
    [
        ((10, 20, 20, 4), {"attributes": {"rotation": 90.0}}, (18, 12, 22, 32)),
        ((10, 20, 20, 4), {"attributes": {"rotation": 330}}, (10.34, 15.27, 29.66, 28.73)),
        ((10, 2, 20, 4), {"attributes": {"rotation": 270}}, (18, 0, 22, 14)),
        ((10, 20, 20, 4), {"attributes": {"rotation": "slight"}}, (10, 20, 30, 24)),
        (
            (10, 20, 20, 4),
            {"attributes": {"rotation": 90}, "segmentation": [[10, 20, 30, 20, 20, 24]]},
            (10, 20, 30, 24),
        ),
    ],
)
def test_cvats_rotated_boxes_are_turned(tmp_path, bbox, more, box):
    path = write_coco(tmp_path / "a.json", {"a": [thing("dog", bbox, **more), PAIR[1]]})
    assert load_suite(path)[0].animals[0].box == pytest.approx(box, abs=0.01)


def test_masks_that_a_tool_marks_as_crowds_are_single_objects(tmp_path):
    marked = [{**one, "iscrowd": 1} for one in PAIR]
    assert load_suite(write_coco(tmp_path / "a.json", {"a": marked})).ids == ["a"]
    cvat = [{**marked[0], "attributes": {"occluded": False}}, PAIR[1]]
    assert load_suite(write_coco(tmp_path / "a.json", {"a": marked, "b": cvat})).ids == ["b"]


@pytest.mark.parametrize("parent", ["pets", "cat"])
def test_roboflows_parent_category_is_no_class(tmp_path, parent):
    def change(document):
        for category in document["categories"]:
            category["supercategory"] = parent
        document["categories"].insert(0, {"id": 9, "name": parent, "supercategory": "none"})

    path = edited(write_coco(tmp_path / "a.json", {"a": PAIR}), change)
    assert load_suite(path).classes == (*NAMES,)


@pytest.mark.parametrize("start", ["..\\..\\media\\upload\\7\\", "/data/upload/7/", "http://host/"])
def test_label_studios_paths_are_found_by_their_ends(tmp_path, start):
    def change(document):
        for image, name in zip(document["images"], ("a.png", "x/b.png", "y/b.png"), strict=True):
            image["file_name"] = start + name

    path = write_coco(tmp_path / "result.json", dict.fromkeys("abc", PAIR), tmp_path / "images")
    suite = load_suite(edited(path, change))
    # Either of two records might be the one file b.png.
    assert (suite.ids, len(suite.skipped)) == (["a"], 2)


def test_lvis_has_addresses_for_names_and_lists_classes_with_unmarked_objects(tmp_path):
    def change(document):
        for image, folder in zip(document["images"], ("val", "train", "val"), strict=True):
            image["coco_url"] = f"http://example.invalid/{folder}2017/{image.pop('file_name')}"
        document["images"][2]["not_exhaustive_category_ids"] = [0]

    path = write_coco(tmp_path / "lvis.json", dict.fromkeys("abc", PAIR), tmp_path / "val2017")
    write_image(tmp_path / "train2017" / "b.png")
    assert load_suite(edited(path, change)).ids == ["a", "b"]
