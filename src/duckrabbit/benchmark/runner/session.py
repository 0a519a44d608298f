"""One job as a worker does it: plan, fit, and score batches."""

import copy
import faulthandler
import gc
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from duckrabbit import metrics
from duckrabbit.benchmark import devices
from duckrabbit.benchmark.inputs import Resized, batch_of
from duckrabbit.benchmark.models.randomising import randomise_last_layer
from duckrabbit.benchmark.runner import failures, fitting
from duckrabbit.benchmark.runner.asking import ask
from duckrabbit.benchmark.runner.job import Batch, Fitted, Job, Plan, Scored
from duckrabbit.benchmark.runner.plugin import Plugin, libraries, plain
from duckrabbit.benchmark.runner.stage import Stage
from duckrabbit.benchmark.suites.subset import among_ranked, spread
from duckrabbit.benchmark.suites.suite import Samples
from duckrabbit.explainers import conformance
from duckrabbit.explainers.chunks import is_out_of_memory
from duckrabbit.explainers.methods.controls import Oracle
from duckrabbit.explainers.saved import SavedMaps
from duckrabbit.explainers.seeding import seeded
from duckrabbit.records import record, sidecars
from duckrabbit.support import fingerprints, progress, sources
from duckrabbit.support.storage import cache_folder

PICTURED = 4
_THUMBNAILED = 1000
_CHECK_CALLS = 8
_NAMED_SKIPS = 100
_SHORTEST_LIMIT = 1e-3


