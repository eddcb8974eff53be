"""The shape of a call, for a function that gives none: what its arguments suggest."""

import enum
import functools
import operator
import sys
from collections.abc import Callable, Mapping, Sized
from typing import Any

MAX_WORD = 32
MAX_TUPLE = 8


def _of_string(text: str) -> object:
    """A word is an option, and anything else is data."""
    return text if len(text) <= MAX_WORD and text.isidentifier() else len(text)


def _of_tuple(values: tuple[Any, ...]) -> object:
    """A short one is a size or a few arguments, and a long one is data."""
    return str(key_of(values, {})) if len(values) <= MAX_TUPLE else len(values)


def _of_array(array: Any) -> object:
    dtype = getattr(array, "dtype", getattr(array, "format", None))
    is_contiguous = getattr(getattr(array, "flags", None), "c_contiguous", True)
    return getattr(array, "shape", ()), dtype, is_contiguous


def _of_tensor(tensor: Any) -> object:
    try:
        is_contiguous = tensor.is_contiguous()
    except RuntimeError:  # some sparse layouts
        is_contiguous = False
    return tensor.shape, tensor.dtype, is_contiguous, tensor.is_cuda


def _itself(value: object) -> object:
    return value


@functools.lru_cache(maxsize=1024)
def _describer(kind: type) -> Callable[[Any], object]:
    if issubclass(kind, str):
        return _of_string
    if issubclass(kind, int | enum.Enum | type(None)):
        return _itself
    if issubclass(kind, getattr(sys.modules.get("torch"), "Tensor", ())):
        return _of_tensor
    if kind is getattr(sys.modules.get("numpy"), "ndarray", None):
        return operator.attrgetter("shape", "dtype", "flags.c_contiguous")
    if issubclass(kind, tuple):
        return _of_tuple
    if issubclass(kind, Sized):
        return _of_array if hasattr(kind, "shape") else len
    if hasattr(kind, "__index__"):
        return operator.index
    return lambda _: kind.__name__


def key_of(args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> tuple[object, ...]:
    """Equal for calls of the same shape, and quick."""
    key = [_describer(type(value))(value) for value in args]  # type: ignore[arg-type]
    for name, value in kwargs.items():
        key += name, _describer(type(value))(value)  # type: ignore[arg-type]
    return tuple(key)


def shape_of(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """An array x has the dimensions x_0, x_1 and so on, and x_type, which tells of gaps too."""
    shape: dict[str, Any] = {}
    for name, value in arguments.items():
        (facts,) = key_of((value,), {})
        if isinstance(facts, tuple):
            shape |= {f"{name}_{axis}": size for axis, size in enumerate(facts[0])}
            shape[f"{name}_type"] = f"{facts[1]}{'' if facts[2] else '-strided'}"
        else:
            shape[name] = facts
    return shape
