"""Times configs in turns, with neither tuner's code."""

import ctypes
import os
import random
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from live_spaces import Space
from recordings import Config

FIRST_ROUNDS = 3
CONTENDER = 0.75  # of the best speed, after those
ALIGNMENT = 4096

# Makes one call, and gives its time.
Timer = Callable[[], float]


def make_arrays(space: Space) -> list[Any]:
    """Aligned, as the kernel's users would have them."""
    import numpy

    m, n, k = (space.shape[name] for name in "mnk")
    arrays = []
    for size in (m * k, k * n, m * n):
        room = numpy.random.rand(size + ALIGNMENT).astype(numpy.float32)
        arrays.append(room[-room.ctypes.data % ALIGNMENT // room.itemsize :][:size])
    return arrays


def defines(config: Config) -> str:
    return "".join(f"#define {name} {value}\n" for name, value in config.items())


def c_timers(space: Space, configs: list[Config], cache: Path) -> list[Timer]:
    arrays, source = make_arrays(space), space.source()

    def load(config: Config) -> Timer:
        path = cache / f"{'_'.join(map(str, config.values()))}.so"
        if not path.exists():
            words = ["cc", "-O2", "-march=native", "-shared", "-fPIC", "-xc", "-", "-o", str(path)]
            subprocess.run(words, input=defines(config) + source, text=True, check=True)
        gemm = ctypes.CDLL(str(path)).gemm
        pointers = [array.ctypes.data_as(ctypes.c_void_p) for array in arrays]

        def call() -> float:
            start = time.thread_time()
            gemm(*pointers)
            return time.thread_time() - start

        return call

    return [load(config) for config in configs]


def opencl_timers(space: Space, configs: list[Config], cache: Path) -> list[Timer]:
    source = space.source()
    os.environ.update(POCL_CACHE_DIR=str(cache), PYOPENCL_NO_CACHE="1")
    import pyopencl as cl

    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
    flags = cl.mem_flags.COPY_HOST_PTR
    buffers = [cl.Buffer(context, flags, hostbuf=array) for array in make_arrays(space)]

    def load(config: Config) -> Timer:
        gemm = cl.Program(context, defines(config) + source).build().gemm
        x, y = space.groups(config)
        local = (config["WX"], config["WY"], 1)

        def call() -> float:
            event = gemm(queue, (x * local[0], y * local[1], 1), local, *buffers)
            event.wait()
            return float(event.profile.end - event.profile.start)

        return call

    return [load(config) for config in configs]


def race(timers: dict[int, Timer], rounds: int) -> dict[int, float]:
    """Their fractions of the best speed. A time is relative to its round, which undoes drift."""
    ratios: dict[int, list[float]] = {number: [] for number in timers}
    for _ in range(rounds):
        times = {}
        for number in random.sample(list(timers), len(timers)):
            timers[number]()
            times[number] = timers[number]()
        usual = statistics.geometric_mean(times.values())
        for number, seconds in times.items():
            ratios[number].append(seconds / usual)
    medians = {number: statistics.median(own) for number, own in ratios.items()}
    return {number: min(medians.values()) / own for number, own in medians.items()}


def judge(space: Space, configs: list[Config], cache: Path, rounds: int) -> list[float]:
    """Their fractions of the best speed among them."""
    cache.mkdir(exist_ok=True)
    timers = (opencl_timers if space.on_opencl else c_timers)(space, configs, cache)
    fractions = race(dict(enumerate(timers)), FIRST_ROUNDS)
    contenders = {number: timers[number] for number, own in fractions.items() if own > CONTENDER}
    fractions |= race(contenders, rounds)
    return [fractions[number] for number in range(len(configs))]
