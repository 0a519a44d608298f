"""How often the leaderboard's intervals and ranges of places are wrong, by simulation.

    python perf/error_rates.py [TRIALS]

A published result's images stand for a population whose mean is known. Each trial draws a suite
from it. docs/statistics.md shows the output.
"""

import sys
from collections.abc import Callable
from itertools import product
from pathlib import Path

import numpy as np

from duckrabbit.leaderboard import board, overall, reading, statistics
from duckrabbit.leaderboard.pooling import Pooled
from duckrabbit.leaderboard.scores import Scores
from duckrabbit.leaderboard.statistics import Floats
from duckrabbit.records.suite_names import TEST_SIZE

SIZES = (12, 36, 90, 180, 900)
SHARES = (0.2, 1)
"""Of each suite's images, for the overall boards."""
LEVELS = 3
RNG = np.random.default_rng(0)


def ranked(scores: Scores, name: str) -> Floats:
    """(levels, images)"""
    return np.array([scores.columns[name][scores.subsets[x]] for x in scores.ranked_levels])


def drawn(populations: Floats, size: int) -> Floats:
    """The same `size` images of each of (..., levels, images), level after level."""
    taken = RNG.integers(populations.shape[-1], size=(LEVELS, size // LEVELS))
    return populations[..., np.arange(LEVELS)[:, None], taken].reshape(-1, size)


def groups(size: int) -> statistics.Groups:
    return np.arange(size) // (size // LEVELS)


def coverage(populations: Floats, size: int, trials: int, twins: bool, unit: int) -> Floats:
    """For each population. Twins are at their worst: two copies of one image."""
    truth, copies = np.nanmean(populations, axis=2).mean(axis=1), 1 + twins
    held = np.zeros(len(populations))
    for _ in range(trials):
        sample = drawn(populations, size // copies).repeat(copies, axis=1)
        held += covers(sample, groups(size), unit, truth)
    return held / trials


def covers(sample: Floats, strata: statistics.Groups, unit: int, truth: Floats) -> Floats:
    """1 for each row whose interval holds its true mean."""
    _, low, high, _ = np.array(statistics.estimates(sample, strata, unit)).T
    return np.asarray((low <= truth) & (truth <= high), float)


def blurred_coverage(methods: list[Scores], size: int, trials: int) -> Floats:
    """With the blur chosen anew in every trial. The truth is the mean at the best blur."""
    held = np.zeros(len(methods))
    for number, scores in enumerate(methods):
        record = scores.record
        truth = max(map(scores.mean, record.metrics.rankings["score"].blurs))
        positions = np.array([np.flatnonzero(scores.subsets[x]) for x in scores.ranked_levels])
        for _ in range(trials):
            images = record.images.take(drawn(positions, size)[0].tolist())
            again = Scores(record.but(images=images, run=record.run.but(planned=size)))
            _, low, high, _ = again.estimate("score")
            held[number] += low <= truth <= high
    return held.mean(keepdims=True) / trials


def wrong_ranges(populations: Floats, size: int, trials: int, unit: int = 1) -> float:
    """The share of boards on which any range leaves out a place that its method truly has."""
    truth, wrong = np.nanmean(populations, axis=2).mean(axis=1), 0
    for _ in range(trials):
        sample = drawn(populations, size // unit).repeat(unit, axis=1)
        wrong += misplaces(sample, groups(size), unit, truth)
    return wrong / trials


def misplaces(sample: Floats, strata: statistics.Groups, unit: int, truth: Floats) -> bool:
    truth = np.round(truth, 9)
    best, worst = 1 + (truth[:, None] < truth).sum(axis=1), (truth[:, None] <= truth).sum(axis=1)
    _, first, last = np.array(statistics.places(sample, strata, unit)).T
    return bool(((first > best) | (last < worst)).any())


def across_tasks(
    methods: list[Pooled], share: float, trials: int, rng: np.random.Generator
) -> list[str]:
    """Coverage, and wrong ranges as the methods are and at one mean.

    An image is drawn with its scores under all of its suite's models, and a twin with its twin.
    """
    values, strata = np.array([each.values("score") for each in methods]), methods[0].groups
    truth = statistics.means(values, strata)
    members = [np.flatnonzero(strata == stratum) for stratum in np.unique(strata)]
    held, wrong, false = np.zeros(len(methods)), 0, 0
    for _ in range(trials):
        taken = np.concatenate([rng.choice(each, round(len(each) * share)) for each in members])
        sample, within = values[:, taken], strata[taken]
        held += covers(sample, within, 1, truth)
        wrong += misplaces(sample, within, 1, truth)
        false += misplaces(sample - truth[:, None], within, 1, 0 * truth)
    return [percents(held / trials), *(f"{100 * count / trials:.1f}" for count in (wrong, false))]


def percents(held: Floats) -> str:
    """The average, and the worst of several."""
    return f"{100 * held.mean():.1f}" + f" ({100 * held.min():.0f})" * (len(held) > 1)


def level(populations: Floats) -> Floats:
    """Shifted to one mean, each with its own spread and skew. Any win is then false."""
    return np.asarray(populations - np.nanmean(populations, axis=2, keepdims=True))


def near_the_top(count: int) -> Floats:
    """Scores from -1 to 1 with a mean of 0.6 to 0.9, most of them close to 1."""
    shapes = np.linspace(0.2, 1, count)[:, None, None]
    return 2 * RNG.beta(4, shapes, (count, LEVELS, 4000)) - 1


def print_tasks(published: list[board.Board], trials: int) -> None:
    """The results of metrics version 1 are never added to, so these tables can be made again."""
    boards = [
        [entry.scores for entry in each.methods]
        for each in published
        if each.methods and each.first.record.metrics.version == 1
    ]
    methods = [scores for each in boards for scores in each]

    def real(name: str, among: list[Scores] = methods) -> Floats:
        return np.array([ranked(scores, name) for scores in among])

    def covered(populations: Floats, twins: bool = False, unit: int = 1) -> Callable[[int], Floats]:
        return lambda size: coverage(populations, size, trials, twins, unit)

    def wrong(populations: Floats, times: float = 1, unit: int = 1) -> Callable[[int], float]:
        return lambda size: wrong_ranges(populations, size, round(trials * times), unit)

    intervals = {
        "`score`": covered(real("score")),
        "`score`, with the blur chosen in each trial": lambda size: blurred_coverage(
            methods, size, trials // 20
        ),
        "`eye_separation`": covered(real("eye_separation")),
        "`deletion`": covered(real("deletion")),
        "Scores crowded near 1": covered(near_the_top(12)),
        "Identical twins, as one unit": covered(real("score"), True, 2),
        "Identical twins, wrongly as two": covered(real("score"), True),
    }
    header = f"| {' | '.join(map(str, SIZES))} |\n|---|{'--:|' * len(SIZES)}"
    print(f"| Coverage in %, by ranked images {header}")
    for title, run in intervals.items():
        print(f"| {title} | {' | '.join(percents(run(n)) for n in SIZES)} |", flush=True)

    first = real("score", boards[0])
    ranges = {
        f"{len(first)} published methods": wrong(first),
        "The same, shifted to one mean": wrong(level(first)),
        "The same, as identical twins": wrong(level(first), unit=2),
        "2 equal methods, crowded near 1": wrong(level(near_the_top(2)), 5),
        "12 equal methods, crowded near 1": wrong(level(near_the_top(12))),
        "200 equal methods, crowded near 1": wrong(level(near_the_top(200)), 0.1),
    }
    print(f"\n| Boards with any wrong range in %, by ranked images {header}")
    for title, share in ranges.items():
        print(f"| {title} | {' | '.join(f'{100 * share(n):.1f}' for n in SIZES)} |", flush=True)


def print_overall(published: list[board.Board], trials: int) -> None:
    print("\n| Board | Methods | Images a suite | Coverage in % | Wrong in % | At one mean |")
    print(f"|---|{'--:|' * 5}")
    rng = np.random.default_rng(0)
    for each, share in product(overall.overalls(published), SHARES):
        cells = across_tasks([row.scores for row in each.methods], share, trials, rng)
        size = round(TEST_SIZE * share)
        print(f"| {each.title} | {len(each.methods)} | {size} | {' | '.join(cells)} |", flush=True)


def main(trials: int) -> None:
    results, _ = reading.read_folders([Path(__file__).parents[1] / "results"])
    published = board.boards(results)
    print_tasks(published, trials)
    print_overall(published, trials)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
