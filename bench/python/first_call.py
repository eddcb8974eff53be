"""What the first call costs in a new process, when the store has its config."""

import json
import statistics
import subprocess
import sys
import time

from engines import ENGINES

PROCESSES = 30
SHAPES = 20


def child(shapes: int) -> None:
    start = time.perf_counter()
    import autotuned

    imported = time.perf_counter()
    runs = []

    @autotuned.autotune({"block": [32, 64, 128]}, shape=lambda n: {"n": n})
    def nothing(n: int, *, block: int) -> None:
        runs.append(block)

    for n in range(shapes):
        nothing(n + 1)
    print(json.dumps([imported - start, time.perf_counter() - imported, len(runs)]))


def main() -> None:
    for engine in ENGINES:
        with engine() as environment:
            outputs = [
                subprocess.check_output([sys.executable, __file__, str(shapes)], env=environment)
                for shapes in [SHAPES] + [1] * PROCESSES
            ]
        imports, calls, runs = zip(*map(json.loads, outputs[1:]), strict=True)
        print(
            f"{engine.__name__}: the first call takes {1000 * statistics.median(calls):.1f} ms"
            f" ({1000 * max(calls):.1f} at worst), and runs the function {max(runs)} time(s);"
            f" the import takes {1000 * statistics.median(imports):.1f} ms"
        )


if __name__ == "__main__":
    child(int(sys.argv[1])) if sys.argv[1:] else main()
