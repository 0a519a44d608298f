"""Whether a rerun bears a result out."""

from collections.abc import Iterator

import numpy as np

from duckrabbit import metrics
from duckrabbit.leaderboard import standing
from duckrabbit.leaderboard.scores import Scores
from duckrabbit.records.record import Record

MEAN = 0.01
"""For what ranks. Each metric declares its own tolerance."""
SHARE = 0.95
_FLAGS = {"top_two": 0.03, "sees_both": 0.03}
_Z_95, _Z_ALARM = 1.96, 2.58
_FALSE_ALARM = 0.005
_NOISE_MARGIN = 1.5


def as_ranked_in(claimed: Record, rerun: Scores) -> Scores:
    """Every metric keeps its value, so a rerun can bear out a result of an earlier version."""
    info = rerun.record.metrics.but(rankings=claimed.metrics.rankings)
    return Scores(rerun.record.but(metrics=info))


def disagreements(claimed: Scores, rerun: Scores, reseeded: Scores | None = None) -> Iterator[str]:
    """With `reseeded`, some images under another seed, only means are compared: by paired tests."""
    ours, facts = _ours(claimed), _facts(claimed, rerun)
    rerun = as_ranked_in(claimed.record, rerun)
    tolerances = dict.fromkeys(claimed.record.metrics.rankings, MEAN)
    tolerances |= {name: metric.tolerance for name, metric in ours.items()} | _FLAGS
    for name, tolerance in tolerances.items():
        now, then = rerun.mean(name), claimed.mean(name)
        allowed = tolerance * max(1, abs(now))
        if reseeded:
            allowed = max(allowed, _noise(claimed, rerun, reseeded, name, len(tolerances)))
        close = ours[name].image_tolerance if name in ours and not reseeded else None
        if abs(now - then) > allowed:
            yield f"{name} is {then:.3f} in the file, and {now:.3f} in the rerun."
        elif close and (near := _near(claimed, rerun, name, close)) < SHARE:
            yield f"{name} is within {close} of the rerun on only {near:.1%} of images."
    for what, (theirs_, ours_) in facts.items():
        if theirs_ != ours_:
            yield f"The file and the rerun differ in {what}: {theirs_} against {ours_}."


def summary(claimed: Scores, rerun: Scores) -> str:
    rerun = as_ranked_in(claimed.record, rerun)
    near = min(
        _near(claimed, rerun, name, metric.image_tolerance)
        for name, metric in _ours(claimed).items()
        if metric.image_tolerance
    )
    return (
        f"score is {claimed.mean('score'):.3f} in the file and {rerun.mean('score'):.3f} in the "
        f"rerun, and {near:.1%} of images agree closely at every blur."
    )


def depends_on_its_seed(rerun: Scores, reseeded: Scores) -> bool:
    theirs = reseeded.record.images
    ours = rerun.record.images.take([rerun.record.images.ids.index(i) for i in theirs.ids])
    names = rerun.record.metrics.rankings["score"].blurs
    first, second = (
        np.array([each.scores[name] for name in names], float) for each in (ours, theirs)
    )
    return not np.allclose(first, second, atol=1e-3, equal_nan=True)


def _ours(claimed: Scores) -> dict[str, metrics.Metric]:
    """By our declarations, and not the file's. A user's own metric is not rerun."""
    listed = claimed.record.metrics.listed
    return {name: metric for name, metric in metrics.METRICS.items() if name in listed}


def _noise(claimed: Scores, rerun: Scores, reseeded: Scores, name: str, tests: int) -> float:
    """The largest difference in the mean that a paired t test puts down to random numbers.

    For what ranks, the spread counts only as far as another seed shows it, or an author could
    hide a gain under noise.
    """
    from scipy import stats

    gaps = claimed.values(name) - rerun.values(name)
    if (count := np.count_nonzero(~np.isnan(gaps))) < 2:
        return 0
    spread = np.nanstd(gaps, ddof=1)
    rankings = claimed.record.metrics.rankings
    for ranking, info in rankings.items():
        if name == ranking or name in info.blurs:
            shared = [rerun.record.images.ids.index(image) for image in reseeded.record.images.ids]
            blurs = info.blurs if name == ranking else [name]
            honest = max(np.nanstd(rerun.columns[b][shared] - reseeded.columns[b]) for b in blurs)
            spread = min(spread, _NOISE_MARGIN * honest)
    return float(stats.t.isf(_FALSE_ALARM / 2 / tests, count - 1) * spread / np.sqrt(count))


def is_tuned(public: Scores, private: Scores) -> bool:
    """Is the public score higher than other images would explain? It errs 1 time in 200."""
    first, second = public.estimate("score"), private.estimate("score")
    error = np.hypot(first.high - first.low, second.high - second.low) / (2 * _Z_95)
    return bool(first.mean - second.mean > max(MEAN, _Z_ALARM * error))


def _near(claimed: Scores, rerun: Scores, name: str, tolerance: float) -> float:
    gaps = np.abs(claimed.columns[name] - rerun.columns[name])
    known = ~np.isnan(gaps)
    return float((gaps[known] <= tolerance).mean()) if known.any() else 1.0


def _facts(claimed: Scores, rerun: Scores) -> dict[str, tuple[object, object]]:
    """All else that decides where a row stands."""

    def facts(scores: Scores) -> dict[str, object]:
        record = scores.record
        return {
            "whether it fits": record.explainer.fits,
            "whether it has a model of its own": record.own_model,
            "whether its maps were handed in": record.explainer.handed_in,
            "whether it is told the other class": record.explainer.rivals,
            "whether it may be ranked": standing.objection(scores) is None,
            "its options": record.explainer.options,
            "the options in its label": record.explainer.label.removeprefix(record.explainer.name),
        }

    theirs, ours = facts(claimed), facts(rerun)
    return {what: (theirs[what], ours[what]) for what in ours}
