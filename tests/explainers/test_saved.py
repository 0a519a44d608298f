import numpy as np
import pytest
import toys

import duckrabbit
from duckrabbit.leaderboard import standing
from duckrabbit.leaderboard.reading import Filed


@pytest.fixture
def maps(squares):
    """What `own_colour` gives, keyed as the manual says."""
    return {
        f"{sample.id}/{animal.label}": np.asarray(sample.image.resize((32, 32), 2))[
            ..., toys.COLOURS.index(animal.label)
        ]
        for sample in duckrabbit.load_suite(squares)
        for animal in sample.animals
    }


def test_saved_maps_score_as_their_method_does_and_are_unchecked(squares, maps, tmp_path):
    np.savez(tmp_path / "mine.npz", **dict(reversed(maps.items())))
    saved = duckrabbit.evaluate(f"{tmp_path}/mine.npz,name=In JAX", squares, toys.Colours())
    live = duckrabbit.evaluate(toys.own_colour, squares, toys.Colours(), checks=False)
    columns = ["separation", "eye_separation", "deletion"]
    np.testing.assert_allclose(saved.scores[columns], live.scores[columns], atol=1e-5)
    assert saved.summary.loc["score", "mean"] > 0.9 and np.isnan(saved.scores["seconds"]).all()
    assert saved.record.explainer.label == "In JAX"
    assert standing.status(Filed(saved.record)) == "self-reported, unchecked"
    assert str(tmp_path) not in saved.record.model_dump_json()


def test_a_file_for_other_images_is_refused_at_once(squares, maps, tmp_path):
    np.savez(tmp_path / "stack.npz", np.array(list(maps.values())))
    with pytest.raises(duckrabbit.UserError, match=r"no maps for 12 .*IMAGE/LABEL.*'arr_0'"):
        duckrabbit.evaluate(f"{tmp_path}/stack.npz", squares, toys.Colours())
    (tmp_path / "text.npz").write_text("maps")
    with pytest.raises(duckrabbit.UserError, match=r"not a \.npz file"):
        duckrabbit.evaluate(f"{tmp_path}/text.npz", squares, toys.Colours())


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (np.full((4, 4), np.nan), "NaN"),
        (np.zeros(9), r"shape \(9,\)"),
        (np.zeros((8, 8, 3)), "channels last"),
        (np.array([[print]]), "Object arrays"),
    ],
)
def test_a_bad_map_is_named_and_leaves_the_result_incomplete(squares, maps, tmp_path, bad, message):
    key = list(maps)[5]
    np.savez(tmp_path / "mine.npz", **maps | {key: bad})
    with pytest.warns(UserWarning, match=f"{key}.*{message}"):
        result = duckrabbit.evaluate(f"{tmp_path}/mine.npz", squares, toys.Colours())
    assert len(result.scores) == 11 and not result.complete
