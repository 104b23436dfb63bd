"""What an agent preset says about instruction files."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import yaml

_PLUGIN = "dsh-agent-instructions"


class UnknownRules(Exception):
    """The preset computes them, so only DSH can know."""


@dataclass(frozen=True, slots=True)
class Rules:
    budget: int
    """Bytes, for the whole message. Zero loads nothing."""
    largest: int = 1 << 20
    names: tuple[str, ...] = ("AGENTS.md", "CLAUDE.md")
    local_names: tuple[str, ...] = ("AGENTS.local.md", "CLAUDE.local.md")
    markers: tuple[str, ...] = (".git",)


def _enabled(rows: Any) -> Iterator[dict[str, Any]]:
    for row in rows if isinstance(rows, list) else ():
        if row.get("disabled") != "true":
            yield row
            # A group's configuration is its own list of plugins.
            yield from _enabled(row.get("config"))


def rules_in(preset: str) -> Rules:
    """From its plugin list, as YAML. The base loader keeps every value a string, whatever its tag."""
    rows = _enabled(yaml.load(preset, yaml.BaseLoader))
    if (row := next((one for one in rows if one.get("name", "").endswith(_PLUGIN)), None)) is None:
        return Rules(0)
    config = row.get("config") or {}
    usual = Rules(0)

    def names(key: str, otherwise: tuple[str, ...]) -> tuple[str, ...]:
        if not isinstance(given := config.get(key, list(otherwise)), list):
            raise UnknownRules(key)
        return tuple(one for one in given if one not in ("", ".", "..") and not {"/", "\\"} & set(one))

    try:
        return Rules(
            max(0, int(config.get("maxBytes", 0))),
            int(config.get("maxSourceBytes", usual.largest)),
            names("instructionFileCandidates", usual.names),
            names("localInstructionFileCandidates", usual.local_names),
            names("projectRootMarkers", usual.markers),
        )
    except (TypeError, ValueError) as error:
        raise UnknownRules("maxBytes") from error
