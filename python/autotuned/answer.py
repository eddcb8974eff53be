"""The engine's answer to a query."""

from dataclasses import dataclass, field
from typing import Any

Config = dict[str, Any]


@dataclass(frozen=True)
class Answer:
    """A config, and how well it fits the query. `json` has all that the engine said."""

    config: Config
    json: dict[str, Any] = field(repr=False)

    @property
    def match(self) -> str:
        """The level of the lookup: model, device, key, kind or default."""
        return str(self.json["match"])

    @property
    def exact(self) -> bool:
        """Whether it was tuned on this model of device, for this shape, and is not stale."""
        return self.match == "model" and self.json["exact_shape"] and not self.json["stale"]

    @property
    def seconds(self) -> float | None:
        return self.json.get("seconds")

    @property
    def figure(self) -> float | None:
        """In place of `seconds`, if the goal is not time."""
        return self.json.get("figure")

    @property
    def speedup(self) -> float | None:
        """Over the default."""
        return self.json.get("speedup")
