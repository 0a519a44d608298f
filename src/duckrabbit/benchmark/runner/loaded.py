"""A task's suite and model, loaded once for all the explainers that a worker runs."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from duckrabbit.benchmark.devices import choose_device
from duckrabbit.benchmark.inputs import Resized, batch_of
from duckrabbit.benchmark.models import load_model
from duckrabbit.benchmark.models.classifier import Classifier
from duckrabbit.benchmark.runner import keys
from duckrabbit.benchmark.runner.caching import cached
from duckrabbit.benchmark.suites import load_suite
from duckrabbit.benchmark.suites.suite import Samples
from duckrabbit.benchmark.tasks import Task
from duckrabbit.explainers.chunks import in_chunks
from duckrabbit.support import fingerprints, storage
from duckrabbit.support.errors import PluginError

_KEPT_IMAGES = 256


class LoadedTask:
    def __init__(
        self, task: Task, device: Any, fresh: bool = False, model: Classifier | None = None
    ) -> None:
        """`fresh` says that this process has run no user's code, so files are what will run.

        `model` replaces the task's, and is taken as it is, whatever its classes.
        """
        self.task, self.device = task, choose_device(device)
        self.suite = suite = load_suite(task.suite)
        self.model = model = load_model(task.model, suite, self.device) if model is None else model
        self.fingerprint = model.fingerprint()
        model.to(self.device)
        # A module from the caller's process may have hooks or patched code that no digest shows.
        self.reusable = not isinstance(task.model, nn.Module) and (fresh or not model.source)
        self.cores = torch.get_num_threads()
        self.pool = ThreadPoolExecutor(self.cores, "duckrabbit")
        self._images_key = keys.of_images(suite) if suite.code or self.reusable else ""
        samples = cached(suite, self._folder(suite.fingerprint))
        self._loading = lru_cache(_KEPT_IMAGES)(
            lambda index: self.pool.submit(lambda: Resized.of(samples[index], model))
        )
        self._logits: dict[int, NDArray[np.float32]] = {}

    @cached_property
    def key(self) -> str:
        return keys.of_model(self.fingerprint, map(type, self.model.modules()), self._images_key)

    def load(self, indices: Sequence[int]) -> list[Future[Resized]]:
        """Start to load these images, in the pool."""
        return [self._loading(index) for index in indices]

    def images(self, indices: Sequence[int]) -> list[Resized]:
        return [future.result() for future in self.load(indices)]

    def for_fitting(self, samples: Samples) -> Samples:
        """Training samples, from the cache where they are generated."""
        split = self.suite.training_fingerprint
        return cached(samples, self._folder(split) if split else None)

    def targets(self, image: Resized) -> list[int]:
        return [self.model.classes.index(label) for label in image.labels]

    def logits(self, indices: Sequence[int], model: nn.Module) -> list[NDArray[np.float32]]:
        """Of whole images. Those of the task's own model are kept for every later run."""
        ours = model is self.model
        known, folder = self._logits if ours else {}, self._logits_folder if ours else None
        for index in set(indices) - known.keys() if folder else ():
            if folder and (content := storage.read_sealed(folder / str(index))):
                known[index] = np.frombuffer(content, np.float32)
        if new := [index for index in indices if index not in known]:
            batch = batch_of([image.pixels for image in self.images(new)])
            for index, logits in zip(new, self.predict(model, batch), strict=True):
                known[index] = logits
                if folder:
                    storage.keep(folder / str(index), logits.tobytes())
        return [known[index] for index in indices]

    @torch.no_grad()
    def predict(self, model: nn.Module, pixels: Any) -> NDArray[np.float32]:
        batch = torch.as_tensor(pixels, dtype=torch.float32, device=self.device).contiguous()
        logits = in_chunks(
            lambda size: torch.cat([model(x) for x in batch.split(size)]), self.device, model
        )
        whole = logits.ndim == 2 and logits.shape[1] >= len(self.suite.classes)
        if not (whole and logits.isfinite().all()):
            raise PluginError("The model must give one finite logit for each class.")
        return logits.float().cpu().numpy()

    def close(self) -> None:
        self.pool.shutdown(wait=False, cancel_futures=True)

    @cached_property
    def _logits_folder(self) -> Path | None:
        if not self.reusable:
            return None
        return (
            storage.cache_folder()
            / "logits"
            / keys.of_logits(self.key, self.suite, self.device.type)
        )

    def _folder(self, split: str) -> Path | None:
        if self.suite.code is None:
            return None
        return storage.cache_folder() / "images" / fingerprints.of(self._images_key, split)
