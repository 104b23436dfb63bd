"""Numbers and times, written short."""

from collections.abc import Collection
from datetime import datetime

from dsh_tui.config.catalog import Catalog

_UNITS = ((1e3, "K"), (1e6, "M"), (1e9, "G"))
_BINARY = ((40, "T"), (30, "G"), (20, "M"))
_BARS = "▁▂▃▄▅▆▇"


def duration(milliseconds: float, *, precise: bool = True) -> str:
    seconds = max(0.0, milliseconds / 1000)
    if precise and seconds < 9.95:
        return f"{seconds:.1f}s"
    minutes, whole = divmod(int(seconds + 0.05 if precise else seconds), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return f"{hours}h{minutes:02}m"
    return f"{minutes}m{whole:02}s" if minutes else f"{whole}s"


def amount(count: int) -> str:
    if count < 1000:
        return str(count)
    value, unit = next(
        ((count / size, unit) for size, unit in _UNITS if count < 999.95 * size), (count / 1e12, "T")
    )
    return f"{value:.1f}".removesuffix(".0") + unit


def byte_size(count: int) -> str:
    return f"{count} B" if count < 1000 else f"{amount(count)[:-1]} {amount(count)[-1]}B"


def memory_size(count: int) -> str:
    """In the powers of two that memory is sold in."""
    value, unit = next((count / (1 << bits), unit) for bits, unit in _BINARY if count >> bits or unit == "M")
    return f"{value:.{int(value < 100)}f}{unit}"


def sparkline(values: Collection[float], top: float = 0) -> str:
    """A full bar stands for `top`, or for the highest value if that is more."""
    top = max([top, *values]) or 1
    return "".join(_BARS[round(max(0, value) / top * (len(_BARS) - 1))] for value in values)


def clock(milliseconds: int, now: float) -> str:
    """The time of day, with the date when it is not today's."""
    try:
        moment = datetime.fromtimestamp(milliseconds / 1000)
    except (OverflowError, OSError, ValueError):
        return ""
    return (
        f"{moment:%H:%M}"
        if moment.date() == datetime.fromtimestamp(now).date()
        else f"{moment:%Y-%m-%d %H:%M}"
    )


def ago(milliseconds: int, now: float, words: Catalog) -> str:
    minutes = int(now - milliseconds / 1000) // 60
    if minutes < 1:
        return words("ago.now")
    if minutes < 60:
        return words("ago.minutes", count=minutes)
    return (
        words("ago.hours", count=minutes // 60)
        if minutes < 1440
        else words("ago.days", count=minutes // 1440)
    )
