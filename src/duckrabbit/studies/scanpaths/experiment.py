"""Cross-validation by participant, and the measures that come of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from duckrabbit.studies.cache import Arrays
from duckrabbit.studies.run import Run
from duckrabbit.studies.scanpaths.attribution import Case, ablate, integrate, parts
from duckrabbit.studies.scanpaths.baseline import boost
from duckrabbit.studies.scanpaths.data import FOLDS, Indices, Scanpaths, Split, splits
from duckrabbit.studies.scanpaths.network import Network, Training, fit, probabilities
from duckrabbit.studies.scanpaths.planted import SIGNALS, Planted, plant, shifted
from duckrabbit.studies.scanpaths.states import project
from duckrabbit.support.progress import bar, track

LSTM, BOOSTING = "LSTM", "gradient boosting"
ACCURACY, ABLATION, GRADIENTS = (
    "accuracy, by ablation",
    "prediction, by ablation",
    "prediction, by IG",
)
HIDDEN, RETRAINED = "accuracy, removed at test", "accuracy, retrained without"
LOCATED = "AUC of the planted fixations"
NOTHING, SHIFTED = "nothing", "position, in these paths"
_TENTHS = 10
_COLUMNS = ["measure", "item", "value"]


@dataclass(frozen=True)
class Setting:
    training: Training
    ablation_draws: int
    gradient_draws: int
    example_draws: int


QUICK = Setting(Training(hidden=32, updates=400), 8, 4, 32)
FULL = Setting(Training(hidden=64, updates=2000), 32, 16, 128)


class Findings(NamedTuple):
    results: pd.DataFrame
    """seed, measure, item, value."""
    trials: pd.DataFrame
    fixations: pd.DataFrame


class Portrait(NamedTuple):
    """One network's test trials, for the figures."""

    data: Scanpaths
    states: Arrays
    examples: Indices
    """A trial of each label."""
    attributions: list[np.ndarray]
    """Each example's (parts but length, fixations)."""


def cross_validate(run: Run, data: Scanpaths, setting: Setting) -> Findings:
    """In each seed, every trial is tested and explained once, by a network new to its owner."""
    folds = min(FOLDS, len(set(data.participants)))
    with bar("Folds", len(run.seeds) * folds) as advance:
        seeds = [_one_seed(run, data, setting, seed, advance) for seed in run.seeds]
    return Findings(*(pd.concat(tables, ignore_index=True) for tables in zip(*seeds, strict=True)))


def check_planted(run: Run, given: Scanpaths, setting: Setting) -> pd.DataFrame:
    """The same analysis where the answer is known: one signal at a time, none, and a shift."""
    rows = []
    tasks = [(signal, seed) for signal in (*SIGNALS, NOTHING, SHIFTED) for seed in run.seeds]
    for signal, seed in track(tasks, "Planted signals"):
        if signal == SHIFTED:
            data, marks = Planted(shifted(given, seed), {})
        else:
            data, marks = plant([] if signal == NOTHING else [signal], seed + 1)
        split = splits(data, seed)[0]
        trials, fixations = _explained(run, _case(run, data, split, setting, seed), setting)
        found = _shares(trials, fixations, parts(data))
        if signal in marks:
            carried = marks[signal][split.test[data.owners]]
            found.append((LOCATED, signal, roc_auc_score(carried, fixations[signal])))
        rows += [(signal, seed, *row) for row in found]
    return pd.DataFrame(rows, columns=["planted", "seed", *_COLUMNS])


