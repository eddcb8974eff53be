"""The global random generators, so that each run draws the same numbers."""

import sys
from collections.abc import Callable
from typing import Any

from .compare import Comparison, Tolerance

# A module, and its functions that get and set the state.
GENERATORS = [
    ("random", "getstate", "setstate"),
    ("numpy.random", "get_state", "set_state"),
    ("torch", "get_rng_state", "set_rng_state"),
    ("torch.cuda", "get_rng_state_all", "set_rng_state_all"),
]


class RandomState:
    def __init__(self) -> None:
        self._saved: list[tuple[Callable[[], Any], Callable[[Any], None], Any]] = []
        for name, getter, setter in GENERATORS:
            module = sys.modules.get(name)
            if module and getattr(module, "is_initialized", lambda: True)():
                get = getattr(module, getter)
                self._saved.append((get, getattr(module, setter), get()))

    def forget_unused(self) -> None:
        """Other threads may draw from the generators that the function leaves alone."""
        difference = Comparison(Tolerance()).difference
        self._saved = [each for each in self._saved if difference(each[2], each[0](), "")]

    def restore(self) -> None:
        for _, put, state in self._saved:
            put(state)
