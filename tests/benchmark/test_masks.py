import pickle

import numpy as np
import pytest
from PIL import Image, ImageOps
from pycocotools import mask as rle
from suite_files import HEADER, PAIR, ROWS, thing, write_coco, write_image, write_table

from duckrabbit.benchmark.suites import load_suite
from duckrabbit.benchmark.suites.files.export import export
from duckrabbit.benchmark.suites.suite import Animal
from duckrabbit.benchmark.suites.survey import describe, survey
from duckrabbit.support.errors import UserError


def block(x, y, width, height):
    mask = np.zeros((48, 64), bool)
    mask[y : y + height, x : x + width] = True
    return mask


def corners(x, y, width, height):
    return [x, y, x + width, y, x + width, y + height, x, y + height]


def runs(mask):
    changes = np.flatnonzero(np.diff(mask.T.ravel(), prepend=False))
    return {"size": mask.shape, "counts": np.diff([0, *changes, mask.size]).tolist()}


def compressed(mask):
    return {"size": mask.shape, "counts": rle.encode(np.uint8(mask).T.copy().T)["counts"].decode()}


DOG, CAT = block(4, 6, 8, 30) | block(12, 6, 12, 5), block(34, 5, 20, 30)


def outlined(dog, cat=CAT):
    return [{**PAIR[0], "segmentation": dog}, {**PAIR[1], "segmentation": runs(cat)}]


def coco(folder, things, **more):
    return write_coco(folder / "a.json", {"a": things}, **more)


def table(folder, dog, name="dog.png", cat="cat.png"):
    write_table(folder, f"{HEADER},mask", f"{ROWS[0]},{name}", f"{ROWS[1]},{cat}")
    dog.save(folder / name)
    Image.fromarray(CAT).save(folder / "cat.png")
    return folder


@pytest.mark.parametrize(
    "drawn",
    [
        [corners(4, 6, 8, 30), corners(8, 6, 16, 5), [1, 2, 3, 4]],
        [4, 6, 24, 6, 24, 11, 12, 11, 12, 36, 4, 36],
        runs(DOG),
        compressed(DOG),
    ],
)
def test_every_kind_of_outline_gives_the_same_masks(tmp_path, drawn):
    suite = pickle.loads(pickle.dumps(load_suite(coco(tmp_path, outlined(drawn)))))
    assert suite[0].masks.dtype == bool and np.array_equal(suite[0].masks, [DOG, CAT])
    assert suite.fingerprint == load_suite(coco(tmp_path, outlined(runs(DOG)))).fingerprint


def test_without_two_true_outlines_an_image_has_boxes_only(tmp_path):
    plain = load_suite(coco(tmp_path, PAIR)).fingerprint
    traced = [{**one, "segmentation": [corners(*one["bbox"])]} for one in PAIR]
    for things, masks in ((outlined([]), True), (traced, True), (outlined("junk"), False)):
        suite = load_suite(coco(tmp_path, things), masks=masks)
        assert (suite[0].masks, suite.fingerprint) == (None, plain)
    assert suite.name == "a-boxes"
    beside = load_suite(coco(tmp_path, outlined(traced[0]["segmentation"])))
    assert np.array_equal(beside[0].masks[0], block(*PAIR[0]["bbox"]))
    other = load_suite(coco(tmp_path, outlined(runs(DOG))))
    assert len({plain, beside.fingerprint, other.fingerprint}) == 3


@pytest.mark.parametrize("orientation", range(2, 9))
def test_masks_turn_with_their_image(tmp_path, orientation):
    path = coco(tmp_path, outlined(compressed(DOG)), orientation=orientation)
    stored = Image.fromarray(DOG)
    stored.getexif()[0x0112] = orientation
    sample = load_suite(path, frame="stored")[0]
    assert np.array_equal(sample.masks[0], ImageOps.exif_transpose(stored))
    export(tmp_path / "out", ["dog", "cat"], [sample])
    stored.save(tmp_path / "out" / "masks" / "test-0000-a-1.png", exif=stored.getexif())
    assert np.array_equal(load_suite(tmp_path / "out")[0].masks, sample.masks)


def test_masks_on_displayed_pixels_stay(tmp_path):
    path = coco(tmp_path, outlined(runs(DOG)))
    write_image(tmp_path / "a.png", (48, 64), orientation=6)
    assert np.array_equal(load_suite(path)[0].masks, [DOG, CAT])


@pytest.mark.parametrize(
    ("drawn", "cause"),
    [
        ([[4, 6, 24, 6, 24, 11, 12]], "odd count"),
        ([["left"] * 6], "neither polygons"),
        ({"size": [48, 64], "counts": [-1, 3073]}, "neither polygons"),
        ([[4, 6, 24, 6, 1e9, 11]], "far outside"),
        ([[0.1, 0.1, 0.4, 0.1, 0.4, 0.4]], "mask is empty"),
        (runs(DOG.T), r"has the size \[64, 48\]"),
        (runs(DOG.T) | {"size": DOG.shape}, "outside its box"),
        (runs(~DOG), "inverted"),
        (runs(DOG[:, :30]) | {"size": DOG.shape}, "do not add up"),
        (compressed(DOG[:, :30]) | {"size": DOG.shape}, "do not add up"),
        (compressed(np.tile(DOG, 2)) | {"size": DOG.shape}, "do not add up"),
        ({"size": DOG.shape, "counts": "b'é"}, "do not add up"),
    ],
)
def test_a_broken_outline_is_skipped_by_name_with_its_cause(tmp_path, drawn, cause):
    with pytest.raises(UserError, match=rf"a\.png: .*{cause}.*masks=false"):
        load_suite(coco(tmp_path, outlined(drawn)))
    scenes = dict.fromkeys("abcdefghi", PAIR) | {"z": outlined(drawn)}
    suite = load_suite(write_coco(tmp_path / "a.json", scenes))
    assert len(suite) == 9 and suite.skipped[0].startswith("z.png")


