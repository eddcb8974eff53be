"""Leaves each GPU out in turn, imports the others' recordings, and rates what that GPU gets."""

import argparse
import json
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from recordings import Recording
from replays import answer_after, others, replay


def autotune(store: Path, *words: object) -> Any:
    command = ["autotune", *map(str, words), "--json", "--store", str(store)]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def query_of(path: Path, work: Path) -> list[str]:
    """What a user of that GPU would ask, as an import into a store of its own names it."""
    report = autotune(work / "own", "import", path)["files"][0]
    shape = [f"{name}={value}" for name, value in report["shape"].items()]
    return [report["task"], *shape, "--target", report["target"]]


def leave_out(path: Path, trials: int, seeds: int, work: Path) -> tuple[float, float]:
    """The fractions of its optimum with no trial, and on average after some."""
    recording = Recording.load(path)
    store, copy = work / "store", work / "copy"
    autotune(store, "import", *others(path))
    config = autotune(store, "get", *query_of(path, work))["config"]
    untried = recording.fraction(config) if recording.allows(config) else 0
    tried = []
    for seed in range(1, seeds + 1):
        shutil.copytree(store, copy)
        tried.append(answer_after(replay(path, trials, seed, copy), trials, recording))
        shutil.rmtree(copy)
    return untried, statistics.fmean(tried)


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/search/unmeasured", description=__doc__)
    parser.add_argument("folder", type=Path, help="with a folder of caches for each kernel")
    parser.add_argument("--trials", type=int, default=3)
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()
    rows = []
    print(f"{'trials':36} {0:6} {args.trials:6}")
    for path in sorted(args.folder.glob("*/*.json*")):
        with tempfile.TemporaryDirectory() as work:
            rows.append(leave_out(path, args.trials, args.seeds, Path(work)))
        label = str(path.relative_to(args.folder))
        print(f"{label:36}", *(f"{share:6.3f}" for share in rows[-1]), flush=True)
    columns = list(zip(*rows, strict=True))
    print(f"{'mean':36}", *(f"{statistics.fmean(column):6.3f}" for column in columns))
    print(f"{'worst':36}", *(f"{min(column):6.3f}" for column in columns))


if __name__ == "__main__":
    main()
