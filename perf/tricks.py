"""What cheap tricks buy: each is applied to stored maps, which are then scored as a run would.

    duckrabbit run --suite drawn --suite photos -e gradcam -e integrated-gradients -e occlusion
    python perf/tricks.py runs

Prints a Markdown table for `score` and one for `contrast`, with a column for each method, and in
each cell a figure for each suite. No explainer is called. A trick may use the image and the
annotations, which is more than a plugin gets.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from scipy import ndimage, stats
from skimage.segmentation import slic

import duckrabbit
from duckrabbit import metrics
from duckrabbit.benchmark.inputs import Resized
from duckrabbit.leaderboard.reading import files_under
from duckrabbit.leaderboard.scores import Scores
from duckrabbit.metrics.definitions import SIDE

SIZE = SimpleNamespace(input_size=SIDE, interpolation="bilinear")
Trick = Callable[[np.ndarray, Resized], np.ndarray]


def sharpened(maps, image):
    return np.sign(maps) * (np.abs(maps) / (np.abs(maps).max() or 1)) ** 8


def cut_to(maps, kept):
    return maps * kept


def joint_box(maps, image):
    kept = np.zeros(maps.shape[1:], bool)
    kept[ndimage.find_objects(image.regions("animal").any(axis=0).astype(int))[0]] = True
    return cut_to(maps, kept)


def averaged_over(maps, parts):
    sizes = np.maximum(np.bincount(parts.ravel()), 1)
    return np.stack([(np.bincount(parts.ravel(), one.ravel()) / sizes)[parts] for one in maps])


def connected_shapes(maps, image):
    """Of what differs from the paper's colour. Within one shape, the map keeps its order."""
    paper = np.median(image.pixels[[0, -1]].reshape(-1, 3), axis=0)
    shapes = ndimage.label(np.abs(image.pixels - paper).max(axis=2) > 3)[0]
    return averaged_over(maps, shapes) + maps / 10


def standardised(maps, image):
    spread = maps.std(axis=(1, 2), keepdims=True)
    return (maps - maps.mean(axis=(1, 2), keepdims=True)) / np.where(spread > 0, spread, 1)


def times_edges(maps, image):
    edges = ndimage.generic_gradient_magnitude(image.pixels.mean(axis=2), ndimage.sobel)
    return maps * edges


TRICKS: dict[str, Trick] = {
    "Sharpened, to the 8th power": sharpened,
    "Blurred, sigma 12": lambda maps, image: metrics.blur(maps, 12),
    "Blurred, sigma 24": lambda maps, image: metrics.blur(maps, 24),
    "Cut to the animals' joint outline": lambda m, i: cut_to(m, i.regions("animal").any(axis=0)),
    "Cut to the animals' joint box": joint_box,
    "Minus the rival's map": lambda maps, image: maps - maps[::-1],
    "The same, cut to the joint box": lambda m, i: joint_box(m - m[::-1], i),
    "The same, with no negative values": lambda m, i: np.maximum(m - m[::-1], 0),
    "Values replaced by their ranks": lambda m, i: np.stack(
        [stats.rankdata(one).reshape(one.shape) for one in m]
    ),
    "Each map standardised": standardised,
    "Times the image's edges": times_edges,
    "Averaged over 30 superpixels": lambda m, i: averaged_over(m, slic(i.pixels, 30)),
    "Averaged over connected shapes": connected_shapes,
}
PLAIN, OUTLINE = "As delivered", "Each animal's exact outline"


def rankings(result: duckrabbit.Result, tricks: dict[str, Trick]) -> dict[str, dict[str, float]]:
    """For each trick, the `score` and `contrast` that the board would give."""
    record = result.record
    suite = duckrabbit.load_suite(record.suite.spec)
    names = [name for ranking in metrics.RANKINGS.values() for name in ranking.blurs]
    columns = {trick: {name: [] for name in names} for trick in tricks}
    for image_id, ranked in zip(record.images.ids, Scores(record).subsets["ranked"], strict=True):
        image = Resized.of(suite[suite.ids.index(image_id)], SIZE) if ranked else None
        maps = metrics.resize(result.maps[image_id], (SIDE, SIDE))
        for title, trick in tricks.items():
            pair = image and image.pair(trick(maps, image))
            for name in names:
                value = metrics.METRICS[name].function(pair).mean() if pair else None
                columns[title][name].append(value)
    tricked = {
        title: Scores(record.but(images=record.images.but(scores=record.images.scores | scores)))
        for title, scores in columns.items()
    }
    return {title: {r: each.mean(r) for r in metrics.RANKINGS} for title, each in tricked.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    tricks = {OUTLINE: lambda m, i: i.regions("animal") * 1.0, PLAIN: lambda m, i: m} | TRICKS
    found = defaultdict(dict)
    for path in (p for folder in parser.parse_args().folders for p in files_under(folder)):
        record = (result := duckrabbit.Result.load(path)).record
        if record.complete and not record.explainer.control:
            count = Scores(record).subsets["ranked"].sum()
            method = f"{record.explainer.label}, {count} images"
            found[method][record.suite.name] = rankings(result, tricks)
    suites = sorted({suite for each in found.values() for suite in each})
    for ranking in metrics.RANKINGS:
        print(f"\n| `{ranking}`, on {' / '.join(suites)} | {' | '.join(found)} |")
        print("|---" + "|--:" * len(found) + "|")
        for title in tricks:
            cells = [
                " / ".join(cell(each.get(suite), title, ranking) for suite in suites)
                for each in found.values()
            ]
            print(f"| {title} | {' | '.join(cells)} |")


def cell(scores: dict[str, dict[str, float]] | None, title: str, ranking: str) -> str:
    if scores is None:
        return "-"
    if title in (PLAIN, OUTLINE):
        return f"{scores[title][ranking]:.2f}"
    return f"{scores[title][ranking] - scores[PLAIN][ranking]:+z.2f}"


if __name__ == "__main__":
    main()
