"""Makes `triton.autotune` use the store and the engine's search.

Triton's autotuner still makes the key, prunes, calls the hooks and launches. We stand in for its
disk cache, which it asks when a key is new, so a known key runs none of our search or lookup.
"""

import contextlib
import functools
import importlib
import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from . import gpu, tuning
from .answer import Config
from .errors import Error, TrialError, describe
from .fingerprint import digest, full_name, label, source_digest
from .space import Space
from .workload import Workload

__all__ = ["autotune", "install"]

# For one turn of a race, which has many. Triton's 25 and 100 ms are meant for a single timing.
WARM_UP_MS = 1
REPEAT_MS = 4
QUANTILES = (0.5, 0.2, 0.8)


def install() -> None:
    """Makes every kernel under `triton.autotune` use the store, whenever it was defined."""
    try:
        autotuner = _autotuner_class()
    except (ImportError, Error) as error:
        tuning.warn("triton", f"left as it is, because {describe(error)}")
        return
    for name, member in _members().items():
        setattr(autotuner, name, member)


def autotune(*args: Any, **kwargs: Any) -> Callable[[Any], Any]:
    """`triton.autotune`, with the same arguments, for one kernel that is to use the store."""
    decorate = importlib.import_module("triton").autotune(*args, **kwargs)

    def decorate_and_adopt(kernel: Any) -> Any:
        tuner = decorate(kernel)
        try:
            tuner.__class__ = _subclass()
        except Error as error:
            tuning.warn("triton", f"left as it is, because {error}")
        return tuner

    return decorate_and_adopt


def _autotuner_class() -> Any:
    autotuner = importlib.import_module("triton.runtime.autotuner").Autotuner
    if not hasattr(autotuner, "check_disk_cache"):
        raise Error("it is older than version 3.4")
    return autotuner


@functools.cache
def _subclass() -> type:
    return type("Autotuner", (_autotuner_class(),), _members())


@functools.cache
def _members() -> dict[str, Any]:
    """What we replace in Triton's Autotuner."""
    autotuner = _autotuner_class()
    own_prune, own_disk_cache = autotuner.prune_configs, autotuner.check_disk_cache

    def prune_configs(tuner: Any, kwargs: dict[str, Any]) -> Any:
        _launch(tuner).kwargs = kwargs
        return own_prune(tuner, kwargs)

    def check_disk_cache(tuner: Any, key: Any, configs: Any, benchmark: Callable[[], None]) -> bool:
        try:
            return _Miss(tuner, key, configs, _launch(tuner).kwargs).settle()
        except Exception as error:
            tuning.warn(full_name(tuner.base_fn), f"Triton tunes it, because {describe(error)}")
        if vars(tuner).get("cache_results"):
            return bool(own_disk_cache(tuner, key, configs, benchmark))
        benchmark()
        return False

    def set_arguments(tuner: Any, nargs: Any) -> None:
        """Triton sets them at the start of a launch, and clears them at its end."""
        launch = vars(_launch(tuner))
        launch.clear()
        launch["nargs"] = nargs

    return {
        "prune_configs": prune_configs,
        "check_disk_cache": check_disk_cache,
        "cache_results": property(
            lambda _: True, lambda tuner, wanted: vars(tuner).update(cache_results=wanted)
        ),
        "nargs": property(lambda tuner: getattr(_launch(tuner), "nargs", None), set_arguments),
    }


def _launch(tuner: Any) -> Any:
    """This thread's launch. Triton keeps one for all threads, which fails while some wait."""
    state = vars(tuner)
    return state.get("_launch") or state.setdefault("_launch", threading.local())


def _is_interpreted(tuner: Any) -> bool:
    kernel = tuner
    while hasattr(kernel, "fn"):
        if type(kernel).__name__ == "InterpretedFunction":
            return True
        kernel = kernel.fn
    return False


def _space_of(configs: Sequence[Any]) -> tuple[Space, list[Config]]:
    """And each config as one of that space."""
    given = [config.all_kwargs() for config in configs]
    names = sorted({name for each in given for name in each})
    rows = [{name: each.get(name) for name in names} for each in given]
    # Configs may differ only in their hooks.
    if len({label(row) for row in rows}) < len(rows):
        rows = [{**row, "config_number": at} for at, row in enumerate(rows)]
    params = {name: [row[name] for row in rows] for name in rows[0]}
    for values in params.values():
        # The search takes neighbours in a list to behave alike.
        if all(type(value) is int for value in values):
            values.sort()
    return Space(params, rows[0], listed=rows), rows


