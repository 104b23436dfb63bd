"""What every drawing function is given."""

import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from dsh_tui.config.catalog import Catalog
from dsh_tui.view.kit.palette import PLAIN, Palette

MARGIN = (("  ", PLAIN),)
WIDE_COLUMNS = 150
"""From here on, prose keeps to `PROSE_COLUMNS`, and there is room for a sidebar."""
PROSE_COLUMNS = 104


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
    detail: str = "normal"
    prose_width: int = sys.maxsize
    in_words: bool = False
    """For a screen reader: nothing is said by a sign or a place alone, and nothing counts up."""
    revision: int = 0
