"""A machine's figures: one line under a terminal, and a page with all of them."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from dsh_tui.control.features.stats.sampling import StatsPage
from dsh_tui.fleet.values import span
from dsh_tui.remote.samples import Sample
from dsh_tui.sanitize import one_line
from dsh_tui.view.chrome.machine_figures import gpu_spans, space_text
from dsh_tui.view.kit.context import RenderContext
from dsh_tui.view.kit.formats import amount, byte_size, memory_size, sparkline
from dsh_tui.view.kit.meters import load_style, share_bar
from dsh_tui.view.kit.palette import BOLD, PLAIN
from dsh_tui.view.kit.text.body import Body, fixed
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.kit.text.spans import Span, Spans, cells, joined, padded, width_of
from dsh_tui.view.pages.text import ScrollingView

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
_CURVE_CELLS = ((130, 10), (70, 5), (0, 0))
"""From how many columns on a curve gets how many cells."""
_NAME_CELLS = 7
_CORE_CELLS = 19


def _curve(name: str, history: Sequence[Sample], width: int) -> str:
    """Each cell has the peak of its part of the minute."""
    (value, top) = _CURVES[name]
    peaks = dict[int, float]()
    for one in history:
        age = min(width - 1, int((history[-1].now.at - one.now.at) / _MINUTE * width))
        peaks[age] = max(peaks.get(age, 0), value(one))
    return sparkline([peaks.get(age, 0) for age in reversed(range(width))], top)


def _percent(share: float, context: RenderContext) -> Span:
    return f" {share:3.0%}", load_style(share, context.palette)


def _values(sample: Sample, context: RenderContext) -> dict[str, list[Span]]:
    now = sample.now
    (received, sent) = sample.network_rates
    busy = [gpu.busy for gpu in now.gpus if gpu.busy is not None]
    values = {
        "cpu": [_percent(sample.cpu, context)],
        "memory": [_percent(now.memory.share, context)],
        "gpu": [(f" {sum(busy) / len(busy):3.0%}", PLAIN)] if busy else [],
        "disk": [_percent(now.disk.share, context)] if now.disk.total else [],
        "network": [(f" ↓{_rate(received)} ↑{_rate(sent)}", PLAIN)],
        "load": [(f" {one:.2f}", PLAIN) for one in now.load[:1]],
        "ping": [] if now.ping is None else [(f" {now.ping * 1000:.0f}ms", PLAIN)],
        "swap": [_percent(now.swap.share, context)] if now.swap.total else [],
        "temperature": [] if now.temperature is None else [(f" {now.temperature:.0f}°C", PLAIN)],
    }
    return {name: values[name] for name in _BY_USE if values[name]}


def _rate(count: float) -> str:
    """Always as wide, so that the cells behind it stand still."""
    text = amount(int(count))
    return f"{text if len(text) <= 4 else text.partition('.')[0] + text[-1]:4}"


def stats_bar(monitors: "Monitors", host: str, context: RenderContext, width: int) -> Row:
    palette = context.palette
    history = list(monitors.history.get(host, ()))
    if (trouble := monitors.trouble.get(host)) or not history:
        text = context.words.explain(trouble) if trouble else context.words("stats.sampling")
        return Row(
            [(one_line(text), palette.warning if trouble and history else palette.muted)],
            fill=palette.on_surface,
        )
    curve_cells = next(count for least, count in _CURVE_CELLS if width >= least)
    shown: list[list[Span]] = []
    for name, value in _values(history[-1], context).items():
        curve = f" {_curve(name, history, curve_cells)}" if name in _CURVES and curve_cells else ""
        cell = [(context.words(f"stats.{name}"), palette.muted), *value, (curve, palette.accent)]
        if sum(width_of(one) + 2 for one in shown) + width_of(cell) <= width:
            shown.append(cell)
    return Row(joined(shown, ("  ", PLAIN)), fill=palette.on_surface)


class StatsView(ScrollingView[StatsPage]):
    def __init__(self, page: StatsPage, context: RenderContext, monitors: "Monitors") -> None:
        super().__init__(page, context)
        self._monitors = monitors

    def title(self) -> str:
        return self.page.host or self.context.words("stats.here")

    def corner(self) -> Spans:
        if self._monitors.trouble.get(self.page.host):
            return ()
        said = "stats.last_minute" if self._monitors.history.get(self.page.host) else "stats.sampling"
        return [(self.context.words(said), self.context.palette.muted)]

    def content(self) -> object:
        """It is drawn anew for each frame."""
        return object()

    def body(self, width: int) -> Body:
        rows = []
        if trouble := self._monitors.trouble.get(self.page.host):
            rows.append(Row([(one_line(self.context.words.explain(trouble)), self.context.palette.warning)]))
        if history := list(self._monitors.history.get(self.page.host, ())):
            rows += [*self._totals(history, width), *self._cores(history[-1], width), *self._top(history[-1])]
        return fixed(*rows)

    def _totals(self, history: list[Sample], width: int) -> list[Row]:
        words = self.context.words
        palette = self.context.palette
        sample = history[-1]
        now = sample.now
        (read, written) = (f"{byte_size(int(one))}/s" for one in sample.disk_rates)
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
        for name, value in _values(sample, self.context).items():
            if name == "gpu" or (name == "ping" and self.page.host in self._monitors.trouble):
                continue
            curve = ""
            facts = [details.get(name, "")]
            if name in _CURVES:
                peak = max(map(_CURVES[name][0], history))
                said = f"{peak:.0%}" if name in ("cpu", "memory") else f"{byte_size(int(peak))}/s"
                curve = _curve(name, history, 30 if width >= 110 else 10)
                facts = [words("stats.peak", value=said), *facts]
            gap = " " * (14 - width_of(value))
            body = [
                *value,
                (f"{gap}{curve}  " if curve else gap, palette.accent),
                (" · ".join(filter(None, facts)), palette.muted),
            ]
            rows.append(Row(body, [(padded(words(f"stats.{name}"), _NAME_CELLS - 1), BOLD)]))
        moved = Row([(words("stats.moved", read=read, written=written), palette.muted)])
        rows.insert(3 if now.disk.total else 2, moved.indented([(" " * _NAME_CELLS, PLAIN)]))
        uptime = "" if now.uptime is None else span(now.uptime)
        connections = "" if now.connections is None else words("stats.established", count=now.connections)
        for label, text in (("stats.uptime", uptime), ("stats.tcp", connections)):
            if text:
                rows.append(Row([(f" {text}", PLAIN)], [(padded(words(label), _NAME_CELLS - 1), BOLD)]))
        gpus = [
            Row(
                gpu_spans(gpu, self.context),
                [(padded(f"{words('stats.gpu')} {gpu.number}", _NAME_CELLS), BOLD)],
            )
            for gpu in now.gpus
        ]
        return rows + gpus

    def _cores(self, sample: Sample, width: int) -> list[Row]:
        palette = self.context.palette
        across = max(1, width // _CORE_CELLS)
        cores = [
            [(f"{at:>3} ", palette.muted), *share_bar(share, 8, palette), (f"{share:5.0%}  ", PLAIN)]
            for at, share in enumerate(sample.cores)
        ]
        lines = [
            Row([part for core in cores[at : at + across] for part in core])
            for at in range(0, len(cores), across)
        ]
        return [Row(), Row([(self.context.words("stats.cores"), BOLD)]), *lines]

    def _top(self, sample: Sample) -> list[Row]:
        muted = self.context.palette.muted
        lines = [
            Row(
                [
                    (f"{one.pid:>8}", muted),
                    (f"{one.cpu:7.0%} {memory_size(one.memory):>7}  {one_line(one.name, 60)}", PLAIN),
                ]
            )
            for one in sample.top
        ]
        words = self.context.words
        memory = words("stats.memory")
        columns = Row([(f"{'PID':>8}{words('stats.cpu'):>7}{' ' * (8 - cells(memory))}{memory}", muted)])
        return [Row(), Row([(words("stats.processes"), BOLD)]), columns, *lines] if lines else []