def _time_on_host(launch: Callable[[], None], quantiles: Sequence[float]) -> list[float]:
    start = time.perf_counter()
    launch()
    return [1000 * (time.perf_counter() - start)] * len(quantiles)


class _Miss:
    """A launch whose key is new to this process."""

    def __init__(self, tuner: Any, key: Any, configs: Any, kwargs: dict[str, Any]) -> None:
        self._tuner = tuner
        self._key = key
        self._configs = list(configs)
        self._args = tuple(tuner.nargs.values())
        self._kwargs = kwargs
        self._space, self._rows = _space_of(self._configs)
        self._tokens = [self._space.encode(row) for row in self._rows]
        self._timings: dict[Any, Any] = {}

    def settle(self) -> bool:
        """Puts a config in Triton's cache. True if that took no timing."""
        tuner = self._tuner
        start = time.perf_counter()
        answer = tuning.find(self._workload(), self._opened, {})
        best = self._triton_config(answer.config) if answer else self._first_that_loads()
        was_timed = bool(self._timings)
        if answer and answer.seconds:
            self._timings.setdefault(best, [1000 * answer.seconds] * len(QUANTILES))
        tuner.cache[self._key] = best
        tuner.configs_timings = self._timings
        tuner.bench_time = time.perf_counter() - start
        # Triton resets these arguments at each key's first launch. A stored answer changes nothing.
        tuner.pre_hook({**tuner.nargs, **self._kwargs, **best.all_kwargs()}, reset_only=True)
        return not was_timed

    def prepare(self, config: Config) -> None:
        """Compiles it, and lets the race leave out a config that does not fit the device."""
        self.time(config)

    def time(self, config: Config) -> float:
        chosen = self._triton_config(config)
        try:
            timing = self._tuner._bench(*self._args, config=chosen, **self._kwargs)
        except Exception as error:
            gpu.check_alive()
            raise TrialError("crash", describe(error)) from None
        self._timings[chosen] = timing
        milliseconds = float(timing[0] if isinstance(timing, Sequence) else timing)
        if not math.isfinite(milliseconds):
            raise TrialError("compile", "it does not compile, or exceeds the device's resources")
        return milliseconds / 1000

    @contextlib.contextmanager
    def _opened(self) -> Iterator["_Miss"]:
        """A kernel's own `do_bench` stays in use."""
        tuner = self._tuner
        if tuner._do_bench is not None:
            yield self
            return
        if _is_interpreted(tuner):
            tuner.do_bench = _time_on_host
        elif tuner.do_bench is importlib.import_module("triton.testing").do_bench:
            tuner.do_bench = functools.partial(tuner.do_bench, warmup=WARM_UP_MS, rep=REPEAT_MS)
        try:
            yield self
        finally:
            vars(tuner).pop("do_bench", None)

    def _triton_config(self, config: Config) -> Any:
        return self._configs[self._tokens.index(self._space.encode(config))]

    def _first_that_loads(self) -> Any:
        """For when we may not tune. Lists of configs often have some that are too large."""
        for config in self._configs:
            with contextlib.suppress(Exception):
                options = {**self._kwargs, **config.all_kwargs(), "warmup": True}
                if (compiled := self._tuner.fn.run(*self._args, **options)) is not None:
                    compiled[1, 1, 1]
                return config
        return self._configs[0]

    def _workload(self) -> Workload:
        tuner = self._tuner
        triton = importlib.import_module("triton")
        names = [name for name in tuner.keys if name in tuner.nargs or name in self._kwargs]
        shape = dict(zip(names, self._key, strict=False))
        shape["types"] = "+".join(self._key[len(names) :]).replace("torch.", "") or "none"
        # Pruning may leave other configs at other launches with this key.
        if tuner.early_config_prune or tuner.perf_model:
            shape["pruned"] = digest(self._tokens)
        hooks = [config.pre_hook for config in tuner.configs]
        version = digest(
            [
                triton.__version__,
                source_digest(tuner.base_fn, *hooks),
                [label(config.all_kwargs()) for config in tuner.configs],
            ]
        )
        target = None if _is_interpreted(tuner) else _target(triton.runtime.driver.active)
        return Workload(full_name(tuner.base_fn), version, self._space, shape, target)


def _target(driver: Any) -> str:
    device = driver.get_active_torch_device()
    if device.type != "cuda":
        raise Error(f"we know only CUDA and ROCm devices, and not {device.type}")
    return gpu.target(device)
