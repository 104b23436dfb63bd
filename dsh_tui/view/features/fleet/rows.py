"""The rows of the fleet's panel."""

import time
from functools import partial

from dsh_tui.control.features.fleet.panel import FleetPanel, Item, Placed, key_of
from dsh_tui.fleet.board import Freshness, HostState
from dsh_tui.fleet.ledger import Grant
from dsh_tui.fleet.values import Job, JobState, Status, span
from dsh_tui.sanitize import clean, one_line
from dsh_tui.view.chrome.machine_figures import gpu_spans, space_text
from dsh_tui.view.kit.context import MARGIN, RenderContext
from dsh_tui.view.kit.formats import memory_size, sparkline
from dsh_tui.view.kit.lists import pointer
from dsh_tui.view.kit.meters import meter_spans, share_bar
from dsh_tui.view.kit.palette import BOLD, PLAIN
from dsh_tui.view.kit.text.rows import Row, paragraph
from dsh_tui.view.kit.text.spans import Span, cells, joined, padded, shortened

_INSET = (("  ", PLAIN),)
_LABEL_CELLS = 6
_WRAPPED_LINES = 3
_GPU_BAR_CELLS = 8
_JOB_MARKS = {
    JobState.QUEUED: "◷",
    JobState.RUNNING: "●",
    JobState.SUCCEEDED: "✓",
    JobState.FAILED: "✗",
    JobState.TIMED_OUT: "✗",
    JobState.STOPPED: "■",
    JobState.CANCELLED: "■",
}
_HOST_MARKS = {Freshness.NEVER: "◌", Freshness.FRESH: "●", Freshness.STALE: "○", Freshness.UNREACHABLE: "✗"}


