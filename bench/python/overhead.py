"""What a call with a known config costs beyond the bare call. It needs numpy."""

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


def main() -> None:
    array = numpy.zeros((8, 8))
    shapes = {
        "with a shape of three sizes": lambda a, b, out: {"m": len(a), "n": len(b), "k": len(out)},
        "with the shape of three arrays": None,
    }
    for title, shape in shapes.items():
        tuned = autotuned.autotune(PARAMS, shape=shape)(bare)
        tuned(array, array, array)
        names = {"bare": bare, "tuned": tuned, "x": array}
        added = [
            timeit.timeit("tuned(x, x, x)", number=CALLS, globals=names)
            - timeit.timeit("bare(x, x, x, block=32, depth=1)", number=CALLS, globals=names)
            for _ in range(ROUNDS)
        ]
        print(f"{title}: {1e6 * statistics.median(added) / CALLS:.2f} us more")


if __name__ == "__main__":
    main()
