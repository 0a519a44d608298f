"""A suite and a model small enough that the right answer is known."""

import inspect
import subprocess
import sys

import numpy as np
import torch
from PIL import Image
from torch import nn
from typer.testing import CliRunner

from duckrabbit.benchmark.tasks import Task
from duckrabbit.cli import app

COLOURS = ["red", "green", "blue"]


class Colours(nn.Module):
    """A class's logit is how much of its colour the image holds."""

    classes = ("red", "green", "blue")
    input_size = 32

    def __init__(self):
        super().__init__()
        self.features = nn.Sequential(nn.Conv2d(3, 3, 1, bias=False), nn.ReLU())
        self.features[0].weight.data = (1.5 * torch.eye(3) - 0.5).view(3, 3, 1, 1)

    def forward(self, images):
        return 20 * self.features(images).mean(dim=(2, 3))


def own_colour(model, images, targets):
    return images[torch.arange(len(images)), targets]


def write_squares(folder, count, training=0):
    """Images of 64x32 pixels, each with two squares on dark noise."""
    rng = np.random.default_rng(0)
    lines = ["image,label,x1,y1,x2,y2,eye_x,eye_y,gaze_x,gaze_y,split"]
    for index in range(count + training):
        pixels = rng.integers(0, 30, (32, 64, 3), dtype=np.uint8)
        split = "test" if index < count else "train"
        for left, colour in zip((4, 36), rng.permutation(3), strict=False):
            top = int(rng.integers(2, 14))
            pixels[top : top + 16, left : left + 24, colour] = 255
            box = f"{left},{top},{left + 24},{top + 16}"
            lines.append(
                f"{index:02}.png,{COLOURS[colour]},{box},{left + 12},{top + 8},0,0,{split}"
            )
        Image.fromarray(pixels).save(folder / f"{index:02}.png")
    (folder / "annotations.csv").write_text("\n".join(lines))
    (folder / "classes.txt").write_text("\n".join(COLOURS))
    source = inspect.getsource(Colours)
    (folder / "model.py").write_text(f"import torch\nfrom torch import nn\n\n{source}")
    return folder


def setting(squares):
    return ["--suite", str(squares), "--model", f"{squares}/model.py:Colours"]


def task(squares):
    return Task(str(squares), f"{squares}/model.py:Colours")


def command(squares, *arguments):
    start = [sys.executable, "-m", "duckrabbit", "run", "--skip-checks"]
    return [*start, *setting(squares), *map(str, arguments)]


def cli(*arguments):
    """In this process. A UserError is raised, and not printed."""
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def run_command(squares, folder, *arguments):
    return subprocess.run(
        command(squares, *arguments), cwd=folder, capture_output=True, text=True, timeout=240
    )
