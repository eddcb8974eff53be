"""Installs with pip, and runs the result in a root that has nothing but Python."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import BUILD, ROOT

SYSTEM_PYTHON = Path("/usr/bin/python3").resolve()
CHECKS = """
import os, subprocess, sys
import autotuned

@autotuned.autotune({"step": [1, 2]}, shape=lambda values: {"n": len(values)})
def double(values, *, step):
    values[::step] = [2 * value for value in values[::step]]

values = [1, 2]
double(values)
assert values == [2, 4]
assert autotuned.get("gemm", m=64, n=64, k=64).config
if sys.argv[1] == "writable":
    command = ["/site/bin/autotune", "get", "__main__.double", "n=2", "--require", "exact"]
    subprocess.run([sys.executable, *command, "--format", "env"], check=True)
"""


def pip(*words):
    """With the build that is under test, so that nothing is compiled."""
    environment = os.environ | {"BUILD_DIR": str(BUILD), "PYTHONPATH": ""}
    subprocess.run([sys.executable, "-m", "pip", "-q", *words], env=environment, check=True)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    pip("wheel", "--no-index", "--wheel-dir", folder, ROOT)
    (wheel,) = folder.glob("autotuned-*-py3-none-manylinux_2_*.whl")
    pip("install", "--no-index", "--no-compile", "--target", folder / "site", wheel)
    return folder / "site"


@pytest.fixture(scope="module")
def in_bare_root(site, tmp_path_factory):
    if os.geteuid() != 0:
        pytest.skip("it needs root")
    root = tmp_path_factory.mktemp("root")
    library = Path("/usr/lib", SYSTEM_PYTHON.name)
    listing = subprocess.check_output(["ldd", SYSTEM_PYTHON], text=True)
    for file in [SYSTEM_PYTHON, *map(Path, re.findall(r"(/\S+) \(0x", listing))]:
        (root / file.parent.relative_to("/")).mkdir(parents=True, exist_ok=True)
        shutil.copy(file, root / file.relative_to("/"))
    # The rest of the C library.
    for name in ("libpthread.so.0", "libdl.so.2", "librt.so.1", "libresolv.so.2"):
        libc = Path(re.search(r"(/\S+/libc\.so\.6)", listing)[1])
        shutil.copy(libc.with_name(name), root / libc.parent.relative_to("/"))
    shutil.copytree(library, root / library.relative_to("/"), symlinks=True)
    shutil.copytree(site, root / "site")
    for folder in ("dev", "proc", "sys", "tmp", "home"):
        (root / folder).mkdir()
    (root / "checks.py").write_text(CHECKS)

    def run(home):
        script = f"""
            mount --rbind /dev dev && mount --rbind /sys sys && mount -t proc none proc &&
            mount -t tmpfs -o {"rw" if home == "writable" else "ro"} none home &&
            exec env -i HOME=/home PYTHONPATH=/site {shutil.which("chroot")} . "$@"
        """
        namespaces = ["unshare", "--mount", "--net", "--pid", "--fork", "--kill-child"]
        words = [*namespaces, "sh", "-c", script, "sh", SYSTEM_PYTHON, "/checks.py", home]
        result = subprocess.run(words, cwd=root, capture_output=True, text=True, timeout=120)
        assert result.returncode == 0, result.stderr
        return result

    return run


def test_the_wheel_needs_only_python(in_bare_root):
    result = in_bare_root("writable")
    assert result.stdout == "step=1\n"
    assert "values[1] is 2, but the default's is 4" in result.stderr


def test_a_read_only_home_breaks_nothing(in_bare_root):
    assert "not tuned" in in_bare_root("read-only").stderr


def test_the_wheels_command_tunes_a_built_in_kernel(site):
    words = [site / "bin/autotune", "tune", "gemm", "m=8", "n=8", "k=8", "--trials", "1"]
    environment = os.environ | {"PATH": "/usr/bin", "PYTHONPATH": str(site)}
    assert "config" in subprocess.check_output(words, env=environment, text=True)
    assert (site / "autotuned/py.typed").exists()