def test_the_two_largest_classes_are_each_the_union_of_their_objects(tmp_path):
    def shaped(name, *box, **more):
        return thing(name, box, segmentation=runs(block(*box)), **more)

    eye = [0, 0, 0, 40, 10, 2, 0, 0, 0, 0, 0, 0]
    things = [
        # The largest box, and the largest sum of areas, but the smallest union of masks.
        *[thing("couch", (0, 0, 64, 48), segmentation=runs(block(0, 30, 15, 10)))] * 3,
        shaped("dog", 4, 6, 10, 10, keypoints=[0, 0, 0, 8, 8, 2, 0, 0, 0, 0, 0, 0]),
        shaped("cat", 34, 5, 20, 20, keypoints=eye),
        shaped("dog", 20, 20, 10, 10, iscrowd=1),
    ]
    boxed = [*things[:-1], thing("dog", (20, 20, 10, 10))]
    scenes = {"a": things, "boxed": boxed, "half": boxed[3:], "alone": things[:3]}
    suite = load_suite(f"{write_coco(tmp_path / 'pets.json', scenes)},pairs=largest")
    assert (suite.name, suite.ids) == ("pets-largest", ["a", "boxed", "half"])
    cat = Animal("cat", (34, 5, 54, 25), (40, 10))
    assert suite[0].animals == (Animal("dog", (4, 6, 30, 30)), cat)
    dogs = block(4, 6, 10, 10) | block(20, 20, 10, 10)
    assert np.array_equal(suite[0].masks, [dogs, block(34, 5, 20, 20)])
    assert [animal.label for animal in suite[1].animals] == ["couch", "cat"]
    assert suite[2].masks is None


@pytest.mark.parametrize(("x", "nested"), [(4, True), (5, True), (8, False)])
def test_an_object_nested_in_another_keeps_its_pixels(tmp_path, x, nested):
    cat = block(x, 20, 8, 8)
    things = [thing("cat", (x, 20, 8, 8), segmentation=runs(cat)), outlined(runs(DOG))[0]]
    masks = load_suite(coco(tmp_path, things))[0].masks
    assert np.array_equal(masks, [cat, DOG & ~cat if nested else DOG])


def coloured(inside, outside, dtype=np.uint8):
    return Image.fromarray(np.array([outside, inside], dtype)[DOG.astype(int)])


@pytest.mark.parametrize(
    ("name", "image"),
    [
        ("dog.png", Image.fromarray(DOG)),
        ("dog.png", coloured(1, 0)),
        ("dog.png", coloured(1, 0, np.uint16)),
        ("dog.tif", coloured(1, 0, np.float32)),
        ("dog.jpg", coloured(255, 0)),
        ("dog.png", coloured((0, 0, 128), (0, 0, 0)).quantize()),
        ("dog.png", coloured((0, 0, 0, 255), (255, 255, 255, 0))),
        ("dog.png", coloured((255, 255, 255, 255), (0, 0, 0, 255))),
    ],
)
def test_mask_files_as_people_save_them(tmp_path, name, image):
    assert np.array_equal(load_suite(table(tmp_path, image, name))[0].masks, [DOG, CAT])


@pytest.mark.parametrize(
    ("image", "cat", "cause"),
    [
        (Image.fromarray(~DOG), "cat.png", "line 2: .*outside its box.*inverted"),
        (Image.fromarray(DOG.T), "cat.png", "line 2: .*is 48 x 64, and needs .*64 x 48"),
        (coloured(0, 0), "cat.png", "line 2: The dog's mask is empty"),
        (Image.fromarray(np.uint8(DOG + 255 * block(3, 6, 1, 30))), "", "more than two shades"),
        (Image.fromarray(DOG), "dog.png", "line 3: Both animals have the mask"),
        (Image.fromarray(DOG), "gone.png", r"line 3: .*gone\.png is missing"),
    ],
)
def test_a_broken_mask_file_is_named_with_its_line(tmp_path, image, cat, cause):
    with pytest.raises(UserError, match=cause):
        load_suite(table(tmp_path, image, cat=cat))


def test_mask_files_count_in_the_fingerprint_only_as_a_pair(tmp_path):
    plain = load_suite(write_table(tmp_path)).fingerprint
    half = load_suite(table(tmp_path, Image.fromarray(DOG), cat="NA"))
    assert (half[0].masks, half.fingerprint) == (None, plain)
    first = load_suite(table(tmp_path, Image.fromarray(DOG)))
    second = load_suite(table(tmp_path, Image.fromarray(block(4, 6, 8, 30))))
    assert len({plain, first.fingerprint, second.fingerprint}) == 3
    assert tmp_path / "dog.png" in first.files
    with pytest.raises(UserError, match=r"dog\.png has changed"):
        first[0]


def test_the_survey_counts_masks_and_names_those_that_cannot_be_scored(tmp_path):
    twin = thing("cat", segmentation=runs(DOG))
    fine = outlined(runs(DOG))
    scenes = {"fine": fine, "boxes": PAIR, "covered": [fine[0], twin]}
    suite = load_suite(write_coco(tmp_path / "a.json", scenes))
    found = survey(suite)
    assert "Images with masks: 2\n" in describe(suite, found)
    assert found.findings["Missing masks"] == ["boxes"]
    assert found.findings["Unscorable masks"] == ["covered"]
