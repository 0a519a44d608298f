"""Where a lower precision is quicker."""

import torch
from torch import Tensor, nn


def quickest(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has it: emulated, it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.get_device_capability(device)[0] >= 8
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def autocast(device: torch.device) -> torch.autocast:
    native = quickest(device) is torch.bfloat16
    return torch.autocast(device.type if native else "cpu", torch.bfloat16, enabled=native)


def make_trainable(network: nn.Module) -> None:
    """Let it learn under `autocast` on a CPU.

    With several threads, oneDNN's bfloat16 gradient of a 1x1 convolution's weights writes out of
    bounds for some shapes. While such a layer learns there, it is a matrix product instead.
    """
    for layer in network.modules():
        if type(layer) is nn.Conv2d:
            plain = layer.kernel_size, layer.padding, layer.groups
            if plain == ((1, 1), (0, 0), 1):
                layer.__class__ = _Pointwise


class _Pointwise(nn.Conv2d):
    def forward(self, input: Tensor) -> Tensor:
        if not (input.is_cpu and torch.is_grad_enabled() and self.weight.requires_grad):
            return super().forward(input)
        pixels = input[:, :, :: self.stride[0], :: self.stride[1]].permute(0, 2, 3, 1)
        return nn.functional.linear(pixels, self.weight.flatten(1), self.bias).permute(0, 3, 1, 2)
