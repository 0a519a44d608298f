"""Draw the picture that explains `score` and `contrast`: python perf/score_picture.py OUT.png"""

import sys

import numpy as np
from matplotlib.figure import Figure

import duckrabbit
from duckrabbit import metrics

METHODS = {"edges": "One map for both", "gradcam-plus-plus": "Grad-CAM++", "gradcam": "Grad-CAM"}
COLOURS = "#00b4ff", "#7CFC00"


def main() -> None:
    suite = duckrabbit.load_suite("drawn,seed=16")
    model = duckrabbit.load_model(None, suite)
    sample = suite[1]
    first, second = (animal.label for animal in sample.animals)
    titles = "the two animals", f"why {first}?", f"why {second}?", f"{first} less {second}"
    figure = Figure((8.6, 6), dpi=110, layout="constrained")
    for row, (spec, name) in zip(figure.subplots(3, 4), METHODS.items(), strict=True):
        result = duckrabbit.evaluate(spec, suite, model, limit=2)
        maps = metrics.resize(result.maps[sample.id], sample.masks.shape[1:])
        row[0].imshow(sample.image)
        for axes, values in zip(row[1:3], maps, strict=True):
            axes.imshow(values, cmap="inferno")
        reach = np.abs(maps[0] - maps[1]).max() or 1
        row[3].imshow(maps[0] - maps[1], cmap="RdBu_r", vmin=-reach, vmax=reach)
        for axes, title in zip(row, titles, strict=True):
            axes.set(xticks=[], yticks=[], title=title if spec == "edges" else "")
            for mask, colour in zip(sample.masks, COLOURS, strict=True):
                axes.contour(mask, [0.5], colors=colour, linewidths=0.9)
        score, contrast = result.scores.loc[sample.id, ["discrimination", "difference"]]
        row[0].set_ylabel(name, fontsize=11)
        row[3].yaxis.set_label_position("right")
        text = f"score {score:.2f}\ncontrast {contrast:.2f}"
        row[3].set_ylabel(text, rotation=0, ha="left", va="center", fontsize=11)
    figure.savefig(sys.argv[1])


if __name__ == "__main__":
    main()
