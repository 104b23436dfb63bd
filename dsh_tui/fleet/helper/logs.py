"""A job's log: making it, its end, its next bytes, and the figures in it."""

from __future__ import annotations

import base64
import contextlib
import math
import os
import re
import stat
from pathlib import Path

from dsh_tui.fleet.helper.base import Failure, Json, open_regular

EXISTS = "The log {} exists. Pick another, or set append_log."
_TAIL_BYTES = 1 << 18
_LONGEST_LINE = 500
_PIECE_BYTES = 1 << 20
_POINTS = 24
_WINDOW_BYTES = 2048
_MOST_FIGURES = 3
_LEAST_POINTS = 3
_FIGURE = re.compile(
    r"(?<![\w/.@-])((?:(?:train|val|valid|validation|eval|test|grad) )?[a-z][\w/@-]{0,23})"
    r"['\"]?(?: *[:=] *| +)"
    r"(-?\d+\.\d+(?:e[-+]?\d+)?|-?\d+e-\d+|nan|-?inf)(?![\w:/]|\.\d)",
    re.IGNORECASE,
)
_COUNTERS = ("epoch", "step", "iter", "time", "eta", "elapsed", "in", "at", "took")
_MOST_TELLING = ("loss", "acc", "reward", "score", "ppl")


def create(path: Path, append: bool) -> bool:
    """True if it is new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        path.open("x").close()
    except FileExistsError as error:
        if not append:
            raise Failure(EXISTS.format(path)) from error
        if not (stat.S_ISREG(path.stat().st_mode) and os.access(path, os.W_OK)):
            raise Failure(f"The log {path} is not a file that can be written.") from error
        return False
    return True


def tail(path: str, count: int) -> list[str]:
    """Of a line that a progress bar has overwritten, only the last state."""
    if not count:
        return []
    try:
        with open_regular(path) as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - min(_TAIL_BYTES, 4096 * count)))
            text = file.read(_TAIL_BYTES).decode(errors="replace").rstrip()
    except (OSError, Failure) as error:
        return [f"[The log cannot be read: {error.strerror if isinstance(error, OSError) else error}]"]
    lines = text.split("\n")[-count:] if text else []
    return [line.rstrip("\r").rpartition("\r")[2][:_LONGEST_LINE] for line in lines]


def log_piece(path: str, offset: int) -> Json:
    """One that has been cut short is read from its start again."""
    with open_regular(path) as file:
        file.seek(offset if offset <= file.seek(0, os.SEEK_END) else 0)
        return {"data": base64.b64encode(file.read(_PIECE_BYTES)).decode(), "following": file.tell()}


def figures(path: str) -> dict[str, list[float | None]]:
    """Such as `loss 0.41`, from its start to its end. None stands for a NaN."""
    found: dict[str, list[float | None]] = {}
    with contextlib.suppress(OSError, Failure):
        for text in _samples(path):
            for name, number in _FIGURE.findall(text):
                value = float(number)
                found.setdefault(name, []).append(value if math.isfinite(value) else None)
    names = [
        name
        for name in found
        if len(found[name]) >= _LEAST_POINTS and name.lower().split()[-1] not in _COUNTERS
    ]
    names.sort(key=lambda name: [word not in name.lower() for word in _MOST_TELLING])
    return {name: _thinned(found[name]) for name in names[:_MOST_FIGURES]}


def _samples(path: str) -> list[str]:
    """Of a long log, evenly spaced windows without the words that their edges cut."""
    with open_regular(path) as file:
        size = os.fstat(file.fileno()).st_size
        if size <= _POINTS * _WINDOW_BYTES:
            return [file.read(size).decode(errors="replace")]
        windows = []
        for point in range(_POINTS):
            file.seek((size - _WINDOW_BYTES) * point // (_POINTS - 1))
            text = file.read(_WINDOW_BYTES).decode(errors="replace").replace("\r", "\n").partition("\n")[2]
            windows.append(text if point == _POINTS - 1 else text.rpartition("\n")[0])
        return windows


def _thinned(values: list[float | None]) -> list[float | None]:
    count = min(len(values), _POINTS)
    return [values[(len(values) - 1) * point // (count - 1)] for point in range(count)]
