"""ONNX models, compiled by `autotune compile` and called with NumPy arrays."""

import ctypes
import os
import subprocess
import tempfile
import threading
import uuid
import weakref
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from . import programs
from .command import CODES
from .errors import Error, log

MAX_RANK = 12
Size = int | str | range | Sequence[int]


class _Tensor(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("type", ctypes.c_char_p),
        ("element_bytes", ctypes.c_size_t),
        ("rank", ctypes.c_int),
        ("shape", ctypes.c_int64 * MAX_RANK),
    )


class _OpenSize(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("least", ctypes.c_int64),
        ("most", ctypes.c_int64),
        ("input", ctypes.c_int),
        ("axis", ctypes.c_int),
    )


def _load(path: Path) -> ctypes.CDLL:
    """By a new name, since for a known one the loader gives the old code of a replaced file."""
    with tempfile.TemporaryDirectory(prefix=f"autotune-{uuid.uuid4().hex}") as folder:
        link = Path(folder, path.name)
        link.symlink_to(path.absolute())
        return ctypes.CDLL(str(link))


class _Library:
    """One handle of a compiled model. Threads take turns on it."""

    def __init__(self, path: Path, threads: int) -> None:
        self.name = path.stem.removeprefix("lib")
        try:
            self.code = _load(path)
            self.function("open").restype = ctypes.c_void_p
        except (OSError, AttributeError) as error:
            raise Error(f"{path} is no compiled model: {error}", "bad_input") from None
        self.function("error").restype = ctypes.c_char_p
        self.inputs = self.table("inputs", _Tensor)
        self.outputs = self.table("outputs", _Tensor)
        self.sizes = self.table("sizes", _OpenSize)
        weights = os.fsencode(path.with_name(f"{self.name}.weights"))
        self.handle = ctypes.c_void_p(self.function("open")(weights, threads))
        if not self.handle:
            raise self.error()
        # At exit, another thread may still be in a run.
        weakref.finalize(self, self.function("close"), self.handle).atexit = False
        self.lock = threading.Lock()

    def function(self, name: str) -> Any:
        return getattr(self.code, f"{self.name}_{name}")

    def table(self, name: str, kind: type[ctypes.Structure]) -> list[Any]:
        first = ctypes.pointer(kind.in_dll(self.code, f"{self.name}_{name}"))
        entries: list[Any] = []
        while first[len(entries)].name is not None:
            entries.append(first[len(entries)])
        return entries

    def error(self) -> Error:
        return Error(self.function("error")().decode(errors="replace"), "bad_input")

    def shape(self, side: str, index: int, sizes: Any) -> tuple[int, ...]:
        shape = (ctypes.c_int64 * MAX_RANK)()
        rank = self.function(f"{side}_shape")(sizes, ctypes.c_size_t(index), shape)
        if rank < 0:
            raise self.error()
        return tuple(shape[:rank])

    def run(self, given: Mapping[str, Any]) -> dict[str, Any]:
        names = [os.fsdecode(tensor.name) for tensor in self.inputs]
        if set(given) != set(names):
            raise Error(f"the model's inputs are {names}, not {list(given)}", "bad_input")
        inputs = [_as_input(given[n], t) for n, t in zip(names, self.inputs, strict=True)]
        values = [inputs[size.input].shape[size.axis] for size in self.sizes]
        sizes = (ctypes.c_int64 * len(values))(*values)
        for index, array in enumerate(inputs):
            if array.shape != (shape := self.shape("input", index, sizes)):
                raise Error(f"'{names[index]}' is {array.shape}, and must be {shape}", "bad_input")
        outputs = {
            os.fsdecode(tensor.name): _numpy().empty(self.shape("output", i, sizes), _type(tensor))
            for i, tensor in enumerate(self.outputs)
        }
        in_order = [outputs[os.fsdecode(tensor.name)] for tensor in self.outputs]
        with self.lock:
            if self.function("run")(self.handle, sizes, _pointers(inputs), _pointers(in_order)):
                raise self.error()
        return outputs


def _numpy() -> Any:
    """Only models need it, and it is slow to import."""
    return __import__("numpy")


def _type(tensor: _Tensor) -> Any:
    try:
        return _numpy().dtype(tensor.type.decode())
    except TypeError:
        raise Error(f"NumPy has no {tensor.type.decode()}; import ml_dtypes", "bad_input") from None


def _as_input(value: Any, tensor: _Tensor) -> Any:
    """Floats may be rounded, but an integer keeps its value."""
    given, name = _numpy().asarray(value), os.fsdecode(tensor.name)
    array = given.astype(_type(tensor), order="C", copy=False)
    if array.dtype.kind in "biu" and array.dtype != given.dtype and (array != given).any():
        raise Error(f"'{name}' has values that are no {array.dtype}", "bad_input")
    if array.ndim != tensor.rank:
        raise Error(f"'{name}' has {array.ndim} axes, and must have {tensor.rank}", "bad_input")
    return array


def _pointers(arrays: Sequence[Any]) -> Any:
    return (ctypes.c_void_p * len(arrays))(*(array.ctypes.data for array in arrays))


def _spell(size: Size) -> str:
    if isinstance(size, range):
        return f"{size.start}..{size.stop - 1}"
    if isinstance(size, str) or not isinstance(size, Iterable):
        return str(size)
    return f"[{','.join(map(str, size))}]"


class Model:
    """An ONNX file, or the libNAME.so that `autotune compile` made of one.

    `shape` is as --shape: {"batch": 1, "seq": "1..512"}. Without it, the model is compiled for the
    shapes of each new set of inputs. Other keywords are options of `autotune compile`.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        shape: Mapping[str, Size] | None = None,
        *,
        threads: int = 1,
        **options: Any,
    ) -> None:
        self._path = Path(path).absolute()
        self._threads = threads
        self._options = {"multithread": threads or None, **options}
        self._by_shapes: dict[frozenset[Any], _Library] = {}
        self._library = None
        if not self._path.exists():
            raise Error(f"there is no file {path}", "bad_input")
        if self._path.suffix == ".so":
            self._library = _Library(self._path, threads)
        elif shape is not None:
            self._library = self._compile(shape.items())

    def run(self, inputs: Mapping[str, Any]) -> dict[str, Any]:
        """Gives new arrays by name, in the order of the model's outputs."""
        if self._library:
            return self._library.run(inputs)
        shapes = frozenset((name, _numpy().shape(value)) for name, value in inputs.items())
        if shapes not in self._by_shapes:
            self._by_shapes[shapes] = self._compile(shapes)
        return self._by_shapes[shapes].run(inputs)

    def _compile(self, shapes: Iterable[tuple[str, Size]]) -> _Library:
        words = [programs.find("autotune"), "compile", str(self._path)]
        words += [f"--shape={name}={_spell(size)}" for name, size in shapes]
        for name, value in self._options.items():
            if value is not None and value is not False:
                flag = "--" + name.replace("_", "-")
                words.append(flag if value is True else f"{flag}={value}")
        # What is mapped outlives the directory.
        with tempfile.TemporaryDirectory(prefix="autotune-") as folder:
            done = subprocess.run(
                [*words, "-o", folder], capture_output=True, errors="replace", check=False
            )
            message = done.stderr.strip().removeprefix("autotune: ")
            if done.returncode != 0:
                raise Error(message, CODES.get(done.returncode, "failed"))
            if message:
                log.warning("autotuned: %s", message)
            return _Library(Path(folder, "libnet.so"), self._threads)
