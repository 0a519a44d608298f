"""The unit of work: one model, trained, tested and explained."""

import numpy as np
import torch

from duckrabbit.explainers.seeding import seeded
from duckrabbit.studies.cache import Arrays
from duckrabbit.studies.cues.cases import Task
from duckrabbit.studies.cues.explaining import Shown, chosen
from duckrabbit.studies.cues.network import Learner
from duckrabbit.studies.cues.settings import Recipe
from duckrabbit.studies.cues.training import train

PICTURED = 2


def trial(
    task: Task, model: str, rate: float, recipe: Recipe, seed: int, device: torch.device
) -> Arrays:
    """`accuracy` as `train` gives it, `scores` (tests, explainers, `SCORES`), and `maps`.

    The weights are not kept: those of the full grid would fill about 80 GB.
    """
    with seeded(seed, device):
        learner = Learner(model, len(task.classes), recipe.frozen, task.joined).to(device)
        accuracy = train(learner, task, rate, recipe, seed)
    if task.joined:  # It takes annotations, and the benchmark gives an explainer none.
        return {"accuracy": accuracy}
    suites = [
        Shown(chosen(cases, recipe.limit, seed), task.classes) for cases in task.tests.values()
    ]
    trained = suites[0].model(learner.network)
    scores = [
        [suite.scores(spec, trained, seed, device) for spec in recipe.explainers]
        for suite in suites
    ]
    maps = suites[0].gradcam(trained, PICTURED).astype(np.float16)
    return {"accuracy": accuracy, "scores": np.array(scores), "maps": maps}
