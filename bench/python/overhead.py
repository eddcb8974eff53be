"""What a call with a known config costs beyond the bare call. It needs numpy and Triton."""

import os
import statistics
import timeit
from typing import Any

import numpy

import autotuned

CALLS = 20_000
ROUNDS = 21
PARAMS = {"block": [32, 64], "depth": [1, 2]}


def bare(a: Any, b: Any, out: Any, *, block: int, depth: int) -> None:
    pass


def kernel(n: int, block: int) -> None:
    pass


def report(title: str, ours: str, theirs: str, names: dict[str, Any]) -> None:
    timeit.timeit(ours, number=1, globals=names)
    added = [
        timeit.timeit(ours, number=CALLS, globals=names)
        - timeit.timeit(theirs, number=CALLS, globals=names)
        for _ in range(ROUNDS)
    ]
    print(f"{title}: {1e6 * statistics.median(added) / CALLS:.2f} us more")


def of_the_decorator() -> None:
    shapes = {
        "with a shape of three sizes": lambda a, b, out: {"m": len(a), "n": len(b), "k": len(out)},
        "with the shape of three arrays": None,
    }
    for title, shape in shapes.items():
        tuned = autotuned.autotune(PARAMS, shape=shape)(bare)
        names = {"bare": bare, "tuned": tuned, "x": numpy.zeros((8, 8))}
        report(title, "tuned(x, x, x)", "bare(x, x, x, block=32, depth=1)", names)


def of_triton() -> None:
    """A warm-up launch in the interpreter does nothing, which leaves the autotuner's own work."""
    os.environ["TRITON_INTERPRET"] = "1"
    import triton

    configs = [triton.Config({"block": block}) for block in PARAMS["block"]]
    tuners = {
        name: autotune(configs, ["n"], do_bench=lambda *_, **__: [1.0])(triton.jit(kernel))
        for name, autotune in [("ours", autotuned.triton.autotune), ("theirs", triton.autotune)]
    }
    launch = "{}.run(8, grid=(1,), warmup=True)"
    report("against triton.autotune", launch.format("ours"), launch.format("theirs"), tuners)


if __name__ == "__main__":
    of_the_decorator()
    of_triton()
