"""Reading DSH's JSON without trusting its shape: what is missing or mistyped reads as empty."""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

Frame: TypeAlias = Mapping[str, Any]


class Node:
    __slots__ = ("raw",)

    def __init__(self, raw: object) -> None:
        self.raw = raw

    @classmethod
    def parse(cls, text: str) -> "Node":
        """A model writes the arguments of a tool call, so they need not be JSON."""
        try:
            return cls(json.loads(text))
        except (ValueError, RecursionError):
            return cls(None)

    def __getitem__(self, key: str) -> "Node":
        return Node(self.fields.get(key))

    def __iter__(self) -> Iterator["Node"]:
        return map(Node, self.raw if isinstance(self.raw, list) else ())

    def __bool__(self) -> bool:
        return bool(self.raw)

    @property
    def fields(self) -> Mapping[str, object]:
        return self.raw if isinstance(self.raw, dict) else {}

    @property
    def text(self) -> str:
        return self.raw if isinstance(self.raw, str) else ""

    @property
    def number(self) -> int:
        raw = self.raw
        return int(raw) if isinstance(raw, int) or (isinstance(raw, float) and math.isfinite(raw)) else 0

    def blocks(self, kind: str = "text", separator: str = "\n") -> str:
        """The text of the content blocks of one kind."""
        return separator.join(block["text"].text for block in self if block["type"].text == kind)


@dataclass(frozen=True, slots=True)
class Event:
    type: str
    seq: int
    time: int
    data: Node
    replaces: bool
    """It rewrites the model's view of the past. The person's transcript keeps the original."""

    @classmethod
    def of(cls, frame: Frame) -> "Event":
        event = Node(frame)["event"]
        replaces = event["surfaceOp"].raw not in (None, "append")
        return cls(event["type"].text, event["seq"].number, event["time"].number, event["data"], replaces)
