"""The rows of the fleet's panel."""

import time
from functools import partial

from dsh_tui.control.fleet_panel import FleetPanel, Item, Placed, key_of
from dsh_tui.fleet.board import Freshness, HostState
from dsh_tui.fleet.ledger import Grant
from dsh_tui.fleet.values import JobState, Status, span
from dsh_tui.foreign import clean, one_line
from dsh_tui.view.formats import memory_size
from dsh_tui.view.look import MARGIN, Look
from dsh_tui.view.meters import meter_spans
from dsh_tui.view.palette import BOLD, PLAIN
from dsh_tui.view.terminal.stats import gpu_spans, space_text
from dsh_tui.view.text.rows import Row, paragraph
from dsh_tui.view.text.spans import Span, cells, joined, padded, shortened

_INSET = (("  ", PLAIN),)
_LABEL_CELLS, _WRAPPED_LINES = 6, 3
_JOB_MARKS = {JobState.RUNNING: "●", JobState.SUCCEEDED: "✓", JobState.FAILED: "✗", JobState.STOPPED: "■"}
_HOST_MARKS = {Freshness.NEVER: "◌", Freshness.FRESH: "●", Freshness.STALE: "○", Freshness.UNREACHABLE: "✗"}


class FleetView:
    def __init__(self, panel: FleetPanel, look: Look) -> None:
        self._panel, self._look, self._first = panel, look, 0

    def rows(self, width: int, height: int, *, has_keys: bool) -> list[Row]:
        panel, words, palette = self._panel, self._look.words, self._look.palette
        hosts, current = panel.fleet.board.hosts.values(), key_of(item) if (item := panel.item) else None
        corner = words("fleet.refreshing") * any(host.is_probing for host in hosts)
        head = [Row([(words("fleet.title"), BOLD)], MARGIN, [(f"{corner} ", palette.muted)])]
        rows, start, end = list[Row](), 0, 0
        if problem := panel.fleet.ledger.problem:
            rows += paragraph([(one_line(words.explain(problem)), palette.warning)], width - 1, MARGIN)
        if not hosts:
            rows += [Row(), *paragraph([(words("fleet.none"), palette.muted)], width - 1, MARGIN)]
        for name, items in panel.sections().items():
            if items:
                rows += [
                    Row(),
                    Row(
                        [(f"{words(f'fleet_section.{name}')}  {self._count(name, items)}", palette.muted)],
                        MARGIN,
                    ),
                ]
            for item in items:
                own, is_current = self._item(item, width - 3), key_of(item) == current
                for row in own:
                    row.gutter = [
                        ("❯ " if is_current and has_keys and row is own[0] else "  ", palette.accent),
                        *row.gutter,
                    ]
                    row.aside, row.on_click = (
                        row.aside and [*row.aside, (" ", PLAIN)],
                        partial(panel.click, item),
                    )
                own[0].fill = palette.on_user if is_current and has_keys else None
                if is_current:
                    start, end = len(rows) - 2 * (item is items[0]), len(rows) + len(own)
                rows += own
        room = max(1, height - len(head))
        self._first = max(0, min(max(self._first, end - room), start, len(rows) - room))
        if self._first + room < len(rows):
            head[0].aside = [(f"{corner} ↓ ", palette.muted)]
        return [*head, *rows[self._first : self._first + room]]

    def _count(self, section: str, items: list[Item]) -> str:
        board = self._panel.fleet.board
        if section == "finished":
            ids = {job.id for host in board.hosts.values() for job in host.jobs if job.id not in host.running}
            known = len(ids) + any(host.status and host.status.left_out for host in board.hosts.values())
            return f"{len(items)}{'+' * (known > len(items))}"
        return f"{len(items)}{'+' * (section == 'running' and board.runs_more)}"

    def _item(self, item: Item, width: int) -> list[Row]:
        if isinstance(item, Placed):
            return self._job(item, width)
        return self._grant(item) if isinstance(item, Grant) else self._host(item, width)

    def _job(self, placed: Placed, width: int) -> list[Row]:
        (host, job), panel, words, palette = placed, self._panel, self._look.words, self._look.palette
        styles = {
            JobState.RUNNING: palette.accent,
            JobState.FAILED: palette.error,
            JobState.UNKNOWN: palette.warning,
        }
        style = styles.get(job.state, palette.muted)
        state = (
            words("tool.exit", how=job.exit_code)
            if job.state is JobState.FAILED
            else words(f"job_state.{job.state}")
        )
        if job.is_running:
            state = words("fleet.stopping") if job.id in panel.fleet.stopping else span(job.seconds)
        ago = f" · {words('fleet.ago', time=span(job.seen - job.ended))}" if job.ended else ""
        room = max(10, width - cells(f"{host.name}{state}{ago}") - 5)
        rows = [
            Row(
                [*shortened([(one_line(job.session, 64), BOLD)], room), (f"  {host.name}", palette.muted)],
                [(f"{_JOB_MARKS.get(job.state, '?')} ", style)],
                [(state, style), (ago, palette.muted)],
            )
        ]
        if job.id not in panel.opened:
            last = job.tail[-1:] if job.id in host.running else ()
            return [*rows, *(Row([(one_line(line), palette.muted)], _INSET) for line in last)]
        facts = [f"$ {one_line(job.command, 300)}", one_line(job.workdir), one_line(job.log_path)]
        facts += [words("fleet.ran", time=span(job.seconds))] * bool(job.ended)
        rows += [row for fact in facts for row in paragraph([(fact, palette.muted)], width, _INSET)]
        tail = panel.tails.get(job.id, (words("page.loading"),)) or (words("fleet.empty_log"),)
        edge = [("  │ ", palette.border)]
        for at, line in enumerate(tail, 1 - len(tail)):
            spans = [(clean(line).expandtabs(4), PLAIN)]
            # An error is at the end, and is worth reading whole.
            rows += (
                paragraph(spans, width, edge, hanging=edge) if at > -_WRAPPED_LINES else [Row(spans, edge)]
            )
        return rows

    def _host(self, host: HostState, width: int) -> list[Row]:
        words, palette, status, freshness = self._look.words, self._look.palette, host.status, host.freshness
        style = {Freshness.FRESH: palette.success, Freshness.UNREACHABLE: palette.error}.get(
            freshness, palette.muted
        )
        said = words("fleet.needs_login" if host.needs_login else f"freshness.{freshness}")
        style = palette.muted if host.needs_login else style
        aside = self._summary(status) if status and freshness is Freshness.FRESH else [(said, style)]
        mark = "◌" if host.needs_login else _HOST_MARKS[freshness]
        rows, is_open = [Row([(host.name, BOLD)], [(f"{mark} ", style)], aside)], host in self._panel.opened
        notes = [words.explain(host.problem)] if host.problem and (is_open or not host.needs_login) else []
        if status:
            notes += [words("fleet.disk_low", free=memory_size(status.disk_free))] * status.is_disk_low
            notes += filter(None, [status.gpu_trouble])
        for note in notes:
            spans = [(one_line(note), palette.warning)]
            rows += paragraph(spans, width, _INSET) if is_open else [Row(spans, _INSET)]
        if status and is_open:
            rows += self._details(status)
        if status and (is_open or freshness is not Freshness.FRESH):
            rows.append(
                Row([(words("fleet.as_of", time=span(time.time() - host.at)), palette.muted)], _INSET)
            )
        return rows

    def _summary(self, status: Status) -> list[Span]:
        words, palette = self._look.words, self._look.palette
        busy = [gpu.busy for gpu in status.gpus if gpu.busy is not None]
        facts = [
            f"{words('stats.gpu')} {sum(busy) / len(busy):.0%}" if busy else "",
            f"{words('stats.load')} {status.load[0]:.1f}",
            f"{words('stats.memory')} {status.memory.share:.0%}" if status.memory else "",
        ]
        return joined([[(fact, palette.muted)] for fact in facts if fact], (" · ", palette.muted))

    def _details(self, status: Status) -> list[Row]:
        words, palette = self._look.words, self._look.palette
        load = " ".join(f"{one:.2f}" for one in status.load)
        parts = [(words("stats.load"), [(words("fleet.load", load=load, cores=status.cores), palette.muted)])]
        for name, space in (("stats.memory", status.memory), ("stats.disk", status.disk)):
            if space:
                parts.append((words(name), meter_spans(space.share, space_text(space), palette)))
        parts += [(f"{words('stats.gpu')} {gpu.number}", gpu_spans(gpu, self._look)) for gpu in status.gpus]
        return [Row(spans, [*_INSET, (padded(label, _LABEL_CELLS), PLAIN)]) for label, spans in parts]

    def _grant(self, grant: Grant) -> list[Row]:
        words, muted = self._look.words, self._look.palette.muted
        left = [(words("fleet.left", time=span(grant.until - time.time())), muted)]
        return [
            Row(
                [(f"orca_{one_line(grant.action)}", BOLD), (f"  {one_line(grant.host)}", muted)],
                [("◆ ", muted)],
                left,
            ),
            Row([(one_line(grant.workdir), muted)], _INSET),
        ]
