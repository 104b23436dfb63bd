"""What every drawing function is given."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from dsh_tui.config.catalog import Catalog
from dsh_tui.view.kit.palette import PLAIN, Palette

MARGIN = (("  ", PLAIN),)


@dataclass(slots=True)
class RenderContext:
    """It changes with the settings. Whatever keeps a drawing also keeps its `revision`."""

    palette: Palette
    words: Catalog
    now: Callable[[], float] = time.time
    diff_layout: str = "auto"
    diagram: Callable[[str], Sequence[str] | None] = lambda _: None
    """A Mermaid source as lines of text, once that has been drawn."""
    shows_thinking: bool = False
    revision: int = 0


@dataclass(frozen=True, slots=True)
class Surroundings:
    """What an entry's drawing depends on beside the entry."""

    workspace: str = ""
    working: frozenset[str] = frozenset()
    """The subagents that are at work."""
