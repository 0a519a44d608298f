import pickle
import shutil
import tracemalloc

import pytest
from suite_files import HEADER, ROWS, pair, write_image, write_table

from duckrabbit.benchmark.suites import load_suite
from duckrabbit.benchmark.suites.suite import Animal
from duckrabbit.support.errors import UserError

CLEAN = "\n".join([HEADER, *ROWS])
DOG = Animal("dog", (2, 4.5, 30, 40), (10, 12.25), (0.6, -0.8))
CAT = Animal("cat", (34, 5, 60, 44), (50, 20), (0, 0))


def refused(*spec, **options):
    with pytest.raises(UserError) as caught:
        load_suite(*spec, **options)
    return str(caught.value)


def test_a_folder_or_its_file_loads(tmp_path):
    folder = write_table(tmp_path / "pets")
    for suite in map(load_suite, (folder, str(folder), folder / "annotations.csv")):
        assert (suite.name, suite.classes, suite.ids) == ("pets", ("cat", "dog"), ["a"])
        assert (suite[0].animals, suite[0].image.size) == ((DOG, CAT), (64, 48))
        assert suite.training() is None
    assert pickle.loads(pickle.dumps(suite))[0].animals == (DOG, CAT)


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";").replace(".", ",").replace(",png", ".png"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("4.5", '"4,5"').replace("-", "\N{MINUS SIGN}"),
        CLEAN.replace(HEADER, HEADER.title().replace("_", " ")),
        'My "pets; 2024,,,\n\n' + CLEAN.replace("\n", "\n,,,\n\n"),
        CLEAN.replace("\n", ",\n") + ",",
        "\n".join([HEADER, ROWS[0], HEADER, ROWS[1]]),
        "\n".join([f"notes,{HEADER}", *(f'"two\nlines",{row}' for row in ROWS)]),
        CLEAN.replace("a.png,cat", ".\\a.png,cat\0"),
        CLEAN.replace("image,label,x1,y1,x2,y2", "filename,class,xmin,ymin,xmax,ymax"),
        "\n".join([f"class,filename,{HEADER}", *(f"pet,b.png,{row}" for row in ROWS)]),
        "\n".join([f"width,height,{HEADER}", f"28,35.5,{ROWS[0]}", f"26,39,{ROWS[1]}"]),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, saved):
    suite = load_suite(write_table(tmp_path / "saved", saved))
    assert suite[0].animals == (DOG, CAT)
    assert suite.fingerprint == load_suite(write_table(tmp_path / "clean")).fingerprint


@pytest.mark.parametrize("twin", ["cat.", "\N{FULLWIDTH LATIN SMALL LETTER C}at"])
def test_another_spelling_of_a_label_is_no_new_class(tmp_path, twin):
    rows = *ROWS, *(row.replace("cat", twin) for row in pair("b.png"))
    write_table(tmp_path, HEADER, *rows, images=["a.png", "b.png"])
    assert f"line 5: The label {twin!r} is also written 'cat'" in refused(tmp_path)


def test_a_roboflow_table_loads_and_its_image_size_is_checked(tmp_path):
    rows = "a.png,64,48,dog,2,4,30,40", "a.png,64,48,cat,34,5,60,44"
    folder = write_table(
        tmp_path / "pets", "filename,width,height,class,xmin,ymin,xmax,ymax", *rows
    )
    (folder / "annotations.csv").rename(folder / "_annotations.csv")
    suite = load_suite(folder)
    assert (suite.name, suite[0].animals[0]) == ("pets", Animal("dog", (2, 4, 30, 40)))
    write_image(folder / "a.png", (128, 96))
    assert "is 128 x 96 as displayed, but was annotated at 64 x 48" in refused(folder)


def test_eyes_are_optional_and_gaze_gets_unit_length(tmp_path):
    write_table(tmp_path, HEADER, "a.png,dog,2,4,30,40,10,12,30,-40", "a.png,cat,34,5,60,44,NA")
    dog, cat = load_suite(tmp_path)[0].animals
    assert (dog.gaze, cat.eye, cat.gaze) == ((0.6, -0.8), None, None)


