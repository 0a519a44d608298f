import pytest

from duckrabbit.support.paths import portable, portable_values


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('File "/home/Jo Doe/x/a.py", line 3', 'File ".../a.py", line 3'),
        (r'File "C:\Users\jo\a.py", line 3', r'File ".../a.py", line 3'),
        ("No such file: '/data/jo/w.pt'", "No such file: '.../w.pt'"),
        ("mine (weights=/home/jo/w.pt, k=2)", "mine (weights=.../w.pt, k=2)"),
        ("copy /home/jo/a to /srv/b/c.", "copy .../a to .../c."),
        ("at file:///home/jo/a.txt", "at file://.../a.txt"),
        ("local-dir:/home/jo/m", "local-dir:.../m"),
        ("</script> x</b>", None),
        ("https://example.org/a/b and 1 / 2, and/or a/b/c.py or ~/w.pt", None),
    ],
)
def test_absolute_paths_are_cut_and_other_text_is_left(text, expected):
    assert portable(text) == (expected or text)


def test_paths_are_found_at_any_depth():
    values = {"a": ["/home/jo/my runs (2)/w.pt", 3], "b": {"c": "/scratch"}, "d": "/"}
    assert portable_values(values) == {"a": [".../w.pt", 3], "b": {"c": ".../scratch"}, "d": "/"}