class Session:
    """`isolated`: the process is this job's own, so it may be killed and its code is fresh."""

    def __init__(self, job: Job, stage: Stage, isolated: bool) -> None:
        self.job, self.stage, self.isolated = job, stage, isolated
        with self._limited(job.fit_time_limit), seeded(job.seed, stage.device):
            self.plugin = Plugin.load(job, isolated)
        self.explainer = self.plugin.explainer
        self._place_own_model()
        self.first_error: BaseException | None = None
        self._given: nn.Module = stage.model
        if job.randomised == "given":
            self._given = self._spare_model()
            randomise_last_layer(self._given, self._any_image())
        self._model = self._spare_model()
        self._fold: int | None = None
        self._untracked = False
        self._size = job.batch_size or self.explainer.hook("batch_size", stage.device)
        levels = stage.suite.levels
        self._chosen = (among_ranked if job.randomised else spread)(levels, job.limit)
        self._pictured = set() if job.randomised else set(spread(levels, PICTURED))
        self._thumbnailed = set() if job.randomised else set(spread(levels, _THUMBNAILED))

        info = self.plugin.info
        # A module from the caller's process may have hooks or patched code that no digest shows.
        known_model = not isinstance(job.model, nn.Module) and (isolated or not stage.model.source)
        self._reusable = info.fingerprint is not None and known_model
        self._method = [info.fingerprint, info.options, job.seed, stage.model_fingerprint]
        self._method += ["randomised"] * (job.randomised == "given")
        self._precision = self.explainer.hook("precision", self._model, stage.device)
        self.work = fingerprints.of(
            self._method, self._precision, stage.suite.fingerprint, sources.own_fingerprint()
        )

    def plan(self) -> Plan:
        job, suite, info, device = self.job, self.stage.suite, self.plugin.info, self.stage.device
        if isinstance(self.explainer, SavedMaps):
            self.explainer.require(suite.ids[index] for index in self._chosen)
        folds = fitting.folds_of(suite) if info.fits else [0] * len(suite)
        batches = []
        for fold in sorted({folds[index] for index in self._chosen}):
            own = [index for index in self._chosen if folds[index] == fold]
            starts = range(0, len(own), self._size)
            batches += [Batch(fold, tuple(own[start : start + self._size])) for start in starts]

        setting = [len(self._chosen), job.preview]
        key = fingerprints.of(self.work, setting, self.plugin.environment, device.type)
        identity = fingerprints.of(
            info.label,
            self.plugin.origin,
            job.seed,
            self.stage.model_fingerprint,
            suite.fingerprint,
            setting,
            metrics.VERSION,
        )
        header = record.Record(
            explainer=info,
            suite=record.SuiteInfo(
                name=suite.name,
                fingerprint=suite.fingerprint,
                size=len(suite),
                skipped=list(suite.skipped[:_NAMED_SKIPS]),
                skipped_count=len(suite.skipped),
                unranked=suite.unranked,
            ),
            model=record.ModelInfo(
                name=self.stage.model.name, fingerprint=self.stage.model_fingerprint
            ),
            metrics=record.MetricsInfo(
                version=metrics.VERSION, fingerprint=fingerprints.of(metrics.definitions.CONSTANTS)
            ),
            run=record.RunInfo(
                seed=job.seed,
                planned=len(self._chosen),
                preview=job.preview,
                cut=[
                    name
                    for name, value in plain(self.explainer.preview_options).items()
                    if job.preview and info.options.get(name) == value
                ],
                device=device.type,
                hardware=devices.describe(device),
                precision=self._precision,
                libraries=libraries(),
                digest=identity[:8],
                key=key if self._reusable else None,
            ),
        )
        return Plan(header, self.work, {i: suite.ids[i] for i in self._chosen}, batches)

    def fit(self, fold: int, force: bool, share: bool) -> Fitted:
        samples, seconds = self.learn(fold, force)
        with self._limited(self.job.fit_time_limit):
            fit, gallery = fitting.report(self.explainer, self.stage, samples, seconds)
        folder = self._store_folder(fold)
        saved = folder.glob("*.safetensors") if folder and share else ()
        return Fitted(
            fit, gallery, {path.name: path.read_bytes() for path in saved}, self._untracked
        )

    def prepare(self, fold: int, files: dict[str, bytes]) -> None:
        """Get ready to score a fold. `files` are its fit's store, if another machine made it."""
        if self.plugin.info.fits and self._fold != fold:
            self.learn(fold, files=files)

    def check(self, fold: int) -> list[record.Check]:
        """The conformance checks, on the suite's first two images."""
        self.prepare(fold, {})
        images = self.stage.images([0, 1 % len(self.stage.suite)])
        pixels = batch_of([image.pixels for image in images], self.stage.device)
        targets = torch.tensor([sorted(self.stage.targets(image)) for image in images])
        models = self._explained(self._model), self._explained(self._given)
        with self._limited(self.job.time_limit * _CHECK_CALLS):
            findings = conformance.check(self.explainer, *models, pixels, targets, self._size > 1)
        return [record.Check.model_validate(finding._asdict()) for finding in findings]

    def score(self, indices: Sequence[int]) -> Scored:
        scored = Scored(self.work)
        with ExitStack() as undo:
            if self.job.randomised == "own":
                # Only for now: in the caller's process, the model may be theirs.
                undo.callback(randomise_last_layer(self._explained(self._model), self._any_image()))
            self._score(indices, scored)
        scored.untracked = self._untracked
        return scored

    def maps(self, images: Sequence[Resized]) -> tuple[NDArray[np.float64], float]:
        """(N, 2, H, W) in the order of the animals, and the seconds an image."""
        if type(self.explainer) is Oracle:
            regions = [metrics.box_regions(i.boxes, i.pixels.shape[:2]).pixels for i in images]
            return np.array(regions, float), 0.0
        if isinstance(saved := self.explainer, SavedMaps):
            pairs = [
                [
                    metrics.resize(saved.look_up(i.id, label), i.pixels.shape[:2])
                    for label in i.labels
                ]
                for i in images
            ]
            return np.array(pairs), 0.0
        return self.ask([i.pixels for i in images], [self.stage.targets(i) for i in images])

    def ask(
        self, pixels: Sequence[NDArray[np.uint8]], targets: Sequence[Sequence[int]]
    ) -> tuple[NDArray[np.float64], float]:
        """The same for images without annotations."""
        with self._limited(self.job.time_limit * len(pixels)), self._watched():
            model = self._explained(self._model)
            return ask(self.explainer, model, pixels, targets, self.job.seed, self.stage.device)

    def _score(self, indices: Sequence[int], scored: Scored) -> None:
        """Splits a batch that fails, to fit in memory or to find the images at fault."""
        if len(indices) <= self._size:
            images = self.stage.images(indices)
            try:
                maps, seconds = self.maps(images)
                scored.rows += self.stage.rows(images, maps, seconds, self._explained(self._given))
            except (Exception, SystemExit) as error:
                if len(indices) == 1:
                    self.first_error = self.first_error or error
                    scored.failures.append(failures.of(error, images[0].id))
                    return
                if is_out_of_memory(error):
                    self._size = len(indices) // 2
                    progress.console().print(f"Out of memory; going on in batches of {self._size}.")
            else:
                for index, image, pair in zip(indices, images, maps, strict=True):
                    if index in self._pictured:
                        scaled = pair / (np.abs(pair).max() or 1)
                        scored.maps[image.id] = scaled.astype(np.float16)
                    if index in self._thumbnailed:
                        scored.thumbnails[image.id] = sidecars.thumbnail(pair)
                return
            if self._size < len(indices):
                gc.collect()
                torch.cuda.empty_cache()
        for half in (indices[: len(indices) // 2], indices[len(indices) // 2 :]):
            if len(scored.failures) < failures.MOST:
                self._score(half, scored)

    def learn(
        self, fold: int, clear: bool = False, files: dict[str, bytes] | None = None
    ) -> tuple[Samples, float | None]:
        """Fit the explainer for one fold: on these samples, and if afresh, in these seconds."""
        suite = self.stage.suite
        if suite.training(1) is None:
            # Each fold starts from an explainer and a model that have seen no other.
            self.explainer, self._model = copy.deepcopy(self.plugin.explainer), self._spare_model()
        samples = fitting.training_for(suite, fold, self.explainer.training_size)
        folder = self._store_folder(fold)
        with fitting.store_in(folder, clear, files or {}) as store:
            try:
                with self._limited(self.job.fit_time_limit), self._watched():
                    seconds = fitting.fit(
                        self.explainer, self._model, self.stage, samples, self.job.seed, store
                    )
            finally:
                if self._untracked and folder:
                    shutil.rmtree(folder, ignore_errors=True)
        self._place_own_model()
        self._fold = fold
        return samples, seconds

    def _place_own_model(self) -> None:
        if self.explainer.own_model is not None:
            self.explainer.own_model.to(self.stage.device).eval()

    def _any_image(self) -> torch.Tensor:
        return batch_of([self.stage.images([0])[0].pixels], self.stage.device)

    def _store_folder(self, fold: int) -> Path | None:
        suite = self.stage.suite
        data = suite.training_fingerprint or suite.fingerprint
        key = fingerprints.of(
            self._method, data, fold, self.plugin.environment, self.stage.device.type
        )
        return cache_folder() / "fits" / key if self._reusable else None

    def _explained(self, given: nn.Module) -> nn.Module:
        own = self.explainer.own_model
        return given if own is None else own

    def _spare_model(self) -> nn.Module:
        """The plugin gets a copy, so that nothing it does can reach the model that scores it."""
        return copy.deepcopy(self._given)

    @contextmanager
    def _watched(self) -> Iterator[None]:
        imported: set[Path] = set()
        try:
            with sources.watch() as imported:
                yield
        finally:
            self._untracked |= self._reusable and not imported <= self.plugin.files

    @contextmanager
    def _limited(self, seconds: float) -> Iterator[None]:
        """Past the limit, print where the plugin hangs and end the process, even inside C code."""
        if not self.isolated:
            yield
            return
        faulthandler.dump_traceback_later(
            min(max(seconds, _SHORTEST_LIMIT), 1e8), exit=True, file=2
        )
        try:
            yield
        finally:
            faulthandler.cancel_dump_traceback_later()
