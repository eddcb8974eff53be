"""Builds the wheel, as pip asks (PEP 517): the package, with the engine installed inside it.

The engine is compiled in build/wheel. With BUILD_DIR set, that build is used as it is configured.
"""

import base64
import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

ROOT = Path(__file__).resolve().parent.parent
# The host's own C library must be used, since its drivers and its compiler's output need it.
GLIBC = re.compile(r"lib(c|m|mvec|dl|pthread|resolv|rt|util)\.so")
# Of an installation, the rest is for a system: units, manuals, settings.
KEPT = ["bin", "libexec", "share/autotuned"]


def get_requires_for_build_wheel(config_settings: Any = None) -> list[str]:
    return [] if shutil.which("patchelf") else ["patchelf"]


def build_wheel(
    wheel_directory: str, config_settings: Any = None, metadata_directory: str | None = None
) -> str:
    with tempfile.TemporaryDirectory() as work:
        tree = Path(work, "wheel")
        ignored = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / "python/autotuned", tree / "autotuned", ignore=ignored)
        engine = tree / "autotuned/engine"
        install_engine(Path(work, "installed"), engine)
        glibc = oldest_glibc(make_relocatable(engine))
        tag = f"py3-none-manylinux_{glibc}_{platform.machine()}"
        write_metadata(tree, tag)
        name = f"{release()}-{tag}.whl"
        write_archive(tree, Path(wheel_directory, name))
    return name


def build_sdist(sdist_directory: str, config_settings: Any = None) -> str:
    """Of the last commit."""
    name = f"{release()}.tar.gz"
    info = f"--add-virtual-file={release()}/PKG-INFO:{metadata()}"
    archive = Path(sdist_directory, name).resolve()
    output("git", "-C", ROOT, "archive", f"--prefix={release()}/", info, "-o", archive, "HEAD")
    return name


def output(*words: str | Path) -> str:
    return subprocess.check_output(words, text=True, env={**os.environ, "LC_ALL": "C"})


def install_engine(staging: Path, engine: Path) -> None:
    build = Path(os.environ.get("BUILD_DIR") or ROOT / "build/wheel")
    if not (build / "Makefile").exists():
        if not shutil.which("autoreconf"):
            sys.exit("Building the engine needs the packages of `scripts/install-packages build`")
        environment = {"CFLAGS": "-O2", **os.environ, "BUILD_DIR": str(build)}
        subprocess.run([ROOT / "scripts/build"], env=environment, check=True)
    # The programs find each other and the built-in tasks relative to themselves.
    folders = ["bindir=/bin", "libexecdir=/libexec", "datadir=/share", f"DESTDIR={staging}"]
    output("make", "-s", "-C", build, f"-j{len(os.sched_getaffinity(0))}")
    output("make", "-s", "-C", build, "install", *folders)
    for folder in KEPT:
        shutil.copytree(staging / folder, engine / folder)


def is_elf(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def make_relocatable(engine: Path) -> list[Path]:
    """Copies the libraries in, has each file look for them there, and returns all those files."""
    libraries = engine / "lib"
    libraries.mkdir(exist_ok=True)
    listing = output("ldd", *filter(is_elf, engine.rglob("*")))
    for name, path in set(re.findall(r"(\S+) => (.+) \(0x", listing)):
        if not GLIBC.match(name):
            shutil.copyfile(path, libraries / name)
    files = list(filter(is_elf, engine.rglob("*")))
    for file in files:
        output("strip", "--strip-unneeded", file)
        way = os.path.relpath(libraries, file.parent)
        output("patchelf", "--set-rpath", f"$ORIGIN/{way}", file)
    return files


def oldest_glibc(files: list[Path]) -> str:
    minors = re.findall(r" GLIBC_2\.(\d+)", output("objdump", "-p", *files))
    return f"2_{max(map(int, minors))}"


def project() -> dict[str, Any]:
    fields: dict[str, Any] = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    (version,) = re.findall(r"AC_INIT\(\[\w+\], \[(.+?)\]", (ROOT / "configure.ac").read_text())
    return {**fields, "version": version}


def release() -> str:
    return "{name}-{version}".format_map(project())


def metadata() -> str:
    fields = project()
    head = (
        "Metadata-Version: 2.2\n"
        "Name: {name}\n"
        "Version: {version}\n"
        "Summary: {description}\n"
        "Requires-Python: {requires-python}\n"
        "Description-Content-Type: text/markdown\n\n"
    ).format_map(fields)
    return head + Path(ROOT, fields["readme"]).read_text(encoding="utf-8")


def write_metadata(tree: Path, tag: str) -> None:
    info = tree / f"{release()}.dist-info"
    info.mkdir()
    scripts = "".join(f"{name} = {entry}\n" for name, entry in project()["scripts"].items())
    (info / "METADATA").write_text(metadata(), encoding="utf-8")
    (info / "entry_points.txt").write_text(f"[console_scripts]\n{scripts}")
    (info / "WHEEL").write_text(
        f"Wheel-Version: 1.0\nGenerator: autotuned\nRoot-Is-Purelib: false\nTag: {tag}\n"
    )
    record = "".join(record_line(tree, file) for file in files_in(tree))
    (info / "RECORD").write_text(f"{record}{info.name}/RECORD,,\n")


def files_in(tree: Path) -> Iterator[Path]:
    return filter(Path.is_file, sorted(tree.rglob("*")))


def record_line(tree: Path, file: Path) -> str:
    content = file.read_bytes()
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{file.relative_to(tree)},sha256={digest},{len(content)}\n"


def write_archive(tree: Path, path: Path) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for file in files_in(tree):
            archive.write(file, file.relative_to(tree))
