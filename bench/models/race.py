"""Whole models against ONNX Runtime and OpenVINO, on the CPU and with all their optimisations.

A model is a folder as in ONNX's test data: model.onnx, and its inputs and outputs in
test_data_set_0. Every run of ours must give those outputs, within 0.001 of the largest, or 0.1 if
it is quantised.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import onnx
import onnxruntime
import openvino

TURN_SECONDS = 0.2
WARM_UPS = 2
# The peers' threads spin for a while after a run, and would take a core from the next turn.
PAUSE_SECONDS = 0.05
QUANTISERS = {"QuantizeLinear", "DynamicQuantizeLinear"}

Feed = dict[str, Any]
Inference = Callable[[], object]


def open_session(model: Path, threads: int) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def open_onnx_runtime(model: Path, feed: Feed, threads: int) -> Inference:
    session = open_session(model, threads)
    return lambda: session.run(None, feed)


def open_openvino(model: Path, feed: Feed, threads: int) -> Inference:
    """It gets the shapes beforehand, as we do. Left alone, it would choose bfloat16."""
    core = openvino.Core()
    network = core.read_model(model)
    network.reshape({name: list(array.shape) for name, array in feed.items()})
    options = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": threads,
        "INFERENCE_PRECISION_HINT": "f32",
    }
    request = core.compile_model(network, "CPU", options).create_infer_request()
    return lambda: request.infer(feed, share_inputs=True, share_outputs=True)


def median_time(inference: Inference, iterations: int) -> float:
    # OpenVINO pins the thread that calls it, and our process would inherit that.
    cores, times = os.sched_getaffinity(0), []
    for _ in range(WARM_UPS + iterations):
        start = time.perf_counter()
        inference()
        times.append(time.perf_counter() - start)
    os.sched_setaffinity(0, cores)
    time.sleep(PAUSE_SECONDS)
    return statistics.median(times[WARM_UPS:])


@dataclass
class Contest:
    folder: Path
    threads: int
    store: Path

    def __post_init__(self) -> None:
        model, data = self.folder / "model.onnx", self.folder / "test_data_set_0"
        tensors = [onnx.load_tensor(path) for path in sorted(data.glob("input_*.pb"))]
        feed = {tensor.name: onnx.numpy_helper.to_array(tensor).copy() for tensor in tensors}
        nodes = onnx.load(model, load_external_data=False).graph.node
        self.is_quantised = any(node.op_type in QUANTISERS for node in nodes)
        openers = (open_onnx_runtime, open_openvino)
        self.peers = [open_peer(model, feed, self.threads) for open_peer in openers]
        self.iterations = max(3, round(TURN_SECONDS / median_time(self.peers[0], 1)))
        self.command = ["autotune", "run", str(model), f"--expect={data}", "--json", "--quiet"]
        self.command += [f"--multithread={self.threads}", f"--store={self.store}"]
        self.command += [f"--tolerance={0.1 if self.is_quantised else 0.001}"]

    def time_ours(self) -> float:
        options = [f"--iter={self.iterations}", f"--warmup-iter={WARM_UPS}", "--copy-to-host"]
        report = json.loads(subprocess.check_output([*self.command, *options]))
        return float(statistics.median(report["iteration_seconds"]))

    def start(self, kernel_cache: str) -> float:
        """The whole process, up to its first result."""
        environment = os.environ | {"AUTOTUNE_KERNEL_CACHE": kernel_cache}
        start = time.perf_counter()
        subprocess.check_output([*self.command, "--iter=0", "--warmup-iter=1"], env=environment)
        return time.perf_counter() - start

    def race(self, rounds: int) -> list[float]:
        """Our time, and our speed over each peer's. Our turn is between theirs."""
        turns = []
        for _ in range(rounds):
            first = median_time(self.peers[0], self.iterations)
            ours = self.time_ours()
            turns.append((ours, first / ours, median_time(self.peers[1], self.iterations) / ours))
        return [statistics.median(column) for column in zip(*turns, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--budget", help="for tuning each model first; by default, no tuning")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--work", type=Path, required=True, help="for the stores")
    args = parser.parse_args()

    print(f"ONNX Runtime {onnxruntime.__version__}, OpenVINO {openvino.__version__}")
    print(f"{'model':22}      ms   x ORT    x OV  x faster  first start, s  later")
    ratios: dict[str, list[float]] = {}
    for folder in args.models:
        contest = Contest(folder, args.threads, args.work / f"store-{folder.name}")
        if args.budget:
            subprocess.check_output([*contest.command, "--tune-only", f"--budget={args.budget}"])
        with tempfile.TemporaryDirectory(dir=args.work) as cache:
            first, later = contest.start(cache), contest.start(cache)
            os.environ["AUTOTUNE_KERNEL_CACHE"] = cache
            seconds, *speeds = contest.race(args.rounds)
        ratios.setdefault("int8" if contest.is_quantised else "float32", []).append(min(speeds))
        print(
            f"{folder.name:22}{seconds * 1e3:8.2f}{speeds[0]:8.2f}{speeds[1]:8.2f}"
            f"{min(speeds):10.2f}{first:16.2f}{later:7.2f}",
            flush=True,
        )
    for kind, all_of_kind in ratios.items():
        mean = statistics.geometric_mean(all_of_kind)
        print(f"{kind}: geometric mean {mean:.2f}, worst {min(all_of_kind):.2f}")


if __name__ == "__main__":
    main()
