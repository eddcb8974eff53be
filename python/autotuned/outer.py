"""The arrays that a function reaches through global and enclosing variables, at any depth.

A run cannot be given copies of these, so what holds the arrays is restored in place too. Variables
with no arrays are left alone, such as a log of the calls.
"""

import collections
import operator
import sys
import types
from collections.abc import Iterable
from typing import Any

from .arrays import NUMPY, TORCH, kind_of
from .fingerprint import Variable
from .snapshot import Snapshot

# In one variable. What is nearest to it comes first.
MAX_OBJECTS = 100_000
_PLAIN = {bool, int, float, str, bytes, type(None)}


def _is_opaque(value: object) -> bool:
    """Their state is not the program's: classes, modules, loggers, pools and other tuners."""
    package = str(type(value).__module__).partition(".")[0]
    if package in sys.stdlib_module_names:
        return not isinstance(value, types.SimpleNamespace)
    return isinstance(value, type | types.ModuleType) or package in ("autotuned", "triton")


def _explore(variable: Variable) -> tuple[dict[str, Any], list[Any]]:
    """Its arrays by their paths, and its dicts and lists."""
    arrays: dict[str, Any] = {}
    containers: list[Any] = []
    seen: set[int] = set()
    pending = collections.deque([(f"the variable {variable.name}", variable.get())])
    while pending and len(seen) < MAX_OBJECTS:
        path, value = pending.popleft()
        if kind_of(value) in (NUMPY, TORCH):
            arrays[path] = value
        elif id(value) not in seen:
            seen.add(id(value))
            parts: Iterable[tuple[object, object]] = ()
            if isinstance(value, dict):
                items = enumerate([*value.items()])
                parts = ((key if type(key) in _PLAIN else at, e) for at, (key, e) in items)
            elif isinstance(value, list | tuple):
                parts = enumerate(value)
            elif not _is_opaque(value) and isinstance(getattr(value, "__dict__", None), dict):
                pending.append((path, vars(value)))
            pending += ((f"{path}[{key!r}]", e) for key, e in parts if type(e) not in _PLAIN)
            if isinstance(value, dict | list):
                containers.append(value)
    return arrays, containers


def _content(container: Any) -> list[Any]:
    return [*container, *container.values()] if isinstance(container, dict) else [*container]


class _SavedContainer:
    def __init__(self, container: Any) -> None:
        self._container = container
        self._content = _content(container)

    def has_changed(self) -> bool:
        now = _content(self._container)
        return len(now) != len(self._content) or not all(map(operator.is_, now, self._content))

    def restore(self) -> None:
        if isinstance(self._container, list):
            self._container[:] = self._content
            return
        half = len(self._content) // 2
        self._container.clear()
        for key, value in zip(self._content[:half], self._content[half:], strict=True):
            self._container[key] = value


class _SavedVariable:
    def __init__(self, variable: Variable, earlier: Snapshot) -> None:
        self.variable = variable
        self.value = variable.get()
        self.arrays, containers = _explore(variable)
        self._snapshot = Snapshot(self.arrays, earlier)
        self._containers = [*map(_SavedContainer, containers)] if self.arrays else []

    def has_changed(self) -> bool:
        if self.variable.get() is not self.value or self._snapshot.has_changed():
            return True
        return any(each.has_changed() for each in self._containers)

    def restore(self) -> None:
        self.variable.set(self.value)
        self._snapshot.restore()
        for container in self._containers:
            if container.has_changed():
                container.restore()


class OuterState:
    def __init__(self, variables: Iterable[Variable], earlier: Snapshot) -> None:
        """It shares copies of arrays with `earlier`."""
        self._saved = [_SavedVariable(each, earlier) for each in variables]

    def has_arrays(self) -> bool:
        return any(each.arrays for each in self._saved)

    def forget_unchanged(self) -> None:
        """After a run of the default. Other threads may change what the function only reads."""
        self._saved = [each for each in self._saved if each.has_changed()]

    def arrays(self) -> dict[str, Any]:
        """What is now in the places that had arrays at first."""
        found: dict[str, Any] = {}
        for saved in self._saved:
            now = _explore(saved.variable)[0] if saved.arrays else {}
            found |= {path: now.get(path) for path in saved.arrays}
        return found

    def restore(self) -> None:
        changed = [each for each in self._saved if each.has_changed()]
        # The others too, since a flag or an index must stay in step with its arrays.
        if any(each.arrays for each in changed):
            for saved in changed:
                saved.restore()
