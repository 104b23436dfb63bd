"""Numbers and times, written short."""

from collections.abc import Collection
from datetime import datetime

from dsh_tui.config.catalog import Catalog

_BARS = "▁▂▃▄▅▆▇"


def duration(milliseconds: float, *, precise: bool = True) -> str:
    seconds = max(0.0, milliseconds / 1000)
    if precise and seconds < 9.95:
        return f"{seconds:.1f}s"
    minutes, whole = divmod(int(seconds + 0.05 * precise), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}h{minutes:02}m" if hours else f"{minutes}m{whole:02}s" if minutes else f"{whole}s"


def amount(count: int) -> str:
    if count < 1000:
        return str(count)
    value, unit = (count / 1000, "K") if count < 999_950 else (count / 1_000_000, "M")
    return f"{value:.1f}".removesuffix(".0") + unit


def byte_size(count: int) -> str:
    return f"{count} B" if count < 1000 else f"{amount(count)[:-1]} {amount(count)[-1]}B"


def sparkline(values: Collection[float]) -> str:
    top = max(values, default=0) or 1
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
