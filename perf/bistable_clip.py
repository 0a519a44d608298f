"""Does a model that never saw the bistable figures find both animals in them?

    python perf/bistable_clip.py [--suite bistable,seed=1,size=48]

Prints a row for each figure, from zero-shot CLIP over all of the suite's classes.
"""

import argparse

import pandas as pd
import torch

import duckrabbit
from duckrabbit.benchmark.inputs import batch_of, pixels_of


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suite", default="bistable")
    suite = duckrabbit.load_suite(parser.parse_args().suite)
    model = duckrabbit.load_model("clip", suite)
    rows = []
    for index in range(0, len(suite), 2):
        twins = sorted(suite[index : index + 2], key=lambda twin: twin.animals[0].label)
        names = [twin.animals[0].label for twin in twins]
        with torch.no_grad():
            logits = model(batch_of([pixels_of(twin.image, model) for twin in twins]))
        own = logits[:, [suite.classes.index(name) for name in names]].numpy()
        in_top_three = own >= logits.topk(3).values[:, 2:].numpy()
        lead = own[:, 0] - own[:, 1]
        rows.append(
            {
                "figure": "/".join(names),
                "first in top three": in_top_three[:, 0].mean(),
                "second in top three": in_top_three[:, 1].mean(),
                "both in top three": in_top_three.all(axis=1).mean(),
                "leans with the gaze": lead[0] > lead[1],
                "flips with the gaze": lead[0] > 0 > lead[1],
            }
        )
    table = pd.DataFrame(rows).groupby("figure").mean()
    table.loc["all"] = pd.DataFrame(rows).mean(numeric_only=True)
    print(table.to_string(float_format="{:.0%}".format))


if __name__ == "__main__":
    main()
