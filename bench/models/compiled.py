"""Compiled models on one thread, with default configs, and with their files in the page cache."""

import argparse
import json
import statistics
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from race import open_session

from autotuned.model import Model

LENGTHS = (16, 37, 128, 384)
STARTS = 5
TURNS = 15


def own_bytes(field: str) -> int:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) * 1024 for line in lines if line.startswith(field))


def feed_for(model: str, length: int = 128) -> dict[str, Any]:
    random = np.random.default_rng(0)
    if model == "resnet18":
        return {"image": random.standard_normal((1, 3, 224, 224), np.float32)}
    ids = random.integers(1000, 20000, (1, length))
    return {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}


def start(model: str, path: Path) -> None:
    """In a new process. Python and the imported libraries count neither as time nor as memory."""
    feed = feed_for(model)
    before, begin = own_bytes("VmRSS"), time.perf_counter()
    run = Model(path).run if path.suffix == ".so" else partial(open_session(path, 1).run, None)
    run(feed)
    print(json.dumps([time.perf_counter() - begin, own_bytes("VmHWM") - before]))


def compile_model(zoo: Path, work: Path, model: str, length: object) -> Path:
    folder = work / f"{model}-{length}"
    words = ["autotune", "compile", f"{zoo}/{model}/model.onnx", f"--store={work}/store"]
    words += [f"--shape=batch_size=1,sequence_length={length}"] if model == "minilm" else []
    if not (folder / "net.weights").exists():
        subprocess.check_output([*words, "--multithread=1", f"--output={folder}"])
    return folder / "libnet.so"


def race_starts(model: str, *paths: Path) -> None:
    command = [sys.executable, "-B", __file__, f"--start={model}"]
    turns = [
        [
            figure
            for path in paths
            for figure in json.loads(subprocess.check_output([*command, path]))
        ]
        for _ in range(STARTS)
    ]
    ours, our_peak, theirs, their_peak = map(statistics.median, zip(*turns, strict=True))
    print(
        f"{model}: a first result in {ours * 1e3:.0f} ms and {our_peak / 1e6:.0f} MB; "
        f"ONNX Runtime, {theirs * 1e3:.0f} ms and {their_peak / 1e6:.0f} MB",
        flush=True,
    )


def seconds_of(model: Model, feed: dict[str, Any]) -> float:
    model.run(feed)
    begin = time.perf_counter()
    model.run(feed)
    return time.perf_counter() - begin


def race_length(length: int, open_model: Model, fixed: Model, peer: Any) -> None:
    feed = feed_for("minilm", length)
    (result,), (expected,) = open_model.run(feed).values(), peer.run(None, feed)
    error = np.abs(result - expected).max() / np.abs(expected).max()
    turns = [(seconds_of(open_model, feed), seconds_of(fixed, feed)) for _ in range(TURNS)]
    print(
        f"length {length}: {statistics.median(a for a, _ in turns) * 1e3:.2f} ms, "
        f"{statistics.median(a / b for a, b in turns):.3f} of the fixed time; error {error:.0e}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("zoo", type=Path)
    parser.add_argument("--work", type=Path, help="for the libraries")
    parser.add_argument("--start", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.start:
        start(args.start, args.zoo)
        return

    library = partial(compile_model, args.zoo, args.work)
    for model in ("minilm", "resnet18"):
        race_starts(model, library(model, 128), args.zoo / model / "model.onnx")
    open_model = Model(library("minilm", "1..512"))
    peer = open_session(args.zoo / "minilm/model.onnx", 1)
    for length in LENGTHS:
        race_length(length, open_model, Model(library("minilm", length)), peer)


if __name__ == "__main__":
    main()
