"""Whether a rerun bears a result out."""

from collections.abc import Iterator

import numpy as np

from duckrabbit import metrics
from duckrabbit.leaderboard import standing
from duckrabbit.leaderboard.scores import Scores

MEAN = 0.01
IMAGE = 0.02
SHARE = 0.95
# These turn on a few pixels, so another device's rounding moves single images by up to 1.
OTHER_MEANS = 0.03
_STRICT = ("score", *metrics.BLURS)
_Z_95, _Z_ALARM = 1.96, 2.58


def disagreements(claimed: Scores, rerun: Scores) -> Iterator[str]:
    for name in ("score", *metrics.METRICS, "top_two", "sees_both"):
        ours, theirs = rerun.mean(name), claimed.mean(name)
        allowed = MEAN if name in _STRICT else OTHER_MEANS * max(1, abs(ours))
        near = _near(claimed, rerun, name)
        if abs(ours - theirs) > allowed:
            yield f"{name} is {theirs:.3f} in the file, and {ours:.3f} in the rerun."
        elif name in metrics.BLURS and near < SHARE:
            yield f"{name} is within {IMAGE} of the rerun on only {near:.1%} of images."
    for what, (theirs_, ours_) in _facts(claimed, rerun).items():
        if theirs_ != ours_:
            yield f"The file and the rerun differ in {what}: {theirs_} against {ours_}."


def summary(claimed: Scores, rerun: Scores) -> str:
    near = min(_near(claimed, rerun, name) for name in metrics.BLURS)
    return (
        f"score is {claimed.mean('score'):.3f} in the file and {rerun.mean('score'):.3f} in the "
        f"rerun, and {near:.1%} of images are within {IMAGE} at every blur."
    )


def is_tuned(public: Scores, private: Scores) -> bool:
    """Is the public score higher than other images would explain? It errs 1 time in 200."""
    first, second = public.estimate("score"), private.estimate("score")
    error = np.hypot(first.high - first.low, second.high - second.low) / (2 * _Z_95)
    return bool(first.mean - second.mean > max(MEAN, _Z_ALARM * error))


def _near(claimed: Scores, rerun: Scores, name: str) -> float:
    gaps = np.abs(claimed.columns[name] - rerun.columns[name])
    known = ~np.isnan(gaps)
    return float((gaps[known] <= IMAGE).mean()) if known.any() else 1.0


def _facts(claimed: Scores, rerun: Scores) -> dict[str, tuple[object, object]]:
    """All else that decides where a row stands."""

    def facts(scores: Scores) -> dict[str, object]:
        record = scores.record
        return {
            "whether it fits": record.explainer.fits,
            "whether it has a model of its own": record.own_model,
            "whether its maps were handed in": record.explainer.handed_in,
            "whether it may be ranked": standing.objection(scores) is None,
            "its options": record.explainer.options,
            "the options in its label": record.explainer.label.removeprefix(record.explainer.name),
        }

    theirs, ours = facts(claimed), facts(rerun)
    return {what: (theirs[what], ours[what]) for what in ours}
