import pickle
import shutil
import sys

import pytest
from suite_files import write_image

from duckrabbit.benchmark.suites import load_suite
from duckrabbit.benchmark.suites.ambivision.labels import parse
from duckrabbit.benchmark.suites.ambivision.names import CLASSES, repaired
from duckrabbit.benchmark.suites.suite import Animal
from duckrabbit.support.errors import UserError

EYES = (
    "tigerrrighteye\n10\n12\ndirection\n0.6\n-0.8\n\npidgeonlefteye\n50\n20\ndirection\n0.0\n0.0\n"
)
LABEL = EYES + "boundingbox1 pigeon\n34\n5\n60\n44\nboundingbox2 tigerr\n2\n4\n30\n40\n"
ANIMALS = (
    Animal("tiger", (2, 4, 30, 40), (10, 12), (0.6, -0.8)),
    Animal("pigeon", (34, 5, 60, 44), (50, 20), (0, 0)),
)


def write_folder(folder, count=1):
    for index in range(count):
        write_image(folder / f"r{index}.{('png', 'jpg')[index % 2]}")
        (folder / f"r{index}.txt").write_text(LABEL)
    return folder


@pytest.fixture
def download(tmp_path):
    root = tmp_path / "download"
    for count, name in enumerate(["No_Direction", "Direction", "Only_eyes", "random_baseline"], 1):
        write_folder(root / "Ambivision" / "Neurips_collection" / name, count)
    (root / "dataset-metadata.json").write_text("{}")
    (root / "Ambivision/Neurips_collection/No_Direction/._r0.txt").write_bytes(b"\0\5")
    return root


@pytest.mark.parametrize(
    "syntax",
    [
        "\n{} {}\n{} {}\n",
        "\r\n({}, {}), ({}, {})\r\n",
        ": [[{}.0,{}.0],[{}.0,{}.0]]\n",
        " {},{},{},{} ",
        "\nx1: {}\ny1: {}\nx2={}; y2={}\n",
        "\n{2}\n{3}\n{0}\n{1}\n",
        "\n({0}, {3})-({2}, {1})\n",
    ],
)
def test_boxes_are_read_whatever_their_punctuation_and_matched_by_name(syntax):
    boxes = f"boundingbox1 Pidgeon{syntax.format(34, 5, 60, 44)}"
    assert parse(f"{EYES}{boxes}boundingbox2 tiger{syntax.format(2, 4, 30, 40)}") == ANIMALS


def test_known_misspellings_are_repaired():
    written = "elpehant cateye tigerrrighteye tigerr pidgeon roosters dolphine girraffe"
    meant = "elephant cat tiger tiger pigeon rooster dolphin giraffe"
    assert [repaired(name) for name in written.split()] == meant.split()
    assert tuple(repaired(f"{name}righteye") for name in CLASSES) == CLASSES


@pytest.mark.parametrize("name", ["moose", "beagle", "boar", "bat", "seal", "dragon", "lefteye"])
def test_another_animal_is_not_taken_for_a_misspelling(name):
    with pytest.raises(UserError, match=name):
        repaired(name)


def test_any_depth_of_a_folder_or_zip_gives_one_suite(download, tmp_path):
    inner = download / "Ambivision" / "Neurips_collection" / "No_Direction"
    archive = shutil.make_archive(tmp_path / "zips" / "archive", "zip", download)
    suites = [
        load_suite(path) for path in (download, inner.parent, inner, archive, tmp_path / "zips")
    ]
    assert len({suite.fingerprint for suite in suites}) == 1
    for suite in pickle.loads(pickle.dumps(suites)):
        assert (suite.name, suite.ids, suite[0].animals) == ("ambivision", ["r0"], ANIMALS)
        assert (len(suite.classes), suite.skipped, suite.unranked) == (67, (), None)
        assert (suite.training(), suite.reference_model) == (None, "clip")


def test_marked_variants_load_but_do_not_rank(download):
    for count, variant in enumerate(["Direction", "only-eyes", "random_baseline"], 2):
        suite = load_suite(f"{download},variant={variant}")
        assert len(suite) == count and "drawn in" in suite.unranked
    marked = download / "Ambivision" / "Neurips_collection" / "Direction"
    assert "arrow" in load_suite(marked).unranked
    with pytest.raises(UserError, match="No folders are named for the variant no_direction"):
        load_suite(marked, variant="clean")
    assert "may be marked" in load_suite(marked.rename(marked.with_name("mine"))).unranked
    with pytest.raises(UserError, match="Did you mean 'only_eyes'"):
        load_suite(download, variant="onlyeye")


def test_broken_records_are_skipped_and_named(tmp_path):
    faults = {
        ("pigeon", "raven"): "its boxes of raven and tiger",
        ("tigerrrighteye", "mooseeye"): "'mooseeye' is not one of",
        ("\n60\n", "\n600\n"): "outside the 64 x 48 image",
        ("\n50\n", "\n5\n"): "far from its box",
        ("\n44\n", "\n"): "has 3 numbers",
        ("0.6", "31"): "neither a unit vector nor zero",
        ("\n12\n", "\nup\n"): "'up' stands where one number should",
    }
    folder = write_folder(tmp_path / "No_Direction", 100)
    for index, change in enumerate(faults):
        (folder / f"r{index}.txt").write_text(LABEL.replace(*change))
    (folder / "r7.txt").unlink()
    (folder / "r8.png").unlink()
    (folder / "r9.jpg").write_bytes((folder / "r9.jpg").read_bytes()[:-300])
    suite = load_suite(folder)
    causes = [*faults.values(), "no label file", "no images", ": r9.jpg cannot be decoded"]
    assert len(suite) == 90
    for index, (reason, cause) in enumerate(zip(suite.skipped, causes, strict=True)):
        assert reason.startswith(f"r{index}: ") and cause in reason
    (folder / "r10.png").unlink()
    with pytest.raises(UserError, match=r"(?s)11 of the 100.*r0\.txt reads:.*boundingbox1 raven"):
        load_suite(folder)


def test_the_name_downloads_a_pinned_version(download, monkeypatch):
    kagglehub = pytest.importorskip("kagglehub")

    def stand_in(handle):
        asked = kagglehub.handle.parse_dataset_handle(handle)
        assert (asked.owner, asked.dataset, asked.version) == ("anonymac12i3", "ambivision", 10)
        return str(download)

    def offline(handle):
        raise ConnectionError("no route")

    monkeypatch.setattr(kagglehub, "dataset_download", stand_in)
    assert load_suite("ambivision")[0].animals == ANIMALS
    assert load_suite("ambivision,variant=direction").name == "ambivision-direction"
    monkeypatch.setattr(kagglehub, "dataset_download", offline)
    with pytest.raises(UserError, match=r"no route.*pass the zip to --suite"):
        load_suite("ambivision")


def test_without_kagglehub_the_fix_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "kagglehub", None)
    with pytest.raises(UserError, match="pip install kagglehub"):
        load_suite("ambivision")


def test_a_cut_off_zip_says_so(tmp_path):
    (tmp_path / "archive.zip").write_bytes(b"PK\3\4")
    with pytest.raises(UserError, match="Download it again"):
        load_suite(tmp_path / "archive.zip")
