"""Exports tables for several GPUs, and has the loading functions in vLLM's wheel read each one.

vLLM cannot be imported without a GPU's libraries, so only those functions are run, with the GPU's
name, the environment and the log filled in. vLLM's own tables are out of their reach.
"""

import argparse
import ast
import functools
import json
import os
import re
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest import mock

# The model to ask for, and the name that the driver reports.
GPUS = {
    "cuda -model=l4": "NVIDIA L4",
    "cuda -model=rtx3090": "NVIDIA GeForce RTX 3090",
    "cuda -model=rtx5090": "NVIDIA GeForce RTX 5090",
    "cuda -model=a100-pcie-40gb": "NVIDIA A100-PCIE-40GB",
    "cuda -model=h100": "NVIDIA H100 80GB HBM3",
    "cuda -model=h200-nvl": "NVIDIA H200 NVL",
    "rocm -model=mi355x": "AMD Instinct MI355X",
    "opencl -model=arc-pro-b60": "Intel(R) Arc(TM) Pro B60 Graphics",
}
FUNCTIONS = {
    "vllm/utils/platform_utils.py": {"get_device_name_as_file_name"},
    "vllm/model_executor/layers/fused_moe/fused_moe.py": {
        "get_config_file_name",
        "get_moe_configs",
    },
}
MOE_NAME = re.compile(
    r"E=(\d+),N=(\d+),device_name=[^,]+(?:,dtype=(\w+))?(?:,block_shape=\[(\d+),(\d+)\])?\.json"
)


def loader(wheel: zipfile.ZipFile, folder: Path) -> Any:
    scope: dict[str, Any] = {
        **{module.__name__: module for module in (functools, json, os, re)},
        "Any": Any,
        "cache": functools.cache,
        "envs": SimpleNamespace(VLLM_TUNED_CONFIG_FOLDER=str(folder), VLLM_BATCH_INVARIANT=False),
        "logger": mock.Mock(),
        "__file__": str(folder / "absent" / "fused_moe.py"),
    }
    for path, names in FUNCTIONS.items():
        tree = ast.parse(wheel.read(path))
        tree.body = [n for n in tree.body if isinstance(n, ast.FunctionDef) and n.name in names]
        exec(compile(tree, path, "exec"), scope)
    return scope["get_moe_configs"]


def count_loaded(wheel: zipfile.ZipFile, folder: Path) -> tuple[int, int]:
    """How many of the MoE tables for Triton vLLM finds and reads as written, and of how many."""
    get_moe_configs = loader(wheel, folder)
    paths = [path for path in folder.glob("E=*") if "backend=" not in path.name]
    loaded = 0
    for path in paths:
        if match := MOE_NAME.fullmatch(path.name):
            experts, n, dtype, *block = match.groups()
            table = json.loads(path.read_text())
            found = get_moe_configs(int(experts), int(n), dtype, *(int(b or 0) for b in block))
            loaded += found == {int(m): config for m, config in table.items() if m.isdigit()}
    return loaded, len(paths)


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/search/vllm-loading", description=__doc__)
    parser.add_argument("wheel", type=zipfile.ZipFile, help="from `pip download --no-deps vllm`")
    parser.add_argument("tables", type=Path, help="a folder of vLLM's tables")
    args = parser.parse_args()
    subprocess.run(["autotune", "import", args.tables], check=True)
    missed = 0
    for target, name in GPUS.items():
        platforms = mock.Mock(**{"current_platform.get_device_name.return_value": name})
        with (
            tempfile.TemporaryDirectory() as folder,
            mock.patch.dict(sys.modules, {"vllm": mock.Mock(), "vllm.platforms": platforms}),
        ):
            words = ["export", "--format", "vllm", "--target", target, "-o", folder, "--json"]
            counts = subprocess.check_output(["autotune", *words], text=True).strip()
            loaded, count = count_loaded(args.wheel, Path(folder))
        print(f"{name:34} vLLM read {loaded:3} of {count:3} MoE tables  {counts}")
        missed += count - loaded
    sys.exit(missed > 0)


if __name__ == "__main__":
    main()
