"""A space at one shape and on one machine, as an external task of the engine."""

import operator
import re
from dataclasses import dataclass
from typing import Any

from .answer import Answer
from .connection import Connection
from .errors import Error
from .fingerprint import digest, label
from .space import Shape, Space

MAX_NAME = 128
MAX_DIMENSIONS = 32
MAX_SIZES = 16
MAX_WORD = 48


def _word(text: str, limit: int) -> str:
    """`text` if the engine allows it, and otherwise something like it that is as unique."""
    plain = re.sub(r"[^\w.+-]+", "-", text, flags=re.ASCII).strip("-")
    return text if text and plain == text and len(text) <= limit else f"{plain[:32]}.{digest(text)}"


def _dimension(value: Any) -> int | str:
    if isinstance(value, bool):
        return value
    if getattr(value, "ndim", 0):
        value = tuple(value.shape)
    elif hasattr(value, "__index__") and type(value).__name__ != "Tensor":
        value = operator.index(value)
    if isinstance(value, int) and abs(value) < 1 << 63:
        return value
    if isinstance(value, tuple | list) and all(type(each) is int for each in value):
        value = "x".join(map(str, value))
    return _word(value if isinstance(value, str) else label(value), MAX_WORD)


@dataclass(frozen=True)
class Workload:
    name: str
    version: str
    space: Space
    shape: Shape
    target: str | None = None  # this host's CPU by default
    goal: str = "time"
    is_checked: bool = False  # so its configs are not lent to other shapes

    @property
    def request(self) -> dict[str, Any]:
        """The fields that a query and a job have in common."""
        shape = self._dimensions()
        sizes = [name for name, value in shape.items() if type(value) is int and value > 0]
        task = {
            "name": _word(self.name, MAX_NAME),
            "backend": "external",
            "version": self.version,
            "goal": self.goal,
            "checked": self.is_checked,
            "shape": {name: type(value)(1) for name, value in shape.items()},
            "sizes": sizes[:MAX_SIZES],
            **self.space.to_json(),
        }
        return {"task": task, "shape": shape, **({"target": self.target} if self.target else {})}

    def look_up(self, connection: Connection) -> Answer | None:
        """The stored answer for this very shape and version, perhaps from another machine."""
        try:
            reply = connection.query(self.request)
        except Error as error:
            if error.code == "no_answer":
                return None
            raise
        if reply["match"] == "default" or not reply["exact_shape"] or reply["stale"]:
            return None
        return self.answer(reply)

    def answer(self, reply: dict[str, Any]) -> Answer:
        return Answer(self.space.decode(reply["config"]), reply)

    def _dimensions(self) -> dict[str, int | str]:
        """Those that the engine has no room or no name for are one more, as a digest."""
        taken = {"others", *(name.lower() for name in self.space.params)}
        named: dict[str, int | str] = {}
        others = []
        for name, value in sorted(self.shape.items()):
            is_free = name.isascii() and name.isidentifier() and name.lower() not in taken
            if is_free and len(named) < MAX_DIMENSIONS - 1:
                taken.add(name.lower())
                named[name] = _dimension(value)
            else:
                others.append((name, _dimension(value)))
        return {**named, "others": digest(others)} if others else named
