"""Runs one call of a function under many configs, and leaves no trace in its arguments."""

import contextlib
import functools
import inspect
import sys
import time
import types
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Any

from . import gpu
from .answer import Config
from .arrays import NUMPY, TORCH, is_tensor, kind_of
from .compare import Comparison, Tolerance
from .errors import Error, TrialError, describe
from .fingerprint import outer_variables
from .outer import OuterState
from .randomness import RandomState
from .snapshot import Snapshot

# A short function is called for this long in each of its turns, and the median call counts.
TURN_SECONDS = 0.001

_LAZY = (inspect.isgeneratorfunction, inspect.iscoroutinefunction, inspect.isasyncgenfunction)


class DefaultError(Error):
    """The function raises an exception with these arguments, even under its default."""


@dataclass(frozen=True)
class Checking:
    """How a config's outcome is judged. The fields are the decorator's options."""

    check: bool | Callable[[Any, Any], object]
    tolerance: Tolerance
    ignore: Collection[str]


@dataclass(frozen=True)
class Call:
    function: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    def named(self) -> dict[str, Any]:
        """All arguments, the positional ones first."""
        names = positional_names(self.function)
        numbered = (f"arg{at}" for at in range(len(names), len(self.args)))
        return dict(zip([*names, *numbered], self.args, strict=False)) | self.kwargs

    def using(self, function: Callable[..., Any], named: dict[str, Any]) -> "Call":
        positional = tuple(named.values())[: len(self.args)]
        return Call(function, positional, {name: named[name] for name in self.kwargs})


def parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        return []


def positional_names(function: Callable[..., Any]) -> list[str]:
    return [each.name for each in parameters(function) if each.kind <= each.POSITIONAL_OR_KEYWORD]


def _wall_timer(call: Callable[[], Any]) -> tuple[Any, float]:
    gpu.synchronise()
    start = time.perf_counter()
    result = call()
    gpu.synchronise()
    return result, time.perf_counter() - start


def _ask(check: Callable[[Any, Any], object], expected: object, result: object) -> str | None:
    try:
        return None if check(expected, result) else "check() refused the result"
    except Exception as error:
        return f"check() raised {describe(error)}"


class CallRunner:
    def __init__(
        self,
        call: Call,
        default: Config,
        checking: Checking,
        announce: Callable[[Config | None], None],
    ) -> None:
        """`announce` hears of each config before it runs, and then of None."""
        if any(is_lazy(call.function) for is_lazy in _LAZY):
            raise Error("it does its work after it has returned")
        self._announce = announce
        self._call = call
        self._default = default
        self._checking = checking
        self._named = call.named()
        watched = {name: e for name, e in self._named.items() if name not in checking.ignore}
        callbacks = [each for each in watched.values() if isinstance(each, types.FunctionType)]
        outer = [
            e for e in outer_variables(call.function, *callbacks) if e.name not in checking.ignore
        ]
        for variable in outer:
            if kind_of(variable.get()) in (NUMPY, TORCH):
                watched[f"the variable {variable.name}"] = variable.get()
        self._start = Snapshot((call.function, watched))
        self._outer = OuterState(outer, self._start)
        self._random = RandomState()
        self._device = gpu.device_among(self._named.values())
        self._timer = _wall_timer if self._device is None else gpu.event_timer(self._device)
        self._reference: Snapshot | None = None
        self.failures: list[str] = []
        self.changes_arrays = True

    @contextlib.contextmanager
    def opened(self) -> Iterator["CallRunner"]:
        """Learns what is right from the default. At the end, all is as it was."""
        tensors = [saved.array for saved in self._start.arrays.values() if is_tensor(saved.array)]
        # Each change in place would add a step to such a tensor's history, and so to its gradient.
        has_history = any(tensor.grad_fn for tensor in tensors)
        try:
            with sys.modules["torch"].no_grad() if has_history else contextlib.nullcontext():
                self._take_reference()
                yield self
        finally:
            self._reset()

    def prepare(self, config: Config) -> None:
        self._checked_run(config)

    def time(self, config: Config) -> float:
        """Every turn is checked, since a config may be right only at its first call."""
        deadline = time.perf_counter() + TURN_SECONDS
        times = [self._checked_run(config)]
        while time.perf_counter() < deadline:
            times.append(self._run(config)[2])
        return sorted(times)[(len(times) - 1) // 2]

    def _take_reference(self) -> None:
        try:
            result, arguments, _ = self._run(self._default)
        except TrialError as error:
            raise DefaultError(f"the default raised {error}") from None
        self._random.forget_unused()
        self._outer.forget_unchanged()
        self.changes_arrays = self._outer.has_arrays() or self._start.has_changed()
        if self._checking.check is False:
            return
        self._reference = Snapshot((result, arguments | self._outer.arrays()), earlier=self._start)
        self._expected = self._reference.as_it_was()
        self._comparison = Comparison(self._checking.tolerance, self._reference.arrays.values())
        try:
            self._checked_run(self._default)
        except TrialError as error:
            raise Error(f"two runs of the default differ: {error}") from None

    def _reset(self) -> None:
        self._outer.restore()
        self._start.restore()
        self._random.restore()

    def _run(self, config: Config) -> tuple[Any, dict[str, Any], float]:
        """The result, the arguments as they are afterwards, and the seconds."""
        self._reset()
        function, arguments = self._start.around_arrays()
        call = self._call.using(function, self._named | arguments)
        self._announce(config)
        try:
            result, seconds = self._timer(
                functools.partial(function, *call.args, **call.kwargs, **config)
            )
        except Exception as error:
            gpu.check_alive(self._device)
            self.failures.append(f"{config} raised {describe(error)}")
            raise TrialError("crash", describe(error)) from None
        finally:
            self._announce(None)
        return result, arguments, seconds

    def _checked_run(self, config: Config) -> float:
        if self._reference is None:
            return self._run(config)[2]
        for key, saved in self._reference.arrays.items():
            if key not in self._start.arrays:
                saved.kind.spoil_free_memory(saved.copy)
        result, arguments, seconds = self._run(config)
        if difference := self._difference(result, arguments | self._outer.arrays()):
            self.failures.append(f"with {config}, {difference}")
            raise TrialError("wrong", difference)
        return seconds

    def _difference(self, result: Any, arguments: dict[str, Any]) -> str | None:
        expected, expected_arguments = self._expected
        compare = self._comparison.difference
        check = self._checking.check
        if callable(check):
            found = _ask(check, expected, result)
        else:
            found = compare(expected, result, "the result")
        for name, value in arguments.items():
            found = found or compare(expected_arguments[name], value, name)
        return found
