"""The kinds of array whose memory we save and restore. No library is imported for them."""

import mmap
import sys
from typing import Any, Protocol


class Kind(Protocol):
    def copy(self, array: Any) -> Any: ...

    def is_identical(self, array: Any, copy: Any) -> bool:
        """Bit for bit."""

    def restore(self, array: Any, copy: Any) -> None: ...

    def spoil_free_memory(self, like: Any) -> None:
        """Or the next such array that is left unwritten would hold the last run's right result."""


class _Numpy:
    def copy(self, array: Any) -> Any:
        return array.copy(order="K")

    def is_identical(self, array: Any, copy: Any) -> bool:
        if array.shape != copy.shape:
            return False
        if array.dtype.kind not in "biuf" or array.itemsize > 8:
            return bool(array.tobytes() == copy.tobytes())
        bits = f"u{array.itemsize}"
        return bool((array.view(bits) == copy.view(bits)).all())

    def restore(self, array: Any, copy: Any) -> None:
        array[...] = copy

    def spoil_free_memory(self, like: Any) -> None:
        if like.dtype.kind in "iufc":
            sys.modules["numpy"].full_like(like, 111)


class _Torch:
    def copy(self, array: Any) -> Any:
        return array.detach().clone()

    def is_identical(self, array: Any, copy: Any) -> bool:
        return bool(self._bits(array).equal(self._bits(copy)))

    def restore(self, array: Any, copy: Any) -> None:
        """Through `data`, so that autograd does not see a change."""
        if array.shape == copy.shape:
            array.data.copy_(copy)
        else:
            array.data = copy.clone()

    def spoil_free_memory(self, like: Any) -> None:
        sys.modules["torch"].full_like(like, 111)

    def _bits(self, array: Any) -> Any:
        torch = sys.modules["torch"]
        array = array.detach().resolve_conj().resolve_neg()
        if array.is_complex():
            array = torch.view_as_real(array)
        return array.view(getattr(torch, f"int{8 * array.element_size()}"))


class _Buffer:
    def copy(self, array: Any) -> Any:
        with memoryview(array) as view:
            return memoryview(bytearray(view)).cast(view.format)  # type: ignore[call-overload]

    def is_identical(self, array: Any, copy: Any) -> bool:
        with memoryview(array) as view:
            return bool(view.tobytes() == copy.tobytes())

    def restore(self, array: Any, copy: Any) -> None:
        with memoryview(array) as view:
            (view if view.ndim == 1 else view.cast("B").cast(copy.format))[:] = copy

    def spoil_free_memory(self, like: Any) -> None:
        """Python leaves no buffer unwritten."""


NUMPY, TORCH, BUFFER = _Numpy(), _Torch(), _Buffer()


def is_tensor(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ()))


def is_numpy(value: object) -> bool:
    """Its scalars too."""
    numpy = sys.modules.get("numpy")
    return numpy is not None and isinstance(value, numpy.ndarray | numpy.generic)


def kind_of(value: Any) -> Kind | None:
    # An array of objects, or a subclass such as a masked array, has more state than its memory.
    if type(value) is getattr(sys.modules.get("numpy"), "ndarray", None):
        return None if value.dtype.hasobject else NUMPY
    if is_tensor(value):
        return TORCH
    return BUFFER if isinstance(value, memoryview | mmap.mmap) else None