def test_all_bad_rows_are_listed_with_their_lines(tmp_path):
    bad = {
        "gone.png,dog,2,4,30,40": "gone.png is missing",
        "0.png,dog,2,4,30,52": "outside the 64 x 48 image",
        "1.png,dog,20,4,10,40": "has no area",
        "2.png,dog,0.1,0.2,0.5,0.9": "looks normalised",
        "3.png,dog,2,4,30,40,0.3,0.4": "eye (0.3, 0.4) looks normalised",
        "4.png,dog,2,4,30,40,55,12": "far from its box",
        "5.png,dog,2,4,30,40,10": "There is no eye_y",
        "6.png,dog,2,4,30,40,,,1,0": "gaze but no eye",
        "7.png,dog,2,4,inf,40": "x2 is 'inf'",
        "8.png,dog,2,5,4,5,30,40,,,,": "Put quotes",
        "9.png,Cat,2,4,30,40": "also written 'cat'",
        "10.png,,2,4,30,40": "label is empty",
        "11.png,cat,2,4,30,40": "Both animals have the class 'cat'",
        '12.png,dog,2,4,"1,030",40': "Write 1,0300 or 1030",
    }
    lines = ["Title", HEADER]
    for row in bad:
        partner = f"{row.split(',')[0]},cat,34,5,60,44"
        lines += [row, partner] if "gone" in row else [partner, row]
    lines += [*pair("13.png"), "13.png,fox,2,4,30,40", "14.png,fox,2,4,30,40"]
    bad |= {lines[-2]: "3 animals (dog, cat, fox)", lines[-1]: "1 animal (fox)"}
    write_table(tmp_path, *lines, images=[f"{index}.png" for index in range(15)])
    listed = refused(tmp_path).splitlines()[1:]
    for fault, (row, cause) in zip(listed, bad.items(), strict=True):
        assert f"annotations.csv, line {lines.index(row) + 1}: " in fault
        assert cause in fault


@pytest.mark.parametrize(("other", "x2"), [("4.5", 1.25), ("4,5", None), ("4", None)])
def test_three_decimals_need_evidence_in_a_semicolon_file(tmp_path, other, x2):
    rows = f"a.png;dog;0;{other};1.250;40", "a.png;cat;34;5;60;44"
    write_table(tmp_path, "image;label;x1;y1;x2;y2", *rows)
    if x2:
        assert load_suite(tmp_path)[0].animals[0].box[2] == x2
    else:
        assert "thousands separator" in refused(tmp_path)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "has no header"),
        (HEADER.encode(), "no test images"),
        (CLEAN.replace("x2,y2", "w,h").encode(), "line 1: The header lacks x2, y2"),
        (b"Pets\npic;kind;l;t\na;b;1;2", "line 2: .*lacks image, .*y2, and has pic, kind, l, t"),
        (CLEAN.replace("gaze_y", "gaze_y,spilt").encode(), "If it is split"),
        (CLEAN.replace("gaze_y", "X1").encode(), "x1 twice"),
        (CLEAN.encode("utf-16"), "CSV UTF-8"),
        (f'{HEADER}\n"{"x" * 200_000}'.encode(), "line 2: .*unclosed quote"),
    ],
    ids=range(8),
)
def test_an_unreadable_table_names_the_cause(tmp_path, content, cause):
    (write_table(tmp_path) / "annotations.csv").write_bytes(content)
    with pytest.raises(UserError, match=cause):
        load_suite(tmp_path)


@pytest.mark.parametrize(("name", "limit"), [("a.csv", 200), ("a.json", 2000)])
def test_an_oversized_file_is_refused_unread(tmp_path, name, limit):
    with (tmp_path / name).open("wb") as file:
        file.truncate(limit * 10**6 + 1)
    assert f"over the limit of {limit:,} MB" in refused(tmp_path / name)


def test_boxes_refer_to_the_image_as_displayed(tmp_path):
    write_table(tmp_path)
    write_image(tmp_path / "a.png", (48, 64), orientation=6)
    assert load_suite(tmp_path)[0].image.size == (64, 48)
    write_image(tmp_path / "a.png", (64, 48), orientation=6)
    assert "48 x 64 image (as displayed, after its EXIF rotation)" in refused(tmp_path)


def with_splits(folder, **splits):
    rows = [row for name, split in splits.items() for row in pair(f"{name}.png", f",{split}")]
    return write_table(folder, f"{HEADER},split", *rows, images=[f"{name}.png" for name in splits])


