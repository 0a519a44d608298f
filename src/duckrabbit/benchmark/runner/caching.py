"""Keeping generated images in the cache, since drawing one takes longer than scoring it."""

import json
import zlib
from pathlib import Path

import numpy as np
from PIL import Image

from duckrabbit.benchmark.suites.suite import Animal, Sample, Samples
from duckrabbit.support import reads, storage

_MOST = 6000
"""Of one split; each takes about 40 kB."""


def cached(samples: Samples, folder: Path | None) -> Samples:
    """The same samples, kept in `folder` if there is one. No plugin is taken to have read them."""

    def sample(index: int) -> Sample:
        with reads.unwatched():
            if folder is None or index >= _MOST:
                return samples[index]
            if (content := storage.read_sealed(folder / str(index))) is not None:
                return _decoded(content)
            storage.keep(folder / str(index), _encoded(made := samples[index]))
            return made

    return Samples(len(samples), sample)


def _encoded(sample: Sample) -> bytes:
    about = json.dumps([sample.id, sample.level, sample.animals, sample.image.size], default=float)
    masks = b"" if sample.masks is None else np.packbits(sample.masks).tobytes()
    return zlib.compress(about.encode() + b"\n" + sample.image.tobytes() + masks, 1)


def _decoded(content: bytes) -> Sample:
    about, _, rest = zlib.decompress(content).partition(b"\n")
    name, level, animals, (width, height) = json.loads(about)
    first, second = (
        Animal(label, *(part and tuple(part) for part in parts)) for label, *parts in animals
    )
    image = Image.frombytes("RGB", (width, height), rest[: 3 * width * height])
    bits = np.frombuffer(rest, np.uint8, offset=3 * width * height)
    masks = np.unpackbits(bits, count=2 * width * height).reshape(2, height, width).view(bool)
    return Sample(name, image, (first, second), level, masks if len(bits) else None)
