"""The decorator."""

import contextlib
import functools
import inspect
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Any, Generic, TypeVar

from . import gpu, shapes, threads, tuning
from .answer import Config
from .calls import Call, CallRunner, Checking, DefaultError, parameters, positional_names
from .compare import Tolerance
from .fingerprint import digest, enclosed_constants, full_name, source_digest
from .space import Constraint, Shape, Space
from .workload import Workload

Result = TypeVar("Result")


class Tuned(Generic[Result]):
    """A function whose parameters are filled in with the best config for each call."""

    def __init__(
        self,
        function: Callable[..., Result],
        space: Space,
        shape: Callable[..., Shape] | None,
        checking: Checking,
        name: str,
        version: str,
        job_options: Mapping[str, Any],
    ) -> None:
        functools.update_wrapper(self, function, updated=())
        self._function = function
        self._space = space
        self._params = frozenset(space.params)
        self._positional = positional_names(function)
        places = (at for at, each in enumerate(self._positional) if each in self._params)
        self._first_place = next(places, sys.maxsize)
        self._shape = shape
        self._checking = checking
        self._name = name
        self._given_version = version
        self._version = ""
        self._job_options = job_options
        self._known: dict[object, Config] = {}

    def __call__(self, /, *args: Any, **kwargs: Any) -> Result:
        if len(args) > self._first_place or (kwargs and not self._params.isdisjoint(kwargs)):
            given = self._positional[: len(args)]
            config = {name: e for name, e in self._space.default.items() if name not in given}
        else:
            config = self._config(args, kwargs)
        return threads.call(self, self._function, args, config | kwargs)

    def config_for(self, /, *args: Any, **kwargs: Any) -> Config:
        """The config that this call would get. It tunes on a miss, but changes no argument."""
        return dict(self._config(args, kwargs))

    def __get__(self, instance: object, owner: type | None = None) -> "Tuned[Result]":
        if instance is None:
            return self
        method: Any = functools.partial(self, instance)
        method.config_for = functools.partial(self.config_for, instance)
        return method  # type: ignore[no-any-return]

    def __reduce__(self) -> str:
        """By name, as a function is pickled."""
        return str(getattr(self, "__qualname__", self._name))

    def _config(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Config:
        key: object
        if self._shape is None:
            shape, key = None, shapes.key_of(args, kwargs)
        else:
            shape = self._shape(*args, **kwargs)
            key = tuple(shape.items())
        try:
            config = self._known.get(key)
        except TypeError:
            config = self._known.get(key := repr(key))
        return config or self._meet(Call(self._function, args, kwargs), shape, key)

    def _meet(self, call: Call, shape: Shape | None, key: object) -> Config:
        """The first call of a shape."""
        if shape is None:
            shape = shapes.shape_of(_bound(self._function) | call.named())
        default = self._space.default_at(shape)
        # A job within a trial would wait for the device, which the trial holds.
        if trials := threads.enclosing(self):
            is_own = trials.function is self and trials.thread == threading.get_ident()
            running = trials.config if is_own else None
            return running if running and self._space.allows(running, shape) else default
        if gpu.is_capturing():
            return default
        try:
            answer = tuning.find(
                self._workload(call, shape),
                lambda: self._open_runner(call, default),
                self._job_options,
            )
        except (DefaultError, threads.BusyError):
            # The caller gets any exception, and the next call may come at a better time.
            return default
        except Exception as error:
            tuning.warn_untuned(self._name, error)
            answer = None
        is_usable = answer and self._space.allows(answer.config, shape)
        return self._known.setdefault(key, answer.config if answer and is_usable else default)

    def _make_version(self) -> str:
        checking = self._checking
        return digest(
            [
                self._given_version,
                source_digest(self._function, checking.check),
                self._space.identity(),
                (bool(checking.check), checking.tolerance, sorted(checking.ignore)),
            ]
        )

    def _workload(self, call: Call, shape: Shape) -> Workload:
        device = gpu.device_among([*call.args, *call.kwargs.values()])
        target = None if device is None else gpu.target(device)
        # Before Python 3.12, a cached_property takes a lock that a fork may leave held.
        self._version = self._version or self._make_version()
        is_checked = self._checking.check is not False
        return Workload(self._name, self._version, self._space, shape, target, "time", is_checked)

    @contextlib.contextmanager
    def _open_runner(self, call: Call, default: Config) -> Iterator[CallRunner]:
        def announce(config: Config | None) -> None:
            trials.began, trials.config = time.monotonic(), config

        with threads.running_trials(self) as trials:
            runner = CallRunner(call, default, self._checking, announce)
            with runner.opened():
                trials.is_exclusive = runner.changes_arrays
                yield runner
        if runner.failures:
            tuning.warn(self._name, f"not every config works: {runner.failures[0]}")


def autotune(
    params: Mapping[str, Iterable[Any]],
    *,
    default: Mapping[str, Any] | None = None,
    shape: Callable[..., Shape] | None = None,
    constraints: Constraint | Iterable[Constraint] = (),
    check: bool | Callable[[Any, Any], object] = True,
    rtol: float | None = None,
    atol: float | None = None,
    ignore: Collection[str] = (),
    name: str | None = None,
    version: str = "",
    trials: int | None = None,
    budget: float | str | None = None,
    strategy: str | None = None,
    seed: int | None = None,
) -> Callable[[Callable[..., Result]], Tuned[Result]]:
    """Tunes the keyword arguments that `params` names, at the first call of each shape.

    `default` is the config that says what is right, and that runs when tuning is impossible.
    `shape` takes the call's arguments, and names the sizes and options that the best config
    depends on. docs/python.md describes the rest.
    """
    if not isinstance(params, Mapping):
        raise TypeError("autotune() needs params, a dict with a list of values for each parameter")
    checking = Checking(
        check, Tolerance(rtol, atol), [ignore] if isinstance(ignore, str) else ignore
    )
    job_options = {"trials": trials, "budget": budget, "strategy": strategy, "seed": seed}

    def decorate(function: Callable[..., Result]) -> Tuned[Result]:
        space = Space(params, _own_defaults(function, params) | {**(default or {})}, constraints)
        title = name or full_name(function)
        return Tuned(function, space, shape, checking, title, version, job_options)

    return decorate


def _bound(function: Callable[..., Any]) -> dict[str, Any]:
    """What tells apart the partials of one function, or the closures of one factory."""
    if isinstance(function, functools.partial):
        return Call(function.func, function.args, function.keywords).named()
    return enclosed_constants(function)


def _own_defaults(function: Callable[..., Any], params: Collection[str]) -> Config:
    """Those in its signature, which must have room for every parameter."""
    declared = {each.name: each for each in parameters(function)}
    takes_any = not declared or any(each.kind is each.VAR_KEYWORD for each in declared.values())
    if not takes_any and (unknown := [name for name in params if name not in declared]):
        raise TypeError(f"{full_name(function)} has no argument {', '.join(unknown)}")
    return {
        name: each.default
        for name, each in declared.items()
        if name in params and each.default is not inspect.Parameter.empty
    }
