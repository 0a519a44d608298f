"""Each condition against the baseline and against its control, seed by seed."""

import pandas as pd

from duckrabbit.studies.cues.conditions import BASELINE, CONDITIONS, CONTROLS
from duckrabbit.studies.cues.study import KEYS
from duckrabbit.studies.intervals import over_seeds


def differences(results: pd.DataFrame) -> pd.DataFrame:
    """Intervals of `condition` less `minus`, for the pairs of which both were run."""
    pairs = [*((name, BASELINE) for name in CONDITIONS if name != BASELINE), *CONTROLS.items()]
    wanted = pd.DataFrame(pairs, columns=["condition", "minus"]).merge(results, on="condition")
    others = results.rename(columns={"condition": "minus", "value": "other"})
    paired = wanted.merge(others)
    paired["value"] -= paired["other"]
    return over_seeds(paired, [*KEYS[:3], "minus", *KEYS[3:]])
