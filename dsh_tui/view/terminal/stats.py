"""A machine's figures: one line under a terminal, and a page with all of them."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from dsh_tui.foreign import one_line
from dsh_tui.remote.samples import Gpu, Sample, Space
from dsh_tui.view.formats import amount, byte_size, memory_size, sparkline
from dsh_tui.view.look import Look
from dsh_tui.view.meters import load_style, meter_spans, share_bar
from dsh_tui.view.pages.base import TextPage
from dsh_tui.view.palette import BOLD, PLAIN
from dsh_tui.view.text.body import fixed
from dsh_tui.view.text.rows import Row
from dsh_tui.view.text.spans import Span, cells, joined, padded, width_of
from dsh_tui.view.widgets.pane import Pane

if TYPE_CHECKING:
    from dsh_tui.remote.monitor import Monitors

_MINUTE = 60
_QUIET = 100_000
"""Bytes a second. Less than this does not fill a sparkline."""
_CURVES: dict[str, tuple[Callable[[Sample], float], float]] = {
    "cpu": (lambda one: one.cpu, 1),
    "memory": (lambda one: one.now.memory.share, 1),
    "disk": (lambda one: sum(one.disk_rates), _QUIET),
    "network": (lambda one: sum(one.network_rates), _QUIET),
}
_BY_USE = ("cpu", "memory", "gpu", "disk", "network", "load", "ping", "swap", "temperature")
_NAME_CELLS, _CORE_CELLS = 7, 19


def _curve(name: str, history: Sequence[Sample], width: int) -> str:
    """Each cell has the peak of its part of the minute."""
    (value, top), peaks = _CURVES[name], dict[int, float]()
    for one in history:
        age = min(width - 1, int((history[-1].now.at - one.now.at) / _MINUTE * width))
        peaks[age] = max(peaks.get(age, 0), value(one))
    return sparkline([peaks.get(age, 0) for age in reversed(range(width))], top)


def _percent(share: float, look: Look) -> Span:
    return f" {share:3.0%}", load_style(share, look.palette)


def _values(sample: Sample, look: Look) -> dict[str, list[Span]]:
    now, (received, sent) = sample.now, sample.network_rates
    busy = [gpu.busy for gpu in now.gpus if gpu.busy is not None]
    values = {
        "cpu": [_percent(sample.cpu, look)],
        "memory": [_percent(now.memory.share, look)],
        "gpu": [(f" {sum(busy) / len(busy):3.0%}", PLAIN)] if busy else [],
        "disk": [_percent(now.disk.share, look)] if now.disk.total else [],
        "network": [(f" ↓{_rate(received)} ↑{_rate(sent)}", PLAIN)],
        "load": [(f" {one:.2f}", PLAIN) for one in now.load[:1]],
        "ping": [] if now.ping is None else [(f" {now.ping * 1000:.0f}ms", PLAIN)],
        "swap": [_percent(now.swap.share, look)] if now.swap.total else [],
        "temperature": [] if now.temperature is None else [(f" {now.temperature:.0f}°C", PLAIN)],
    }
    return {name: values[name] for name in _BY_USE if values[name]}


def _rate(count: float) -> str:
    """Always as wide, so that the cells behind it stand still."""
    text = amount(int(count))
    return f"{text if len(text) <= 4 else text.partition('.')[0] + text[-1]:4}"


def stats_bar(monitors: "Monitors", host: str, look: Look, width: int) -> Row:
    palette, history = look.palette, list(monitors.history.get(host, ()))
    if (trouble := monitors.trouble.get(host)) or not history:
        text = look.words.explain(trouble) if trouble else look.words("stats.sampling")
        return Row([(one_line(text), palette.muted)], fill=palette.on_surface)
    curve_cells, shown = 10 if width >= 130 else 5 if width >= 70 else 0, list[list[Span]]()
    for name, value in _values(history[-1], look).items():
        curve = f" {_curve(name, history, curve_cells)}" if name in _CURVES and curve_cells else ""
        cell = [(look.words(f"stats.{name}"), palette.muted), *value, (curve, palette.accent)]
        if sum(width_of(one) + 2 for one in shown) + width_of(cell) <= width:
            shown.append(cell)
    return Row(joined(shown, ("  ", PLAIN)), fill=palette.on_surface)


def gpu_spans(gpu: Gpu, look: Look) -> list[Span]:
    facts = (
        space_text(gpu.memory) if gpu.memory else "",
        "" if gpu.temperature is None else f"{gpu.temperature:.0f}°C",
        one_line(gpu.name, 60),
    )
    return meter_spans(gpu.busy, " · ".join(filter(None, facts)), look.palette)


def space_text(space: Space) -> str:
    return f"{memory_size(space.used)}/{memory_size(space.total)}"


class StatsPage(TextPage):
    needs_dsh = False

    def __init__(self, look: Look, monitors: "Monitors", host: str) -> None:
        super().__init__(look, host or look.words("stats.here"))
        self._monitors, self.host = monitors, host

    def paint(self, pane: Pane) -> None:
        words, palette = self.look.words, self.look.palette
        history, trouble = (
            list(self._monitors.history.get(self.host, ())),
            self._monitors.trouble.get(self.host),
        )
        rows = [Row([(one_line(words.explain(trouble)), palette.warning)])] if trouble else []
        if history:
            width = pane.size.width - 3
            rows += [*self._totals(history, width), *self._cores(history[-1], width), *self._top(history[-1])]
        self.corner = (
            [] if trouble else [(words("stats.last_minute" if history else "stats.sampling"), palette.muted)]
        )
        self.set_body(fixed(*rows))
        super().paint(pane)

    def _totals(self, history: list[Sample], width: int) -> list[Row]:
        words, palette, sample = self.look.words, self.look.palette, history[-1]
        now, (read, written) = sample.now, (f"{byte_size(int(one))}/s" for one in sample.disk_rates)
        details = {
            "memory": space_text(now.memory),
            "disk": space_text(now.disk),
            "load": " · ".join(
                words("stats.over", load=one, minutes=minutes)
                for one, minutes in zip(now.load[1:], (5, 15), strict=False)
            ),
            "swap": space_text(now.swap),
        }
        rows = []
        for name, value in _values(sample, self.look).items():
            if name == "gpu":
                continue
            curve, facts = "", [details.get(name, "")]
            if name in _CURVES:
                peak = max(map(_CURVES[name][0], history))
                said = f"{peak:.0%}" if name in ("cpu", "memory") else f"{byte_size(int(peak))}/s"
                curve, facts = (
                    _curve(name, history, 30 if width >= 110 else 10),
                    [words("stats.peak", value=said), *facts],
                )
            gap = " " * (14 - width_of(value))
            body = [
                *value,
                (gap + f"{curve}  " * bool(curve), palette.accent),
                (" · ".join(filter(None, facts)), palette.muted),
            ]
            rows.append(Row(body, [(padded(words(f"stats.{name}"), _NAME_CELLS - 1), BOLD)]))
        moved = Row([(words("stats.moved", read=read, written=written), palette.muted)])
        rows.insert(2 + bool(now.disk.total), moved.indented([(" " * _NAME_CELLS, PLAIN)]))
        gpus = [
            Row(
                gpu_spans(gpu, self.look), [(padded(f"{words('stats.gpu')} {gpu.number}", _NAME_CELLS), BOLD)]
            )
            for gpu in now.gpus
        ]
        return rows + gpus

    def _cores(self, sample: Sample, width: int) -> list[Row]:
        palette, across = self.look.palette, max(1, width // _CORE_CELLS)
        cores = [
            [(f"{at:>3} ", palette.muted), *share_bar(share, 8, palette), (f"{share:5.0%}  ", PLAIN)]
            for at, share in enumerate(sample.cores)
        ]
        lines = [
            Row([span for core in cores[at : at + across] for span in core])
            for at in range(0, len(cores), across)
        ]
        return [Row(), Row([(self.look.words("stats.cores"), BOLD)]), *lines]

    def _top(self, sample: Sample) -> list[Row]:
        muted = self.look.palette.muted
        lines = [
            Row(
                [
                    (f"{one.pid:>8}", muted),
                    (f"{one.cpu:7.0%} {memory_size(one.memory):>7}  {one_line(one.name, 60)}", PLAIN),
                ]
            )
            for one in sample.top
        ]
        words = self.look.words
        memory = words("stats.memory")
        columns = Row([(f"{'PID':>8}{words('stats.cpu'):>7}{' ' * (8 - cells(memory))}{memory}", muted)])
        return [Row(), Row([(words("stats.processes"), BOLD)]), columns, *lines] if lines else []
