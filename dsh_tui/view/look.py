"""What every drawing function is given."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from dsh_tui.config.catalog import Catalog
from dsh_tui.view.palette import PLAIN, Palette

MARGIN = (("  ", PLAIN),)


@dataclass(frozen=True, slots=True)
class Look:
    palette: Palette
    words: Catalog
    now: Callable[[], float] = time.time
