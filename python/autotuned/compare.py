"""Says how the outcome of a run differs from the default's."""

import array
import cmath
import mmap
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .arrays import is_numpy, is_tensor
from .snapshot import SavedArray, reduce

FLOAT32_EPSILON = 2.0**-23
# Rounding the sum of an array and its update may cost this many units in the last place.
ROUNDING_ULPS = 16

_NUMBERS = (int, float, complex)
_EXACT = (str, bytes, bytearray, set, frozenset, type(None))
_SCALAR_TYPES = {bool, int, float, complex, str, bytes, type(None)}


@dataclass(frozen=True)
class Tolerance:
    """The user's own. If either is given, the other is 0 and the default rules are off."""

    rtol: float | None = None
    atol: float | None = None


def _default_rtol(epsilon: float) -> float:
    if epsilon > FLOAT32_EPSILON:
        return 4 * epsilon
    return 1e-4 if epsilon == FLOAT32_EPSILON else 1e-9


def _library(values: Any) -> Any:
    return sys.modules["torch" if is_tensor(values) else "numpy"]


def _epsilon(values: Any) -> float | None:
    """None unless it is an array of floating-point numbers."""
    if is_tensor(values):
        is_inexact = values.is_floating_point() or values.is_complex()
    else:
        is_inexact = is_numpy(values) and values.dtype.kind in "fc"
    return float(_library(values).finfo(values.dtype).eps) if is_inexact else None


def _widened(values: Any) -> Any:
    """Flat, and in a type that has all of the arithmetic."""
    if is_tensor(values):
        values = values.detach().reshape(-1)
        return values.float() if _epsilon(values) and values.element_size() < 4 else values
    values = sys.modules["numpy"].asarray(values).reshape(-1)
    return values.astype("float32") if values.dtype == "float16" else values


def _typical(magnitudes: Any) -> float:
    """A median, which a few huge elements do not raise as they would a mean."""
    library = _library(magnitudes)
    counted = magnitudes[(magnitudes > 0) & library.isfinite(magnitudes)]
    return float(library.median(counted)) if len(counted) else 0.0


