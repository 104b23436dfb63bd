"""A row as text for the normal screen."""

from rich.console import Console
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip


def line_of(strip: Strip, console: Console) -> str:
    """Without the spaces at its end, which a narrower terminal would wrap. Erasing keeps their colour."""
    segments = [segment for segment in strip if segment.text]
    while (
        segments
        and not segments[-1].text.strip(" ")
        and not (segments[-1].style and segments[-1].style.reverse)
    ):
        segments.pop()
    shown = Strip(segments)
    last = next(reversed(strip), None)
    fill = last.style.bgcolor if last and last.style and shown.cell_length < strip.cell_length else None
    erase = (
        Strip([Segment("\x1b[K", Style(bgcolor=fill))]).render(console)
        if fill and not fill.is_default
        else ""
    )
    return shown.render(console) + erase
