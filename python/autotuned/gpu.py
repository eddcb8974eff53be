"""What we need of a GPU, through the PyTorch that the program has loaded."""

import re
import sys
from collections.abc import Callable, Iterable
from typing import Any

from .arrays import is_tensor
from .errors import Error

# More than any GPU's cache. Clearing it also lets the CPU get ahead with its launches.
FLUSH_BYTES = 256 << 20


class LostError(Error):
    """After an illegal access, all further work of the process on that GPU fails."""


def _cuda() -> Any:
    """None until the program itself has used a GPU. ROCm goes by this name too."""
    cuda = getattr(sys.modules.get("torch"), "cuda", None)
    return cuda if cuda and cuda.is_initialized() else None


def device_among(values: Iterable[object], depth: int = 2) -> Any:
    """That of the first tensor on a GPU, also in a container or a module; or None."""
    if not _cuda():
        return None
    for value in values:
        inner: Any = value
        if is_tensor(value):
            device = inner.device if inner.is_cuda else None
        elif isinstance(value, sys.modules["torch"].nn.Module):
            device = device_among(inner.parameters())
        elif isinstance(value, list | tuple | dict) and depth:
            device = device_among(value.values() if isinstance(value, dict) else value, depth - 1)
        else:
            device = None
        if device is not None:
            return device
    return None


def target(device: Any) -> str:
    """With the model spelled as the engine spells it."""
    facts = sys.modules["torch"].cuda.get_device_properties(device)
    name = re.sub(r"\((r|tm)\)", "", facts.name.lower())
    model = re.sub(r"[^a-z0-9]+", "-", name).strip("-") or "generic"
    if sys.modules["torch"].version.hip:
        return f"rocm -model={model} -mcpu={facts.gcnArchName.partition(':')[0]}"
    return f"cuda -model={model} -arch=sm_{facts.major}{facts.minor}"


def is_capturing() -> bool:
    """While a CUDA graph is recorded, nothing runs and nothing may synchronise."""
    return bool(_cuda() and _cuda().is_current_stream_capturing())


def synchronise(device: Any = None) -> None:
    if _cuda():
        _cuda().synchronize(device)


def check_alive(device: Any = None) -> None:
    try:
        synchronise(device)
    except RuntimeError as error:
        raise LostError(f"a config has left the GPU unusable: {error}") from None


def event_timer(device: Any) -> Callable[[Callable[[], Any]], tuple[Any, float]]:
    """Makes a function that times a call on the GPU's own clock, with cold caches."""
    torch = sys.modules["torch"]
    flush = torch.empty(FLUSH_BYTES, dtype=torch.int8, device=device)
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))

    def timed(call: Callable[[], Any]) -> tuple[Any, float]:
        stream = torch.cuda.current_stream(device)
        synchronise(device)
        flush.zero_()
        start.record(stream)
        result = call()
        end.record(stream)
        synchronise(device)
        return result, start.elapsed_time(end) / 1000

    return timed
