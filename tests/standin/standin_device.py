"""The device `standin`, for testing the GPU path on a CPU. Importing this adds it, for good.

It computes on the CPU, but is as strict as CUDA and MPS together:

- Its tensors do not mix with the CPU's, save for scalars, indices and copies.
- They do not convert to NumPy, and are never float64.
- It refuses a generator of the CPU, and one seed gives it other numbers than the CPU.

It accepts autocast and casts nothing. It says nothing of speed, memory or a real kernel's rounding.
"""

from contextlib import contextmanager, nullcontext

import torch
from torch.utils import backend_registration
from torch.utils._python_dispatch import return_and_correct_aliasing
from torch.utils._pytree import tree_leaves, tree_map_only

NAME = "standin"
aten = torch.ops.aten
_INDEXING = (aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_)
_CpuGenerator = torch.Generator
# By address, since an operation is handed a new Python object for the same generator.
_generators = {}


def _is_ours(device):
    return torch.device(device).type == NAME


class _AnyGenerator(type(_CpuGenerator)):
    def __instancecheck__(cls, instance):
        return isinstance(instance, _CpuGenerator)


class Generator(_CpuGenerator, metaclass=_AnyGenerator):
    """Takes the place of `torch.Generator`, which cannot be made for a device written in Python."""

    def __new__(cls, device="cpu"):
        return super().__new__(cls) if _is_ours(device) else _CpuGenerator(device)

    def __init__(self, device):
        _generators[self._cdata] = self

    def manual_seed(self, seed):
        return super().manual_seed(seed ^ 0x5EED)


class Backend(backend_registration._DummyBackendModule):
    """`torch.standin`, as `torch.cuda` is for CUDA."""

    generator = _CpuGenerator()

    def get_rng_state(self, device=None):
        return self.generator.get_state()

    def set_rng_state(self, state, device=None):
        self.generator.set_state(state)

    def manual_seed_all(self, seed):
        self.set_rng_state(Generator(NAME).manual_seed(seed).get_state())

    def get_amp_supported_dtype(self):
        return [torch.float16, torch.bfloat16]


class DeviceTensor(torch.Tensor):
    """Says that it is on the device, and keeps its values in the CPU tensor `host`."""

    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, host):
        if host.dtype == torch.float64:
            raise TypeError(f"{NAME} has no float64, as MPS has none.")
        layout = host.shape, host.stride(), host.storage_offset()
        tensor = cls._make_wrapper_subclass(cls, *layout, dtype=host.dtype, device=f"{NAME}:0")
        tensor.host = host
        return tensor

    @classmethod
    def __torch_dispatch__(cls, operation, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        output = _compute(operation, *args, **kwargs)
        return return_and_correct_aliasing(operation, args, kwargs, output)

    def numpy(self, *, force=False):
        if force:
            return self.host.numpy().copy()
        raise TypeError(f"A tensor on {NAME} does not convert to NumPy. Call cpu() first.")

    def tolist(self):
        return self.host.tolist()

    def __deepcopy__(self, memo):
        twin = DeviceTensor(self.host.clone())
        if isinstance(self, torch.nn.Parameter):
            return torch.nn.Parameter(twin, self.requires_grad)
        return twin.requires_grad_(self.requires_grad)

    def __repr__(self):
        return f"{self.host!r} on {NAME}"


def _refuse_the_cpus(operation, args, kwargs):
    if operation.overloadpacket is aten.copy_:
        return
    operands = (args[0], args[2:]) if operation.overloadpacket in _INDEXING else (args, kwargs)
    for operand in tree_leaves(operands):
        if isinstance(operand, torch.Tensor) and operand.is_cpu and operand.ndim > 0:
            raise RuntimeError(f"{operation} got tensors on both {NAME} and cpu.")
    if (generator := kwargs.get("generator")) and generator._cdata not in _generators:
        raise RuntimeError(f"{operation} got a generator of the cpu for a tensor on {NAME}.")


@contextmanager
def _own_random_numbers():
    """The CPU's kernels draw from the CPU's generator, so it is lent the device's state."""
    kept = torch.get_rng_state()
    torch.set_rng_state(Backend.generator.get_state())
    try:
        yield
    finally:
        Backend.generator.set_state(torch.get_rng_state())
        torch.set_rng_state(kept)


def _compute(operation, *args, **kwargs):
    _refuse_the_cpus(operation, args, kwargs)
    destination = kwargs.get("device")
    args, kwargs = tree_map_only(DeviceTensor, lambda tensor: tensor.host, (args, kwargs))
    if destination:
        kwargs["device"] = "cpu"
    draws = torch.Tag.nondeterministic_seeded in operation.tags and not kwargs.get("generator")
    with _own_random_numbers() if draws else nullcontext():
        output = operation(*args, **kwargs)
    if destination and not _is_ours(destination):
        return output
    return tree_map_only(torch.Tensor, DeviceTensor, output)


def _copy_from(source, target, non_blocking=False):
    getattr(target, "host", target).copy_(getattr(source, "host", source))
    return target


def _allocator(operation):
    return lambda *args, **kwargs: _compute(operation, *args, **kwargs)


backend_registration._setup_privateuseone_for_python_backend(NAME, Backend())
torch.Generator = Generator
# A backend in Python has no thread of its own for the backward pass.
torch.autograd.set_multithreading_enabled(False)

# These operations start from no tensor of the device, so `DeviceTensor` never sees them.
_kernels = torch.library.Library("aten", "IMPL")
for _operation in (aten.empty.memory_format, aten.empty_strided.default):
    _kernels.impl(_operation, _allocator(_operation), "PrivateUse1")
_kernels.impl("_copy_from", _copy_from, "PrivateUse1")
_autocast = torch.library.Library("_", "IMPL")
_autocast.fallback(torch.library.fallthrough_kernel, "AutocastPrivateUse1")
