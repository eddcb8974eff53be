"""Cuts through the built-in gemm's spaces, in a form that both tuners take. None has a default."""

import json
import math
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from recordings import Config

KERNELS = Path(__file__).resolve().parents[2] / "kernels"


def autotune(*words: str) -> str:
    return subprocess.run(["autotune", *words], check=True, capture_output=True, text=True).stdout


@dataclass
class Space:
    on_opencl: bool
    shape: dict[str, int]
    params: dict[str, list[int]]
    constraints: list[str]

    @property
    def words(self) -> list[str]:
        sizes = [f"{name}={size}" for name, size in self.shape.items()]
        return [*sizes, "--device", "opencl:0" if self.on_opencl else "cpu"]

    def default(self) -> Config:
        """Of the built-in task. It may be the best that is known."""
        config: Config = json.loads(autotune("get", "gemm", *self.words, "--json"))["config"]
        return config

    def source(self) -> str:
        text = autotune("get", "gemm", *self.words, "--format", "source")
        return re.sub(rf"^#define ({'|'.join(self.params)}) .*\n", "", text, flags=re.M)

    def write_task(self, folder: Path) -> Path:
        shutil.copytree(KERNELS, folder / "kernels", dirs_exist_ok=True)
        path = folder / "kernels" / "gemm" / ("opencl.json" if self.on_opencl else "cpu.json")
        task: dict[str, Any] = json.loads(path.read_text())
        task |= {"name": "live", "params": self.params, "constraints": self.constraints}
        del task["default"]
        path.write_text(json.dumps(task))
        return path

    def groups(self, config: Config) -> tuple[int, int]:
        rows = math.ceil(self.shape["m"] / (config["WY"] * config["MR"]))
        columns = math.ceil(self.shape["n"] / (config["WX"] * config["NV"] * config["VW"]))
        return (rows, columns) if config["ROWS_FIRST"] else (columns, rows)


def c_space(is_wide: bool, vector_bytes: int, registers: int) -> Space:
    params = {
        "DOT": [0],
        "VEC": [vector_bytes],
        "MR": [2, 3, 4, 5, 6, 8, 12, 14],
        "NV": [1, 2, 3, 4, 6],
        "KC": [64, 128, 256, 2048],
        "MC": [4096],
        "NC": [64, 256, 4096],
        "PACK_A": [0, 1],
        "PACK_B": [0, 2, 1],
        "ROWS_OUTSIDE": [0, 1],
        "KU": [1],
        "PREFETCH_B": [0],
        "PREFETCH_C": [0],
        "THREADS": [1],
        "SPLIT": [0],
    }
    constraints = [f"MR * NV + NV + 1 <= {registers}", f"8 * MR * NV >= {3 * registers}"]
    if is_wide:
        params["VEC"] = [size for size in (16, 32, 64) if size <= vector_bytes]
        params["MR"] = [1, 2, 3, 4, 6, 8, 12, 14]
        params["KC"] = [8, 16, 32, 64, 128, 256, 2048]
        params["MC"] = [24, 96, 4096]
        constraints = [f"MR * NV <= {3 * registers // 2}"]
    return Space(False, {"m": 336, "n": 768, "k": 512}, params, constraints)


def opencl_space(is_wide: bool, vector_bytes: int, registers: int) -> Space:
    widths = [width for width in (1, 2, 4, 8, 16) if 4 * width <= vector_bytes]
    params = {
        "LOCAL_TILES": [0],
        "VW": widths if is_wide else widths[-2:],
        "NV": [1, 2, 3, 4],
        "MR": [1, 2, 3, 4, 5, 6, 8, 12],
        "WX": [1, 2, 4, 8] if is_wide else [1, 2, 8],
        "WY": [1, 2, 4, 8] if is_wide else [1, 8],
        "KT": [8],
        "PAD": [0],
        "ROWS_FIRST": [0, 1],
    }
    constraints = [] if is_wide else [f"MR * NV + NV + 1 <= {registers}"]
    return Space(True, {"m": 240, "n": 384, "k": 256}, params, constraints)


NAMES = ("c", "c-wide", "opencl", "opencl-wide")


def space_named(name: str) -> Space:
    """A narrow one has only tiles that suit this CPU. A wide one lacks that knowledge."""
    target = json.loads(autotune("target", "--json"))
    make = opencl_space if name.startswith("opencl") else c_space
    return make(name.endswith("wide"), target["vector_bytes"], target["vector_registers"])