def test_splits(tmp_path):
    suite = load_suite(with_splits(tmp_path, a="Train", b="test", c="train", d="val"))
    assert (suite.ids, [sample.id for sample in suite.training()]) == (["b"], ["a", "c"])
    assert (len(suite.training(1)), len(suite.training(9))) == (1, 2)
    assert [reason[:2] for reason in suite.skipped] == ["d:"]
    assert load_suite(with_splits(tmp_path, a="train", d="val")).ids == ["d"]
    assert "The split is ''" in refused(with_splits(tmp_path, a="train", b=""))


def test_an_image_in_both_splits_is_an_error(tmp_path):
    with_splits(tmp_path, a="train", b="test")
    shutil.copy(tmp_path / "a.png", tmp_path / "b.png")
    assert "b.png is a copy of the training image" in refused(tmp_path)
    write_table(tmp_path, f"{HEADER},split", *pair("a.png", ",train"), *pair("a.png", ",test"))
    assert "differ in split" in refused(tmp_path)


def test_the_fingerprint_follows_the_content(tmp_path):
    def fingerprint(**splits):
        return load_suite(with_splits(tmp_path, **splits) if splits else tmp_path).fingerprint

    seen = [fingerprint(a="test", b="test"), fingerprint(a="test", b="train")]
    for name in ("a.png", "b.png"):
        write_image(tmp_path / name, (64, 49))
        seen.append(fingerprint())
    table = tmp_path / "annotations.csv"
    table.write_text(table.read_text().replace("12.25", "12.26"))
    seen.append(fingerprint())
    (tmp_path / "classes.txt").write_text("dog\ncat\n")
    seen.append(fingerprint())
    assert len(set(seen)) == 6


def test_an_image_that_changes_after_loading_is_not_scored(tmp_path):
    suite = load_suite(write_table(tmp_path))
    write_image(tmp_path / "a.png", (64, 49))
    with pytest.raises(UserError, match="has changed"):
        suite[0]


def test_ids_are_unique(tmp_path):
    names = ["x/a.png", "y/a.png", "y/b.png"]
    write_table(tmp_path, HEADER, *(row for name in names for row in pair(name)), images=names)
    assert load_suite(tmp_path).ids == ["x/a.png", "y/a.png", "b"]
    write_table(tmp_path, f"{HEADER},image_id", *pair(names[0], ",7"), *pair(names[1], ",7"))
    assert "2 images have the id '7'" in refused(tmp_path)


def test_classes_txt_sets_the_order(tmp_path):
    (write_table(tmp_path) / "classes.txt").write_text("fox\ndog\n\ncat\n")
    assert load_suite(tmp_path).classes == ("fox", "dog", "cat")
    (tmp_path / "classes.txt").write_text("dogs\ncat\n")
    assert "'dog' is not in classes.txt. Did you mean 'dogs'?" in refused(tmp_path)


def test_a_path_wins_over_options_and_survives_a_change_of_directory(tmp_path, monkeypatch):
    write_table(tmp_path / "run,seed=1")
    write_image(tmp_path / "larger" / "a.png", (80, 60))
    monkeypatch.chdir(tmp_path)
    plain, moved = load_suite("run,seed=1"), load_suite("run,seed=1,images=larger")
    assert "has no option 'image'. Did you mean 'images'?" in refused("run,seed=1,image=larger")
    assert "Did you mean 'ambivision'?" in refused("ambivison")
    assert "is not a suite" in refused("larger")
    monkeypatch.chdir(tmp_path / "larger")
    assert (plain[0].image.size, moved[0].image.size) == ((64, 48), (80, 60))


def test_images_are_not_kept_in_memory(tmp_path):
    names = [f"{index}.bmp" for index in range(30)]
    write_table(tmp_path, HEADER, *(row for name in names for row in pair(name)))
    for name in names:
        write_image(tmp_path / name, (300, 300))
    load_suite(tmp_path)[0]
    tracemalloc.start()
    suite = load_suite(tmp_path)
    assert sum(sample.image.width for sample in suite) == 9000
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6 * (tmp_path / names[0]).stat().st_size
    assert suite[0].image is not suite[0].image


def test_an_id_never_holds_an_absolute_path():
    from duckrabbit.benchmark.suites.files.suite import ids_for

    names = ["/home/jo/pets/a/1.png", "/home/jo/pets/b/1.png", "/home/jo/pets/2.png", "c/1.png"]
    assert list(ids_for(names).values()) == ["a/1.png", "b/1.png", "2", "c/1.png"]
