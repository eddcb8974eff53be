"""The shape of a call, for a function that gives none: what its arguments suggest."""

import enum
import functools
import operator
from collections.abc import Callable, Mapping, Sized
from typing import Any

MAX_WORD = 32


def _of_string(text: str) -> object:
    """A word is an option, and anything else is data."""
    return text if len(text) <= MAX_WORD and text.isidentifier() else len(text)


def _of_array(array: Any) -> object:
    return getattr(array, "shape", ()), getattr(array, "dtype", getattr(array, "format", None))


def _itself(value: object) -> object:
    return value


@functools.lru_cache(maxsize=1024)
def _describer(kind: type) -> Callable[[Any], object]:
    if issubclass(kind, str):
        return _of_string
    if issubclass(kind, int | enum.Enum | type(None)):
        return _itself
    if hasattr(kind, "is_cuda"):
        return operator.attrgetter("shape", "dtype", "is_cuda")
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
    """An array x has the dimensions x_0, x_1 and so on, and x_type."""
    shape: dict[str, Any] = {}
    for name, value in arguments.items():
        (facts,) = key_of((value,), {})
        if isinstance(facts, tuple):
            shape |= {f"{name}_{axis}": size for axis, size in enumerate(facts[0])}
            shape[f"{name}_type"] = str(facts[1])
        else:
            shape[name] = facts
    return shape
