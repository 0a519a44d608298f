"""Where a lower precision is quicker."""

import torch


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
