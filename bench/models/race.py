"""Whole models against ONNX Runtime's CPU build, with all its optimisations.

The inputs of NAME.onnx are NAME.INPUT.npy, or NAME.input.npy if there is only one. Every run of
ours must match ONNX Runtime's output within 1e-4 of its largest value.
"""

import argparse
import json
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime as ort

TURN_SECONDS = 0.25
WARM_UPS = 2
STARTS = 5


def open_session(model: Path, threads: int) -> Any:
    options = ort.SessionOptions()
    options.intra_op_num_threads = threads
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.log_severity_level = 3
    return ort.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def input_files(model: Path, session: Any) -> dict[str, Path]:
    names = [value.name for value in session.get_inputs()]
    return {n: model.with_suffix(f".{n if len(names) > 1 else 'input'}.npy") for n in names}


def own_bytes(field: str) -> int:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) * 1024 for line in lines if line.startswith(field))


def start_peer(model: Path, threads: int) -> None:
    """In a new process. Python, numpy and the imported library count neither as time nor memory."""
    before, start = own_bytes("VmRSS"), time.perf_counter()
    session = open_session(model, threads)
    seconds = time.perf_counter() - start
    feed = {name: np.load(path) for name, path in input_files(model, session).items()}
    for _ in range(WARM_UPS + 1):
        session.run(None, feed)
    print(json.dumps([seconds, own_bytes("VmHWM") - before]))


@dataclass
class Contest:
    model: Path
    threads: int
    work: Path

    def __post_init__(self) -> None:
        self.session = open_session(self.model, self.threads)
        files = input_files(self.model, self.session)
        self.feed = {name: np.load(path) for name, path in files.items()}
        self.command = ["autotune", "run", str(self.model), f"--multithread={self.threads}"]
        self.command += [f"--input={name}={path}" for name, path in files.items()]
        np.save(self.work / "expected.npy", self.session.run(None, self.feed)[0])
        self.iterations = 3
        self.iterations = max(3, round(TURN_SECONDS / self.time_peer()))
        self.difference = 0.0

    def ours(self, side: str, *options: str) -> list[str]:
        store = self.work / f"{self.model.stem}-{self.threads}-{side}"
        return [*self.command, f"--store={store}", "--json", *options]

    def time_peer(self) -> float:
        times = []
        for _ in range(WARM_UPS + self.iterations):
            start = time.perf_counter()
            self.session.run(None, self.feed)
            times.append(time.perf_counter() - start)
        return statistics.median(times[WARM_UPS:])

    def time_ours(self, side: str) -> float:
        options = [f"--iter={self.iterations}", f"--warmup-iter={WARM_UPS}", "--copy-to-host"]
        options.append(f"--expect={self.work / 'expected.npy'}")
        report = json.loads(subprocess.check_output(self.ours(side, *options)))
        self.difference = max(self.difference, report["outputs"][0]["difference"])
        return float(statistics.median(report["iteration_seconds"]))

    def race(self, rounds: int) -> tuple[float, float, float]:
        """The peer's time, and the medians of its ratios to our untuned and tuned times."""
        self.time_ours("untuned"), self.time_ours("tuned")
        turns = []
        for _ in range(rounds):
            untuned, peer = self.time_ours("untuned"), self.time_peer()
            turns.append((peer, peer / untuned, peer / self.time_ours("tuned")))
        peer, untuned, tuned = (statistics.median(column) for column in zip(*turns, strict=True))
        return peer, untuned, tuned

    def starts(self) -> list[float]:
        """Seconds to start, and peak bytes: ours, then the peer's. Ours are the whole process's."""
        rows = []
        for _ in range(STARTS):
            start = time.perf_counter()
            subprocess.check_output(self.ours("tuned", "--iter=0", "--fake-first"))
            seconds = time.perf_counter() - start
            peak = self.work / "peak"
            subprocess.check_output(["time", "-f%M", "-o", peak, *self.ours("tuned", "--iter=2")])
            peer = [sys.executable, __file__, "--start-peer", f"--threads={self.threads}"]
            theirs = json.loads(subprocess.check_output([*peer, self.model]))
            rows.append((seconds, int(peak.read_text()) * 1024, *theirs))
        return [statistics.median(column) for column in zip(*rows, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--budget", default="10m", help="for tuning each model; 0 for no tuning")
    parser.add_argument("--rounds", type=int, default=11)
    parser.add_argument("--work", type=Path, help="for the stores")
    parser.add_argument("--start-peer", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.start_peer:
        start_peer(args.models[0], args.threads)
        return

    print(f"ONNX Runtime {ort.__version__}, {args.threads} threads, a budget of {args.budget}")
    print("model          its ms untuned  tuned    error   start ms, its   peak MB, its")
    ratios = []
    for model in args.models:
        contest = Contest(model, args.threads, args.work)
        if args.budget != "0":
            tuning = contest.ours("tuned", "--tune-only", "--quiet", f"--budget={args.budget}")
            subprocess.check_output(tuning)
        peer, untuned, tuned = contest.race(args.rounds)
        start, peak, its_start, its_peak = contest.starts()
        ratios.append((untuned, tuned))
        print(
            f"{model.stem:14}{peer * 1e3:7.2f}{untuned:8.2f}{tuned:7.2f}{contest.difference:9.1e}"
            f"{start * 1e3:11.0f}{its_start * 1e3:5.0f}{peak / 1e6:10.0f}{its_peak / 1e6:5.0f}",
            flush=True,
        )
    untuned, tuned = (statistics.geometric_mean(column) for column in zip(*ratios, strict=True))
    print(f"geometric mean{untuned:15.2f}{tuned:7.2f}")


if __name__ == "__main__":
    main()