def portray(run: Run, data: Scanpaths, setting: Setting) -> Portrait:
    """Of the first fold. Examples are rightly classified, and of middle length."""
    case = _case(run, data, splits(data, 0)[0], setting, 0)
    test, right = case.data, _predict(case) == case.data.labels
    examples = []
    for label in np.unique(test.labels):
        own = test.labels == label
        choice = np.flatnonzero(own & right if (own & right).any() else own)
        examples.append(choice[np.argsort(test.lengths[choice], kind="stable")[len(choice) // 2]])
    alone = [replace(case, data=test.take(np.arange(len(right)) == trial)) for trial in examples]
    found = [run.cache.unit(integrate, each, setting.example_draws)["fixations"] for each in alone]
    return Portrait(test, run.cache.unit(project, case), np.array(examples), found)


def profile(fixations: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """Each part's attribution in each tenth of a trial. The tenths add up to the part."""
    trials = fixations.groupby(["seed", "participant", "trial"])["fixation"]
    tenth = (_TENTHS * (fixations["fixation"] - 0.5) // trials.transform("size")).astype(int) + 1
    sums = fixations.assign(tenth=tenth).groupby(["seed", "tenth"])[list(names)].sum()
    means = sums / (trials.ngroups / fixations["seed"].nunique())
    return means.reset_index().melt(["seed", "tenth"], var_name="item")


def _one_seed(
    run: Run, data: Scanpaths, setting: Setting, seed: int, advance: Callable[[int], None]
) -> Findings:
    names, folds = parts(data), []
    for fold, split in enumerate(splits(data, seed)):
        case = _case(run, data, split, setting, seed)
        trials, fixations = _explained(run, case, setting)
        boosted = run.cache.unit(boost, data.take(~split.test), case.data, seed)["predicted"]
        trials[BOOSTING] = boosted == case.data.labels
        for part in names[:-1]:
            again = _case(run, data.without(part, seed), split, setting, seed)
            trials[f"{RETRAINED}: {part}"] = _predict(again) == case.data.labels
        folds.append((trials.assign(fold=fold), fixations))
        advance(1)
    trials, fixations = (pd.concat(each, ignore_index=True) for each in zip(*folds, strict=True))
    rows = [("accuracy", model, trials[model].mean()) for model in (LSTM, BOOSTING)]
    rows += _shares(trials, fixations, names)
    for measure in (HIDDEN, RETRAINED):
        rows += [(measure, part, trials[f"{measure}: {part}"].mean()) for part in names[:-1]]
    tables = pd.DataFrame(rows, columns=_COLUMNS), trials, fixations
    for table in tables:
        table.insert(0, "seed", seed)
    return Findings(*tables)


def _case(run: Run, data: Scanpaths, split: Split, setting: Setting, seed: int) -> Case:
    training, validation, test = map(data.take, split)
    weights = run.cache.unit(fit, training, validation, setting.training, seed, run.device)
    return Case(weights, test, training, seed, run.device)


def _predict(case: Case) -> Indices:
    return np.asarray(probabilities(Network.of(case.weights, case.device), case.data).argmax(1))


def _explained(run: Run, case: Case, setting: Setting) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row a trial, and a row a fixation."""
    data, names, predicted = case.data, parts(case.data), _predict(case)
    ablated = run.cache.unit(ablate, case, setting.ablation_draws)
    integrated = run.cache.unit(integrate, case, setting.gradient_draws)
    classes = np.array(data.classes)
    trials = pd.DataFrame({"participant": data.participants, "trial": data.trials})
    trials["label"], trials["predicted"] = classes[data.labels], classes[predicted]
    fixations = trials.iloc[data.owners].reset_index(drop=True)
    fixations["fixation"], fixations["time"] = data.steps + 1, data.times
    fixations[["x", "y"]] = data.values[:, :2]
    fixations[names[:-1]] = integrated["fixations"].T
    trials[LSTM], trials["IG error"] = predicted == data.labels, integrated["error"]
    for view, measure in enumerate((ACCURACY, ABLATION)):
        trials[[f"{measure}: {part}" for part in names]] = ablated["parts"][:, view].T
    trials[[f"{HIDDEN}: {part}" for part in names[:-1]]] = ablated["without"][:, 0].T
    return trials, fixations


def _shares(
    trials: pd.DataFrame, fixations: pd.DataFrame, names: Sequence[str]
) -> list[tuple[str, str, float]]:
    rows = [
        (measure, part, trials[f"{measure}: {part}"].mean())
        for measure in (ACCURACY, ABLATION)
        for part in names
    ]
    return rows + [(GRADIENTS, part, fixations[part].sum() / len(trials)) for part in names[:-1]]