class Comparison:
    def __init__(self, tolerance: Tolerance, arrays: Iterable[SavedArray] = ()) -> None:
        """`arrays` are those of the expected outcome."""
        arrays = list(arrays)
        self._tolerance = tolerance
        self._is_default = tolerance == Tolerance()
        self._before = {id(each.copy): each.before for each in arrays if each.before is not None}
        # A Python float is no more exact than the arrays that it was computed from.
        self._epsilon = max([sys.float_info.epsilon, *(_epsilon(e.copy) or 0 for e in arrays)])
        self._limits: dict[int, tuple[Any, Any]] = {}
        self._seen: dict[tuple[int, int], object] = {}

    def difference(self, expected: object, actual: object, name: str) -> str | None:
        try:
            return self._compare(expected, actual, name)
        finally:
            self._seen.clear()

    def _compare(self, expected: Any, actual: Any, path: str) -> str | None:
        if expected is actual or (id(expected), id(actual)) in self._seen:
            return None
        if _is_number(expected) and _is_number(actual):
            return self._compare_numbers(expected, actual, path, 0)
        self._seen[id(expected), id(actual)] = expected, actual
        if (is_tensor(expected) and is_tensor(actual)) or (is_numpy(expected) and is_numpy(actual)):
            return self._compare_arrays(expected, actual, path)
        if all(isinstance(e, array.array | memoryview | mmap.mmap) for e in (expected, actual)):
            return self._compare_buffers(memoryview(expected), memoryview(actual), path)
        if type(expected) is not type(actual):
            return _mismatch(f"the type of {path}", type(expected).__name__, type(actual).__name__)
        if isinstance(expected, _EXACT):
            return None if expected == actual else _mismatch(path, expected, actual)
        if isinstance(expected, list | tuple):
            return self._compare_items(expected, actual, path, self._epsilon)
        if isinstance(expected, dict):
            return self._compare_mappings(expected, actual, path)
        return self._compare_objects(expected, actual, path)

    def _compare_numbers(
        self, expected: Any, actual: Any, path: str, typical: float, epsilon: float | None = None
    ) -> str | None:
        epsilon = max(epsilon or self._epsilon, _epsilon(expected) or 0)
        expected, actual = (e.item() if is_numpy(e) else e for e in (expected, actual))
        if expected == actual or (expected != expected and actual != actual):
            return None
        if (isinstance(expected, int) and isinstance(actual, int)) or not cmath.isfinite(expected):
            return _mismatch(path, expected, actual)
        is_near = abs(actual - expected) <= self._limit(abs(expected), typical, epsilon)
        return None if is_near else _mismatch(path, expected, actual)

    def _limit(self, magnitude: Any, typical: float, epsilon: float) -> Any:
        if self._is_default:
            return _default_rtol(epsilon) * (magnitude + typical)
        return (self._tolerance.rtol or 0) * magnitude + (self._tolerance.atol or 0)

    def _compare_items(
        self, expected: Sequence[Any], actual: Sequence[Any], path: str, epsilon: float
    ) -> str | None:
        if len(expected) != len(actual):
            return _mismatch(f"the length of {path}", len(expected), len(actual))
        types = {*map(type, expected), *map(type, actual)}
        if types <= _SCALAR_TYPES and expected == actual:
            return None
        # The floats of a list are of one kind and scale. Those of a tuple need not be.
        if types == {float} and isinstance(expected, list):
            sizes = sorted(abs(each) for each in expected if each and cmath.isfinite(each))
            typical = sizes[(len(sizes) - 1) // 2] if sizes else 0
            found = (
                self._compare_numbers(a, b, f"{path}[{at}]", typical, epsilon)
                for at, (a, b) in enumerate(zip(expected, actual, strict=True))
                if a != b
            )
        else:
            found = (
                self._compare(a, b, f"{path}[{at}]")
                for at, (a, b) in enumerate(zip(expected, actual, strict=True))
            )
        return next(filter(None, found), None)

    def _compare_buffers(self, expected: memoryview, actual: memoryview, path: str) -> str | None:
        if expected.tobytes() == actual.tobytes():
            return None
        epsilon = FLOAT32_EPSILON if expected.format == "f" else self._epsilon
        return self._compare_items(expected.tolist(), actual.tolist(), path, epsilon)

    def _compare_mappings(
        self, expected: Mapping[Any, Any], actual: Mapping[Any, Any], path: str
    ) -> str | None:
        # Keys that are equal only to themselves, as tensors are, go by their order.
        if expected.keys() != actual.keys():
            return self._compare([*expected.items()], [*actual.items()], f"the items of {path}")
        found = (self._compare(expected[key], actual[key], f"{path}[{key!r}]") for key in expected)
        return next(filter(None, found), None)

    def _compare_objects(self, expected: Any, actual: Any, path: str) -> str | None:
        recipes = reduce(expected), reduce(actual)
        if None in recipes:
            return None if expected == actual else _mismatch(path, expected, actual)
        # A recipe has a function, its arguments, the state, and iterators over any items.
        parts = [[*r[1:3], *(list(items or ()) for items in r[3:5])] for r in recipes]
        found = (self._compare(a, b, path) for a, b in zip(*parts, strict=False))
        return next(filter(None, found), None)

    def _compare_arrays(self, expected: Any, actual: Any, path: str) -> str | None:
        for fact in ("shape", "dtype"):
            if getattr(expected, fact) != getattr(actual, fact):
                return _mismatch(f"{path}.{fact}", getattr(expected, fact), getattr(actual, fact))
        if is_tensor(expected):
            return self._compare_elements(expected, actual, path)
        if expected.dtype.kind not in "biufc":
            return self._compare(expected.tolist(), actual.tolist(), path)
        with sys.modules["numpy"].errstate(all="ignore"):
            return self._compare_elements(expected, actual, path)

    def _compare_elements(self, expected: Any, actual: Any, path: str) -> str | None:
        right, got = _widened(expected), _widened(actual)
        wrong = right != got
        if (epsilon := _epsilon(expected)) and wrong.any():
            is_near = abs(got - right) <= self._element_limits(expected, epsilon)
            both_nan = (right != right) & (got != got)
            wrong &= ~((is_near & _library(right).isfinite(right)) | both_nan)
        if not wrong.any():
            return None
        at = int((wrong * 1).argmax())
        return _mismatch(f"element {at} of {path}", right[at].item(), got[at].item())

    def _element_limits(self, expected: Any, epsilon: float) -> Any:
        if id(expected) not in self._limits:
            right = _widened(expected)
            limits = self._limit(abs(right), _typical(abs(right)), epsilon)
            before = self._before.get(id(expected))
            # A small update of large values is judged by its own size.
            if self._is_default and before is not None and before.shape == expected.shape:
                update = abs(right - _widened(before))
                rounding = ROUNDING_ULPS * epsilon * abs(right)
                of_update = self._limit(update, _typical(update), epsilon) + rounding
                limits = _library(right).fmin(limits, of_update)
            self._limits[id(expected)] = expected, limits
        return self._limits[id(expected)][1]


def _is_number(value: object) -> bool:
    if isinstance(value, _NUMBERS):
        return True
    scalar = getattr(sys.modules.get("numpy"), "number", ())
    return isinstance(value, scalar)


def _mismatch(what: str, expected: object, actual: object) -> str:
    return f"{what} is {actual!r:.80}, but the default's is {expected!r:.80}"
