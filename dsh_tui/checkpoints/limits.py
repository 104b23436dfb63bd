"""What checkpoints cover, and how a failure to cover something is told."""

import msgspec

from dsh_tui.config.files import Explained, Problem

LARGEST_FILE = 10 * 1024**2
MOST_FILES = 100_000
LARGEST_CHECKPOINT = 1024**3
"""The bytes that are new in one."""
LARGEST_STORE = 2 * 1024**3
"""Of one workspace. Past it, the oldest turns are forgotten."""
KEPT_DAYS = 30


class Gap(msgspec.Struct, frozen=True):
    """Why something was not recorded, or cannot be restored."""

    reason: str
    """Its message is `gap.<reason>`."""
    cause: str = ""

    @property
    def problem(self) -> Problem:
        values = {"cause": self.cause, "files": MOST_FILES, "gigabytes": LARGEST_CHECKPOINT >> 30}
        return Problem(f"gap.{self.reason}", {**values, "days": KEPT_DAYS})


OFF = Gap("off")
HOME = Gap("home")
TOO_MANY = Gap("too_many")
TOO_LARGE = Gap("too_large")
DAMAGED = Gap("damaged")
BUSY = Gap("busy")
AWAY = Gap("away")
NOT_KEPT = Gap("not_kept")
NEWER = Gap("newer")
NO_RECORD = Gap("no_record")
FOREIGN = Gap("foreign")


class NotCovered(Explained):
    def __init__(self, gap: Gap) -> None:
        super().__init__(gap.problem.message, **gap.problem.values)
        self.gap = gap
