"""The state of any value, so that each run can start from it.

Arrays stay where they are and get their content back, which keeps their strides, alignment and
overlaps. All that is around them is copied, by pickling it, so no run touches the caller's objects.
"""

import io
import logging
import pickle
import re
import threading
import types
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .arrays import Kind, is_tensor, kind_of
from .errors import Error

# These are the same object in a copy: they have no state that a call changes, or none that counts.
_SHARED = (
    type,
    types.FunctionType,
    types.ModuleType,
    types.CodeType,
    types.MappingProxyType,
    types.UnionType,
    re.Pattern,
    weakref.ref,
    logging.Logger,
    threading.Event,
    threading.Condition,
    type(threading.Lock()),
    type(threading.RLock()),
)


def reduce(value: object) -> Any:
    """How to rebuild it, as for pickle, or None if all copies share it."""
    if isinstance(value, _SHARED) or type(value) is object:
        return None
    try:
        # A copy would release what the original still holds.
        if hasattr(type(value), "__del__"):
            raise TypeError
        recipe = value.__reduce_ex__(pickle.DEFAULT_PROTOCOL)
    except Exception:
        if callable(value):
            return None
        raise Error(f"a {type(value).__qualname__} cannot be copied for each run") from None
    return None if isinstance(recipe, str) else recipe


def _shared(index: int) -> Any:
    """A name for the pickle to use. The unpickler has the meaning."""
    raise NotImplementedError


class _Pickler(pickle.Pickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.shared: list[Any] = []

    def reducer_override(self, value: object) -> Any:
        if value is _shared:
            return NotImplemented
        if kind_of(value) is None and (recipe := reduce(value)):
            return recipe
        self.shared.append(value)
        return _shared, (len(self.shared) - 1,)


class _Unpickler(pickle.Unpickler):
    def __init__(self, pickled: bytes, shared: list[Any]) -> None:
        super().__init__(io.BytesIO(pickled))
        self._shared = shared

    def find_class(self, module: str, name: str) -> Callable[[int], Any]:
        return self._shared.__getitem__


@dataclass
class SavedArray:
    kind: Kind
    array: Any
    copy: Any
    before: Any = None  # the copy in an earlier snapshot, if the array has changed since


class Snapshot:
    def __init__(self, value: object, earlier: "Snapshot | None" = None) -> None:
        """It shares with `earlier` the copies of the arrays that have not changed."""
        file = io.BytesIO()
        pickler = _Pickler(file)
        pickler.dump(value)
        self._pickled, self._shared = file.getvalue(), pickler.shared
        leaves = [each for each in self._shared if is_tensor(each) and each.is_leaf]
        self._gradients = [(leaf, leaf.grad) for leaf in leaves if leaf.requires_grad]
        self.arrays: dict[int, SavedArray] = {}
        for each in [*self._shared, *(gradient for _, gradient in self._gradients)]:
            if kind := kind_of(each):
                known = earlier.arrays.get(id(each)) if earlier else None
                if known and kind.is_identical(each, known.copy):
                    self.arrays[id(each)] = known
                else:
                    before = known.copy if known else None
                    self.arrays[id(each)] = SavedArray(kind, each, kind.copy(each), before)

    def has_changed(self) -> bool:
        """Whether any array or gradient has."""
        if any(leaf.grad is not gradient for leaf, gradient in self._gradients):
            return True
        return not all(e.kind.is_identical(e.array, e.copy) for e in self.arrays.values())

    def restore(self) -> None:
        """Writes only to the arrays that have changed, so the others may be read-only."""
        for leaf, gradient in self._gradients:
            leaf.grad = gradient
        for saved in self.arrays.values():
            if not saved.kind.is_identical(saved.array, saved.copy):
                saved.kind.restore(saved.array, saved.copy)

    def around_arrays(self) -> Any:
        """A copy of the value that has the original arrays."""
        return _Unpickler(self._pickled, self._shared).load()

    def as_it_was(self) -> Any:
        """A copy of the value that has the saved arrays."""
        shared = [self.arrays[id(e)].copy if id(e) in self.arrays else e for e in self._shared]
        return _Unpickler(self._pickled, shared).load()
