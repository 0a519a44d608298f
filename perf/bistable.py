"""Does a model find both animals in the bistable figures, and does the eye sway it?

    python perf/bistable.py [--model resnet18-bistable] [--suite bistable,seed=1,size=48]

Prints a row for each figure. The default model is zero-shot CLIP, which never saw them.
"""

import argparse

import pandas as pd
import torch

import duckrabbit
from duckrabbit.benchmark.inputs import batch_of, pixels_of


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="clip")
    parser.add_argument("--suite", default="bistable")
    arguments = parser.parse_args()
    suite = duckrabbit.load_suite(arguments.suite)
    model = duckrabbit.load_model(arguments.model, suite)
    rows = []
    for drawing in map(suite.drawing, range(len(suite) // 2)):
        images = drawing.looking(0), drawing.looking(1), drawing.eyeless
        with torch.no_grad():
            logits = model(batch_of([pixels_of(image, model) for image in images]))
        own = [suite.classes.index(name) for name in drawing.readings]
        in_top_three = (logits[:2, own] >= logits[:2].topk(3).values[:, 2:]).numpy()
        first, second = logits[:, own].T.numpy()
        lead = first - second
        rows.append(
            {
                "figure": "/".join(drawing.readings),
                "first in top 3": in_top_three[:, 0].mean(),
                "second in top 3": in_top_three[:, 1].mean(),
                "both in top 3": in_top_three.all(axis=1).mean(),
                "leans with gaze": lead[0] > lead[1],
                "flips with gaze": lead[0] > 0 > lead[1],
                "both twins right": logits[:2].argmax(dim=1).tolist() == own,
                "eyeless between": first[0] > first[2] > first[1]
                and second[1] > second[2] > second[0],
                "eye's logits": (first[0] - first[2] + second[1] - second[2]) / 2,
            }
        )
    pairs = pd.DataFrame(rows).set_index("figure").astype(float)
    table = pairs.groupby("figure", sort=False).mean()
    table.loc["all"] = pairs.mean()
    print(table.to_string(float_format="{:.3f}".format))


if __name__ == "__main__":
    main()
