import csv

import numpy as np
import pytest
from suite_files import write_image

from duckrabbit.benchmark.suites import load_suite
from duckrabbit.benchmark.suites.files.export import export
from duckrabbit.benchmark.suites.suite import Animal, Sample
from duckrabbit.support.errors import UserError


def content(samples):
    return [
        (s.id, s.level, s.animals, s.image.size, s.image.tobytes(), np.array(s.masks).tolist())
        for s in samples
    ]


def test_a_generated_suite_reads_back_exactly(tmp_path):
    suite = load_suite("drawn,size=4")
    test, training = list(suite), list(suite.training(2))
    export(tmp_path, suite.classes[::-1], test, training)
    back = load_suite(tmp_path)
    assert back.classes == suite.classes[::-1] and back[0].masks.any()
    assert (content(back), content(back.training())) == (content(test), content(training))


def test_awkward_text_stays_text_and_reads_back(tmp_path):
    classes = ("=1+1", "'=2", "-x", "@a", "+b", "'tis", 'é, "q"; z', "NA")
    image = write_image(tmp_path / "a.png")
    samples = [
        Sample(id_, image, (Animal(a, (1.234, 2, 30, 40)), Animal(b, (1e-7, 5, 60, 44))), "=level")
        for id_, a, b in zip(("../up", "=A1", "a1", "A1"), classes[::2], classes[1::2], strict=True)
    ]
    export(tmp_path / "out", classes, samples)
    back = load_suite(tmp_path / "out")
    assert (back.classes, content(back)) == (classes, content(samples))
    with (tmp_path / "out" / "annotations.csv").open(encoding="utf-8-sig") as file:
        assert not [cell for row in csv.reader(file) for cell in row if cell.startswith((*"=+-@",))]
    assert len(list((tmp_path / "out" / "images").iterdir())) == 4


def test_nothing_is_overwritten(tmp_path):
    (tmp_path / "classes.txt").write_text("mine")
    for target in (tmp_path, tmp_path / "classes.txt"):
        with pytest.raises(UserError, match="new or empty folder"):
            export(target, ["cat"], [])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_an_interrupted_export_leaves_the_folder_empty(tmp_path):
    def samples():
        animals = Animal("a", (2, 2, 9, 9)), Animal("b", (12, 2, 19, 9))
        yield Sample(
            "one", write_image(tmp_path / "a.png"), animals, None, np.ones((2, 48, 64), bool)
        )
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        export(tmp_path / "out", ["a", "b"], samples())
    assert not list((tmp_path / "out").iterdir())
