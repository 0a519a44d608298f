"""Workers as Ray actors, for several GPUs and several machines. Ray decides where each runs."""

import copy
import math
import os
import secrets
import tempfile
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from duckrabbit.benchmark.runner.calls import Call
from duckrabbit.benchmark.runner.job import Job
from duckrabbit.benchmark.runner.workers import DiedError
from duckrabbit.explainers.registry import reference_of
from duckrabbit.support import loading, sources
from duckrabbit.support.errors import PluginError, UserError

_PASSED_ON = ("DUCKRABBIT_CACHE", "DUCKRABBIT_STAMPS")


@contextmanager
def cluster(count: int | None, address: str | None, device: str | None) -> Iterator[list["Actor"]]:
    """`count` workers, on the cluster at `address` or on one started here.

    By default there is one for each GPU, or without GPUs one for each machine.
    """
    if device and ":" in device:
        raise UserError("Ray gives each worker its GPU. Choose GPUs with CUDA_VISIBLE_DEVICES.")
    home = {} if address else {"HOME": str(Path.home())}
    with (
        tempfile.TemporaryDirectory() as folder,
        _environment({} if address else private_environment(Path(folder))),
    ):
        ray = _connect(address)
        os.environ.update(home)
        try:
            nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
            resources = share(nodes, count, device)
            count = int(resources.pop("count"))
            variables = home | {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
            options = resources | {"runtime_env": {"env_vars": variables}}
            yield [Actor(ray, options) for _ in range(count)]
        finally:
            ray.shutdown()


def private_environment(home: Path) -> dict[str, str]:
    """Variables under which Ray stays on loopback, admits only us, and reports to no one."""
    # Without this file in its home, Ray asks cloud metadata addresses where it is running, even
    # with usage reporting off.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    return {
        "HOME": str(home),
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    }


def _connect(address: str | None) -> Any:
    try:
        import ray
    except ModuleNotFoundError:
        raise UserError("Several workers need Ray. Install it with: pip install ray") from None
    try:
        ray.init(
            address or "local",
            logging_level="error",
            **{} if address else {"include_dashboard": False},
        )
    except (ConnectionError, ValueError, ray.exceptions.RayError) as error:
        raise UserError(f"Ray cannot be used at {address or 'this machine'}: {error}") from None
    return ray


def share(nodes: list[dict[str, float]], count: int | None, device: str | None) -> dict[str, Any]:
    """Each worker's resources. Asking for more than there is would wait for ever."""
    with_gpus = [node for node in nodes if node.get("GPU")] if device != "cpu" else []
    nodes = with_gpus or [node for node in nodes if node.get("CPU")]
    kind = "GPU" if with_gpus else "CPU"
    most = sum(int(min(node[kind], node.get("CPU", 0))) for node in nodes)
    count = count or (most if with_gpus else len(nodes))
    if not 0 < count <= most:
        raise UserError(f"{count} workers need {count} {kind}s, and Ray has {most}. Use fewer.")
    cores = min(
        node["CPU"] // (node["GPU"] if with_gpus else math.ceil(count / len(nodes)))
        for node in nodes
    )
    return {"count": count, "num_cpus": max(1, int(cores)), "num_gpus": int(bool(with_gpus))}


@contextmanager
def _environment(variables: Mapping[str, str]) -> Iterator[None]:
    before = dict(os.environ)
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            os.environ.pop(name, None)
        os.environ.update(before)


class Actor:
    remote = isolated = True

    def __init__(self, ray: Any, options: dict[str, Any]) -> None:
        self._ray, self._options = ray, options
        self._actor: Any = None
        self._sent: set[str] = set()

    def submit(self, job: Job, call: Call[Any]) -> Future[Any]:
        if self._actor is None:
            self._actor = self._ray.remote(_Remote).options(**self._options).remote()
        source = {} if job.token in self._sent else source_of(job)
        self._sent.add(job.token)
        future: Future[Any] = Future()
        reply = self._actor.answer.remote(job, source, call).future()
        reply.add_done_callback(partial(self._pass_on, future))
        return future

    def stop(self) -> None:
        if self._actor is not None:
            self._ray.kill(self._actor)
            self._actor, self._sent = None, set()

    def _pass_on(self, future: Future[Any], reply: Future[Any]) -> None:
        kinds = self._ray.exceptions
        answer, error = (None, reply.exception()) if reply.exception() else reply.result()
        if isinstance(error, kinds.RayActorError | kinds.OutOfMemoryError):
            error = DiedError()
        future.set_exception(error) if error else future.set_result(answer)


def source_of(job: Job) -> dict[str, bytes]:
    """A file plugin, and the modules beside or below it that it imports."""
    path = loading.file_of(reference_of(job.explainer))
    if path is None or path.suffix != ".py":
        return {}
    path = path.resolve()
    files = sources.imports_of([path], sources.home_of(path))
    return {file.relative_to(path.parent).as_posix(): file.read_bytes() for file in files}


class _Remote:
    def __init__(self) -> None:
        from duckrabbit.benchmark.runner.host import Host

        self._host = Host(fresh=True, killable=True)
        self._folder = tempfile.TemporaryDirectory(prefix="duckrabbit-")
        self._explainers: dict[str, str] = {}

    def answer(self, job: Job, source: dict[str, bytes], call: Call[Any]) -> tuple[Any, Any]:
        if source:
            self._explainers[job.token] = unpacked(job, source, Path(self._folder.name) / job.token)
        job = copy.copy(job)
        object.__setattr__(job, "explainer", self._explainers.get(job.token, job.explainer))
        try:
            return self._host.answer(job, call), None
        except (UserError, PluginError, OSError) as error:
            return None, error  # Ray would wrap a raised one in its own traceback.


def unpacked(job: Job, source: dict[str, bytes], folder: Path) -> str:
    """The job's explainer: where it is, on a shared disk, or else written into `folder`."""
    file, _, rest = job.explainer.partition(".py:")
    path = job.folder / Path(f"{file}.py").expanduser()
    if path.is_file():
        return str(job.explainer)
    for name, content in source.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return f"{folder / path.name}:{rest}"
