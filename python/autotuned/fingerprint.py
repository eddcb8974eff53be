"""Digests and labels that are the same in every process."""

import contextlib
import dis
import functools
import hashlib
import linecache
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

# Wherever they are installed, they are no part of the program.
LIBRARIES = {"autotuned", "numpy", "torch", "triton"}


def digest(value: object) -> str:
    return hashlib.blake2b(ascii(value).encode(), digest_size=8).hexdigest()


def label(value: object) -> str:
    """Its repr, without what differs between processes."""
    if isinstance(value, set | frozenset):
        return "{" + ", ".join(sorted(map(label, value))) + "}"
    if callable(value) and hasattr(value, "__qualname__"):
        return str(value.__qualname__)
    return re.sub(r" at 0x[0-9a-f]+", "", ascii(value))


def full_name(function: object) -> str:
    while isinstance(function, functools.partial):
        function = function.func
    named: Any = function if hasattr(function, "__qualname__") else type(function)
    module = getattr(named, "__module__", None) or "builtins"
    # multiprocessing imports the main script under another name.
    return f"{module.replace('__mp_main__', '__main__')}.{named.__qualname__}".replace(
        "<locals>.", ""
    )


def source_digest(*roots: object) -> str:
    """Of these callables, and of the functions of the same program that they refer to by name."""
    parts: list[object] = []
    for function in _reachable(roots):
        parts += _describe(function)
        # What a Triton kernel may read of its module.
        parts += [
            label(e) for e in _variables(function).values() if type(e).__name__ == "constexpr"
        ]
    return digest(parts)


@dataclass(eq=False)
class Variable:
    name: str
    home: dict[str, Any] | CellType

    def get(self) -> Any:
        return self.home.get(self.name) if isinstance(self.home, dict) else self.home.cell_contents

    def set(self, value: object) -> None:
        if isinstance(self.home, dict):
            self.home[self.name] = value
        else:
            self.home.cell_contents = value


def outer_variables(*roots: object) -> Iterable[Variable]:
    """The globals and closed-over variables that those same functions name."""
    found = {}
    for function in _reachable(roots):
        cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        for name in _variables(function):
            home = cells.get(name, function.__globals__)
            found[name, id(home)] = Variable(name, home)
    return found.values()


def enclosed_constants(function: object) -> dict[str, Any]:
    """The closed-over integers, strings and tuples that it never assigns to."""
    if not isinstance(function, FunctionType) or not function.__closure__:
        return {}
    steps = (step for code in _nested(function.__code__) for step in dis.get_instructions(code))
    assigned = {step.argval for step in steps if step.opname == "STORE_DEREF"}
    names = set(function.__code__.co_freevars) - assigned
    variables = _variables(function).items()
    return {name: e for name, e in variables if name in names and isinstance(e, int | str | tuple)}


def _reachable(roots: Iterable[object]) -> Iterator[FunctionType]:
    pending = [function for root in roots for function in _functions_in(root)]
    packages = {_package(function) for function in pending}
    seen = set()
    while pending:
        if (function := pending.pop()) not in seen:
            seen.add(function)
            yield function
            for value in _referred_to(function, packages):
                pending += [each for each in _functions_in(value) if _is_own(each, packages)]


def _functions_in(value: object) -> Iterator[FunctionType]:
    """The Python code that a call of `value` runs, through any wrappers."""
    if isinstance(value, FunctionType):
        yield value
    elif isinstance(value, type):
        for base in value.__mro__:
            yield from (each for each in vars(base).values() if isinstance(each, FunctionType))
    elif isinstance(value, functools.partial):
        yield from _functions_in(value.func)
    elif isinstance(value, MethodType):
        yield from _functions_in(value.__func__)
    elif callable(value):
        # Triton's kernels keep their function in `fn`, and Numba's in `py_func`.
        state = getattr(value, "__dict__", {})
        wrapped = [state[name] for name in ("__wrapped__", "fn", "py_func") if name in state]
        for inner in wrapped or [type(value)]:
            yield from _functions_in(inner)


def _describe(function: FunctionType) -> Iterator[object]:
    """The bytecode too, since the source may be missing, or edited since it was imported."""
    codes = list(_nested(function.__code__))
    # Not inspect.getsource(), which first looks through every module that is loaded.
    last = max(line or 0 for code in codes for _, _, line in code.co_lines())
    yield linecache.getlines(codes[0].co_filename)[codes[0].co_firstlineno - 1 : last]
    for code in codes:
        yield code.co_code, code.co_names
        yield [label(each) for each in code.co_consts if not isinstance(each, CodeType)]


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _names_in(function: FunctionType) -> list[str]:
    return [name for code in _nested(function.__code__) for name in code.co_names]


def _variables(function: FunctionType) -> dict[str, Any]:
    scope = function.__globals__
    found = {name: scope[name] for name in _names_in(function) if name in scope}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):
            found[name] = cell.cell_contents
    return found


def _referred_to(function: FunctionType, packages: set[str]) -> Iterator[object]:
    for value in _variables(function).values():
        if isinstance(value, ModuleType) and _is_own(value, packages):
            yield from (vars(value).get(name) for name in _names_in(function))
        yield value
    # What a method calls on `self`.
    if isinstance(owner := function.__globals__.get(function.__qualname__.split(".")[0]), type):
        members = (vars(base).get(name) for base in owner.__mro__ for name in _names_in(function))
        yield from (getattr(each, "__func__", each) for each in members)


def _scope(code: FunctionType | ModuleType) -> dict[str, Any]:
    return code.__globals__ if isinstance(code, FunctionType) else vars(code)


def _package(code: FunctionType | ModuleType) -> str:
    return str(_scope(code).get("__name__")).partition(".")[0]


def _is_own(code: FunctionType | ModuleType, packages: set[str]) -> bool:
    """Whether it is in one of `packages`, or in no installed library."""
    package = _package(code)
    if package in sys.stdlib_module_names or package in LIBRARIES:
        return False
    return package in packages or "-packages/" not in str(_scope(code).get("__file__"))