class FleetRows:
    def __init__(self, panel: FleetPanel, context: RenderContext) -> None:
        self._panel = panel
        self.context = context
        self._first = 0

    def rows(self, width: int, height: int, *, has_keys: bool) -> list[Row]:
        panel = self._panel
        words = self.context.words
        palette = self.context.palette
        hosts = panel.fleet.board.hosts.values()
        current = key_of(item) if (item := panel.item) else None
        corner = words("fleet.refreshing") if any(host.is_probing for host in hosts) else ""
        head = [Row([(words("fleet.title"), BOLD)], MARGIN, [(f"{corner} ", palette.muted)])]
        # A queued job has one row, which is drawn only if it is in sight.
        rows = list[Row | Item]()
        start = 0
        end = 0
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
                is_current = key_of(item) == current
                if name == "queued" and key_of(item) not in panel.opened and not is_current:
                    rows.append(item)
                    continue
                own = self._drawn(item, width, is_marked=is_current and has_keys)
                if is_current:
                    # The first of a section brings its heading into view.
                    start = len(rows) - 2 if item is items[0] else len(rows)
                    end = len(rows) + len(own)
                rows += own
        room = max(1, height - len(head))
        self._first = max(0, min(max(self._first, end - room), start, len(rows) - room))
        if self._first + room < len(rows):
            head[0].aside = [(f"{corner} ↓ ", palette.muted)]
        in_sight = rows[self._first : self._first + room]
        return [*head, *(one if isinstance(one, Row) else self._drawn(one, width)[0] for one in in_sight)]

    def _drawn(self, item: Item, width: int, *, is_marked: bool = False) -> list[Row]:
        own = self._item(item, width - 3)
        for row in own:
            row.gutter = [pointer(self.context, is_current=is_marked and row is own[0]), *row.gutter]
            row.aside = row.aside and [*row.aside, (" ", PLAIN)]
            row.on_click = partial(self._panel.click_on, item)
        own[0].fill = self.context.palette.on_user if is_marked else None
        return own

    def _count(self, section: str, items: list[Item]) -> str:
        board = self._panel.fleet.board
        if section == "hosts":
            up = [host for host in board.hosts.values() if host.freshness is Freshness.FRESH]
            return self.context.words("fleet.hosts_up", up=len(up), total=len(items))
        if section == "finished":
            ids = {job.id for host in board.hosts.values() for job in host.jobs if job.id not in host.running}
            has_more = len(ids) > len(items) or any(
                host.status and host.status.left_out for host in board.hosts.values()
            )
            return f"{len(items)}+" if has_more else str(len(items))
        return f"{len(items)}+" if section == "running" and board.runs_more else str(len(items))

    def _item(self, item: Item, width: int) -> list[Row]:
        if isinstance(item, Placed):
            return self._job(item, width)
        return self._grant(item) if isinstance(item, Grant) else self._host(item, width)

    def _job(self, placed: Placed, width: int) -> list[Row]:
        (host, job) = placed
        panel = self._panel
        words = self.context.words
        palette = self.context.palette
        styles = {
            JobState.RUNNING: palette.accent,
            JobState.FAILED: palette.error,
            JobState.TIMED_OUT: palette.error,
            JobState.UNKNOWN: palette.warning,
        }
        style = styles.get(job.state, palette.muted)
        state = (
            words("fleet.stopping") if job.is_active and job.id in panel.fleet.stopping else self._state(job)
        )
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
            rows += [Row([(one_line(line), palette.muted)], _INSET) for line in last]
            return [*rows, *self._curves(job, width)[:1]]
        facts = [f"$ {one_line(job.command, 300)}", one_line(job.workdir), one_line(job.log_path)]
        if job.slurm_id:
            facts.append(one_line(f"Slurm {job.slurm_id} {job.nodes} {job.resources} {job.reason}", 300))
        if job.killed:
            facts.append(words("tool.killed_at_last"))
        if job.ended:
            facts.append(words("fleet.ran", time=span(job.seconds)))
        rows += [row for fact in facts for row in paragraph([(fact, palette.muted)], width, _INSET)]
        looked = panel.looked.get(job.id, words("page.loading"))
        rows += self._curves(job if job.figures or isinstance(looked, str) else looked, width)
        tail = (looked,) if isinstance(looked, str) else looked.tail or (words("fleet.empty_log"),)
        edge = [("  │ ", palette.border)]
        for at, line in enumerate(tail, 1 - len(tail)):
            spans = [(clean(line).expandtabs(4), PLAIN)]
            # An error is at the end, and is worth reading whole.
            rows += (
                paragraph(spans, width, edge, hanging=edge) if at > -_WRAPPED_LINES else [Row(spans, edge)]
            )
        return rows

    def _state(self, job: Job) -> str:
        words = self.context.words
        if job.state is JobState.RUNNING:
            return span(job.seconds)
        if job.reason and job.state in (JobState.QUEUED, JobState.FAILED):
            return one_line(job.reason, 24)
        if job.state is JobState.FAILED and job.exit_code is not None:
            return words("tool.exit", how=job.exit_code)
        return words(f"job_state.{job.state}")

    def _curves(self, job: Job, width: int) -> list[Row]:
        palette = self.context.palette
        rows = []
        for name, values in job.figures.items():
            if numbers := [one for one in values if one is not None]:
                label = f"{one_line(name, 16)} "
                latest = (" nan", palette.error) if values[-1] is None else (f" {values[-1]:.4g}", PLAIN)
                room = max(1, width - cells(label + latest[0]) - 2)
                curve = sparkline([one - min(numbers) for one in numbers][-room:])
                rows.append(Row([(label, palette.muted), (curve, palette.accent), latest], _INSET))
        return rows

    def _gpus(self, status: Status) -> list[Row]:
        words = self.context.words
        palette = self.context.palette
        rows = []
        for gpu in status.gpus:
            busy = "    –" if gpu.busy is None else f"{gpu.busy:5.0%}"
            memory = f" {memory_size(gpu.memory.used):>5}" if gpu.memory else ""
            holders = one_line(", ".join(status.gpu_holders.get(gpu.number, ())), 100)
            spans = [*share_bar(gpu.busy or 0, _GPU_BAR_CELLS, palette), (busy + memory, palette.muted)]
            label = padded(f"{words('stats.gpu')} {gpu.number}", _LABEL_CELLS)
            rows.append(Row([*spans, (f"  {holders}", PLAIN)], [*_INSET, (label, palette.muted)]))
        return rows

    def _host(self, host: HostState, width: int) -> list[Row]:
        words = self.context.words
        palette = self.context.palette
        status = host.status
        freshness = host.freshness
        style = {Freshness.FRESH: palette.success, Freshness.UNREACHABLE: palette.error}.get(
            freshness, palette.muted
        )
        said = words("fleet.needs_login" if host.needs_login else f"freshness.{freshness}")
        style = palette.muted if host.needs_login else style
        aside = self._summary(status) if status and freshness is Freshness.FRESH else [(said, style)]
        mark = "◌" if host.needs_login else _HOST_MARKS[freshness]
        rows = [Row([(host.name, BOLD)], [(f"{mark} ", style)], aside)]
        is_open = host in self._panel.opened
        notes = [words.explain(host.problem)] if host.problem and (is_open or not host.needs_login) else []
        if status:
            if status.is_disk_low:
                notes.append(words("fleet.disk_low", free=memory_size(status.disk_free)))
            notes += filter(None, [status.gpu_trouble])
        for note in notes:
            spans = [(one_line(note), palette.warning)]
            rows += paragraph(spans, width, _INSET) if is_open else [Row(spans, _INSET)]
        if status and is_open:
            rows += self._details(status)
        elif status and freshness is Freshness.FRESH:
            rows += self._gpus(status)
        if status and (is_open or freshness is not Freshness.FRESH):
            rows.append(
                Row([(words("fleet.as_of", time=span(time.time() - host.at)), palette.muted)], _INSET)
            )
        return rows

    def _summary(self, status: Status) -> list[Span]:
        words = self.context.words
        palette = self.context.palette
        busy = [gpu.busy for gpu in status.gpus if gpu.busy is not None]
        facts = [
            f"{words('stats.gpu')} {sum(busy) / len(busy):.0%}" if busy else "",
            f"{words('stats.load')} {status.load[0]:.1f}",
            f"{words('stats.memory')} {status.memory.share:.0%}" if status.memory else "",
        ]
        return joined([[(fact, palette.muted)] for fact in facts if fact], (" · ", palette.muted))

    def _details(self, status: Status) -> list[Row]:
        words = self.context.words
        palette = self.context.palette
        load = " ".join(f"{one:.2f}" for one in status.load)
        parts = [(words("stats.load"), [(words("fleet.load", load=load, cores=status.cores), palette.muted)])]
        for name, space in (("stats.memory", status.memory), ("stats.disk", status.disk)):
            if space:
                parts.append((words(name), meter_spans(space.share, space_text(space), palette)))
        for gpu in status.gpus:
            parts.append((f"{words('stats.gpu')} {gpu.number}", gpu_spans(gpu, self.context)))
            if holders := status.gpu_holders.get(gpu.number):
                parts.append(("", [(one_line(", ".join(holders), 200), PLAIN)]))
        return [Row(spans, [*_INSET, (padded(label, _LABEL_CELLS), PLAIN)]) for label, spans in parts]

    def _grant(self, grant: Grant) -> list[Row]:
        words = self.context.words
        muted = self.context.palette.muted
        left = [(words("fleet.left", time=span(grant.until - time.time())), muted)]
        return [
            Row(
                [(f"orca_{one_line(grant.action)}", BOLD), (f"  {one_line(grant.host)}", muted)],
                [("◆ ", muted)],
                left,
            ),
            Row([(one_line(grant.workdir), muted)], _INSET),
        ]
