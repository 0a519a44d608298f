"""The model to beat: gradient boosting on a few statistics of each trial."""

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier

from duckrabbit.studies.cache import Arrays
from duckrabbit.studies.scanpaths.data import Floats, Scanpaths


def statistics(data: Scanpaths) -> Floats:
    """The count and total time; and the mean, spread and median of each channel and of saccades."""
    fixations = pd.DataFrame(data.values)
    saccades = fixations[[0, 1]].groupby(data.owners).diff().abs()
    fixations[["across", "along"]] = saccades.to_numpy()
    fixations["amplitude"] = np.hypot(saccades[0], saccades[1])
    moments = fixations.groupby(data.owners).agg(["mean", "std", "median"]).fillna(0)
    total = np.bincount(data.owners, np.nan_to_num(np.exp(data.values[:, 2])))
    return np.column_stack([data.lengths, total, moments])


def boost(training: Scanpaths, test: Scanpaths, seed: int) -> Arrays:
    model = HistGradientBoostingClassifier(
        learning_rate=0.05,
        max_depth=3,
        min_samples_leaf=min(20, max(1, len(training.labels) // 10)),
        early_stopping=False,
        random_state=seed,
    )
    return {"predicted": model.fit(statistics(training), training.labels).predict(statistics(test))}
