"""The sidebar's rows."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.navigator import SubagentNavigator
from dsh_tui.control.core.actions import Actions
from dsh_tui.document.document import Session, ViewDocument
from dsh_tui.document.entries import FileChange
from dsh_tui.projection.edits import changed_files
from dsh_tui.sanitize import one_line
from dsh_tui.view.chrome.context_meter import level_style, meter, parts_of, share_of
from dsh_tui.view.chrome.panels import todo_look
from dsh_tui.view.kit.context import WIDE_COLUMNS, RenderContext
from dsh_tui.view.kit.formats import amount, duration
from dsh_tui.view.kit.palette import BOLD, PLAIN
from dsh_tui.view.kit.text.rows import Row, paragraph
from dsh_tui.view.kit.text.spans import Spans
from dsh_tui.view.transcript.summary import file_row, files_spans

_COLUMNS = 38
_PADDING = 2
_MOST_FILES = 12
_MOST_JOBS = 5
_LONGEST_TEXT = 200


class Sidebar:
    is_on_the_left = False
    shows_todos = True
    ages_in = None

    def __init__(
        self,
        actions: Actions,
        current: CurrentSession,
        navigator: SubagentNavigator,
        context: RenderContext,
        is_wanted: Callable[[], bool],
    ) -> None:
        self._actions = actions
        self._current = current
        self._navigator = navigator
        self._context = context
        self._is_wanted = is_wanted
        self._files: tuple[FileChange, ...] = ()
        self._files_as_of: object = None
        self._rows: list[Row] = []
        self._rows_as_of: object = None
        self._scrolled = 0

    def place(self, width: int) -> int:
        if width < WIDE_COLUMNS or not self._is_wanted():
            return 0
        document = self._navigator.document
        as_of = (document.session.id, document.window.first_seq, document.turn.tally.files, document.recounts)
        if as_of != self._files_as_of:
            self._files_as_of = as_of
            self._files = changed_files(document)
        return _COLUMNS

    def rows(self, width: int, height: int) -> list[Row]:
        document = self._navigator.document
        jobs = self._jobs()
        as_of = (
            width,
            self._context.revision,
            document.session,
            document.goal,
            document.todo,
            self._files,
            jobs,
        )
        if as_of != self._rows_as_of:
            self._rows_as_of = as_of
            self._rows = self._draw(document, jobs, max(8, width - 2 * _PADDING))
        self._scrolled = max(0, min(self._scrolled, len(self._rows) - height))
        shown = self._rows[self._scrolled : self._scrolled + height]
        return [*shown, *[Row(fill=self._context.palette.on_surface)] * (height - len(shown))]

    def wheel(self, rows: int) -> None:
        self._scrolled += rows

    def report(self) -> None:
        """It has nothing to tell."""

    def _draw(self, document: ViewDocument, jobs: list[Row], width: int) -> list[Row]:
        sections = (
            self._goal(document, width),
            self._todos(document, width),
            self._opening("show.diff", self._changes(document, width)),
            self._opening("show.jobs", jobs),
            self._opening("show.context", self._usage(document.session, width)),
        )
        padding = [(" " * _PADDING, PLAIN)]
        return [
            Row(row.spans(width), padding, fill=self._context.palette.on_surface, on_click=row.on_click)
            for rows in sections
            if rows
            for row in (Row(), *rows)
        ]

    def _opening(self, action_id: str, rows: Sequence[Row]) -> list[Row]:
        return [replace(row, on_click=partial(self._actions.run, action_id)) for row in rows]

    def _heading(self, key: str, aside: Spans = ()) -> Row:
        return Row([(self._context.words(key), BOLD)], aside=aside)

    def _muted(self, text: str) -> Spans:
        return [(text, self._context.palette.muted)]

    def _goal(self, document: ViewDocument, width: int) -> list[Row]:
        goal = document.goal
        if goal is None or goal.phase == "complete":
            return []
        words = self._context.words
        facts = words("panel.goal", phase=one_line(goal.phase), rounds=goal.rounds, limit=goal.max_rounds)
        rows = [self._heading("sidebar.goal", self._muted(facts))]
        rows += paragraph([(one_line(goal.objective, _LONGEST_TEXT), PLAIN)], width)
        if goal.blocked_reason:
            rows += paragraph(
                [(one_line(goal.blocked_reason, _LONGEST_TEXT), self._context.palette.warning)], width
            )
        return rows

    def _todos(self, document: ViewDocument, width: int) -> list[Row]:
        if document.todo is None:
            return []
        items = document.todo.items
        done = sum(item.status == "completed" for item in items)
        count = self._context.words("panel.todos", done=done, total=len(items))
        rows = [self._heading("sidebar.todos", self._muted(count))]
        for item in items:
            mark, style = todo_look(item, self._context.palette)
            rows += paragraph([(one_line(item.text, _LONGEST_TEXT), style)], width, [(mark, style)])
        return rows

    def _changes(self, document: ViewDocument, width: int) -> list[Row]:
        if not (files := self._files):
            return []
        rows = [self._heading("sidebar.changed", files_spans(files, self._context))]
        if hidden := len(files[:-_MOST_FILES]):
            rows.append(Row(self._muted(self._context.words("queue.more", count=hidden))))
        return [
            *rows,
            *(file_row(one, self._context, document.session.cwd, width) for one in files[-_MOST_FILES:]),
        ]

    def _jobs(self) -> list[Row]:
        palette = self._context.palette
        rows = []
        for job in self._current.session.jobs.background[:_MOST_JOBS]:
            mark = ("✗ ", palette.error) if job.has_failed else ("● ", palette.muted)
            ended = job.finished_at
            if job.is_running:
                mark = ("○ ", palette.accent)
                ended = self._context.now() * 1000
            took = self._muted(duration(ended - job.started_at, precise=False))
            rows.append(Row([(one_line(job.label, _LONGEST_TEXT), PLAIN)], [mark], took))
        return [self._heading("sidebar.jobs"), *rows] if rows else []

    def _usage(self, session: Session, width: int) -> list[Row]:
        if not session.context_window:
            return []
        palette = self._context.palette
        words = self._context.words
        share = [(f"{share_of(session):.0%}", level_style(session, palette, palette.muted))]
        used = words(
            "context_page.used", used=amount(session.context_used), window=amount(session.context_window)
        )
        rows = [
            self._heading("context_page.title", share),
            Row(meter(session, palette, width)),
            Row(self._muted(used)),
        ]
        for key, tokens, (glyph, style) in parts_of(session, palette):
            if tokens and session.statistics.system_tokens:
                rows.append(Row(self._muted(words(key)), [(f"{glyph} ", style)], self._muted(amount(tokens))))
        return rows
