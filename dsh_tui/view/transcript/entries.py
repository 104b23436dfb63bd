"""Each kind of entry as a body."""

import math
from dataclasses import replace

from rich.style import Style

from dsh_tui.control.core.titles import context_title
from dsh_tui.document.entries import (
    ApprovalEntry,
    AssistantEntry,
    CompactionEntry,
    ContextEntry,
    Ending,
    Entry,
    Level,
    NoticeEntry,
    Outcome,
    Progress,
    RetryEntry,
    ShellEntry,
    Tally,
    ToolEntry,
    UserEntry,
    Verdict,
)
from dsh_tui.projection.news import failures_in
from dsh_tui.sanitize import TAB_WIDTH, clean, one_line
from dsh_tui.view.kit.context import MARGIN, RenderContext, Surroundings
from dsh_tui.view.kit.formats import amount, clock, duration, sparkline
from dsh_tui.view.kit.markdown.body import Markdown
from dsh_tui.view.kit.palette import ITALIC, PLAIN
from dsh_tui.view.kit.text.body import Body, Stack, by_line, fixed, glimpse, indented, single
from dsh_tui.view.kit.text.links import path_span
from dsh_tui.view.kit.text.listings import code, output, prose
from dsh_tui.view.kit.text.rows import Row, paragraph
from dsh_tui.view.kit.text.spans import joined
from dsh_tui.view.transcript.tool_cards import attachment_spans, more_lines, tool_body

NOTHING = Stack()
FOLDED_FROM_LINES = 40
_FOLDED_FROM_CHARACTERS = 6000
_FOLDED_ROWS = 10
_SHELL_ROWS = 16
_NAMED_FILES = 4
_ADVICE = {
    "MISSING_CREDENTIAL": "ending.key_hint",
    "INVALID_CREDENTIAL": "ending.key_hint",
    "AUTH": "ending.key_hint",
    "QUOTA": "ending.balance_hint",
    "ACCOUNT_QUOTA": "ending.balance_hint",
    "CERTIFICATE": "ending.certificate_hint",
}
"""By the code of a turn's failure."""


def can_expand(entry: Entry) -> bool:
    match entry:
        case UserEntry():
            return (
                entry.text.strip("\n").count("\n") >= FOLDED_FROM_LINES
                or len(entry.text) > _FOLDED_FROM_CHARACTERS
            )
        case AssistantEntry():
            return bool(entry.thinking)
        case CompactionEntry():
            return bool(entry.summary)
    return isinstance(entry, ToolEntry | ContextEntry | ShellEntry)


def is_blank(entry: Entry) -> bool:
    """A reply that only called tools has nothing of its own to show."""
    return isinstance(entry, AssistantEntry) and not (
        entry.text.strip() or entry.thinking or entry.outcome or entry.tally
    )


def has_gap(above: Entry, entry: Entry) -> bool:
    """One-line entries stand close together, and messages apart."""

    def is_message(one: Entry) -> bool:
        return isinstance(one, UserEntry | ShellEntry) or (
            isinstance(one, AssistantEntry) and bool(one.text.strip())
        )

    starts_with_thinking = isinstance(entry, AssistantEntry) and bool(entry.thinking)
    return is_message(above) or (is_message(entry) and not starts_with_thinking)


class EntryView:
    """Draws one entry as it changes. It keeps a reply's Markdown, so that only new text is parsed."""

    def __init__(self, context: RenderContext) -> None:
        self.context = context
        self._palette = context.palette
        self._words = context.words
        self._markdown: Markdown | None = None
        self.settled = 0
        """The blocks of a streaming reply, as last drawn, that will stay as they are."""

    def body(self, entry: Entry, around: Surroundings, *, expanded: bool) -> Body:
        match entry:
            case UserEntry():
                return self._user(entry, expanded)
            case AssistantEntry():
                return Stack(self._assistant(entry, expanded), self._ending(entry, around))
            case ToolEntry():
                return tool_body(entry, self.context, around, expanded=expanded)
            case ApprovalEntry():
                return self._approval(entry)
            case RetryEntry():
                return self._retry(entry)
            case CompactionEntry():
                return self._compaction(entry, expanded)
            case ContextEntry():
                return self._context(entry, expanded)
            case ShellEntry():
                return self._shell(entry, expanded)
            case NoticeEntry():
                return self._ending(entry, around) if entry.outcome or entry.tally else self._notice(entry)

    def _line(self, mark: str, text: str, style: Style) -> Body:
        return prose(text, style, [*MARGIN, (f"{mark} ", style)])

    def _foldable(self, title: str, text: str, expanded: bool, style: Style = PLAIN) -> Body:
        muted = self._palette.muted
        head = fixed(Row([(title, muted)], [*MARGIN, ("▾ " if expanded else "▸ ", muted)]))
        if not expanded:
            return head
        return Stack(head, self._unfolded(text, style))

    def _unfolded(self, text: str, style: Style = PLAIN) -> Body:
        palette = self._palette
        return indented(prose(text.strip(), palette.muted + style), [*MARGIN, ("  │ ", palette.border)])

    def _context(self, entry: ContextEntry, expanded: bool) -> Body:
        text = "\n\n".join(entry.parts)
        error = self._palette.error
        if not (failures := failures_in(entry)):
            return self._foldable(context_title(entry.kind, self._words), text, expanded)
        heads = [
            Row(
                [(self._words(f"context_failed.{entry.kind}"), error), (f"  {one_line(one.what)}", PLAIN)],
                [*MARGIN, ("▾ " if expanded else "▸ ", error)],
                [(f"✗ {self._words(one.how.key, **one.how.values)}", error)],
            )
            for one in failures
        ]
        return Stack(fixed(*heads), self._unfolded(text) if expanded else NOTHING)

    def _user(self, entry: UserEntry, expanded: bool) -> Body:
        palette = self._palette
        bar = [("▌ ", self._palette.accent)]
        stamp = f" {clock(entry.time, self.context.now())}" if entry.time else ""
        lines = clean(entry.text).strip("\n").split("\n")

        def draw(line: str, number: int, width: int) -> list[Row]:
            aside = stamp if number == 0 and width > 3 * len(stamp) else ""
            rows = paragraph([(line.expandtabs(TAB_WIDTH), PLAIN)], width - len(aside) - 1, bar, hanging=bar)
            rows[0].aside = [(aside, palette.muted)] if aside else []
            for row in rows:
                row.fill = palette.on_user
            return rows

        def more(count: int) -> Row:
            return replace(more_lines(count, self.context).indented(bar), fill=palette.on_user, inset=0)

        text = by_line(lines, draw)
        attached = (
            Row(attachment_spans(one, self.context), bar, fill=palette.on_user) for one in entry.attachments
        )
        return Stack(
            glimpse(text, _FOLDED_ROWS, more) if can_expand(entry) and not expanded else text,
            fixed(*attached),
        )

    def _assistant(self, entry: AssistantEntry, expanded: bool) -> Body:
        parts: list[Body] = []
        if entry.thinking:
            timing = entry.timing
            if entry.streaming and not timing.thinking_ended:
                title = self._words("entry.thinking")
            else:
                took = max(timing.thinking_ended - timing.first_token, 1000)
                title = self._words("entry.thought", time=duration(took, precise=False))
            parts.append(self._foldable(title, entry.thinking, expanded, ITALIC))
        self.settled = 0
        if entry.text.strip():
            if self._markdown is None or not self._markdown.can_become(entry.text):
                self._markdown = Markdown(self.context, MARGIN)
            self._markdown.update(entry.text, final=not entry.streaming)
            parts += [fixed(Row()), self._markdown] if parts else [self._markdown]
            self.settled = sum(map(len, parts[:-1])) + self._markdown.settled
        return Stack(*parts)

    def _ending(self, entry: AssistantEntry | NoticeEntry, around: Surroundings) -> Body:
        outcome = self._outcome(entry.outcome) if entry.outcome else NOTHING
        return Stack(outcome, self._tally(entry.tally, around.workspace) if entry.tally else NOTHING)

    def _tally(self, tally: Tally, workspace: str) -> Body:
        words = self._words
        muted = self._palette.muted
        # Over a few milliseconds, a rate says nothing.
        rate = round(tally.tokens * 1000 / tally.writing_ms) if tally.writing_ms >= 100 else 0
        texts = [
            clock(tally.finished, self.context.now()),
            duration(tally.finished - tally.started) if tally.started else "",
            words("entry.first_token", time=duration(tally.first_token_ms)) if tally.first_token_ms else "",
            f"{words('status.speed', rate=rate)} {sparkline(tally.pace)}".strip() if rate else "",
        ]
        files = joined(
            [[path_span(path, workspace, muted)] for path in tally.files[:_NAMED_FILES]], (", ", muted)
        )
        if unnamed := tally.files[_NAMED_FILES:]:
            files.append((f" {words('tool.more_files', count=len(unnamed))}", muted))
        line = joined(
            [*([(text, muted)] for text in texts), [("✎\u00a0", muted), *files] if files else []],
            (" · ", muted),
        )
        return single(lambda width: [replace(row, copied=False) for row in paragraph(line, width, MARGIN)])

    def _outcome(self, outcome: Outcome) -> Body:
        text = self._words(f"ending.{outcome.ending}", cause=outcome.message or outcome.code)
        if advice := _ADVICE.get(outcome.code):
            text += f"\n{self._words(advice)}"
        if outcome.ending is Ending.FAILED:
            return self._line("✗", text, self._palette.error)
        quiet = outcome.ending in (Ending.INTERRUPTED, Ending.FORKED, Ending.ELSEWHERE)
        return self._line("■", text, self._palette.muted if quiet else self._palette.warning)

    def _approval(self, entry: ApprovalEntry) -> Body:
        mark, style = {
            Verdict.WAITING: ("?", self._palette.warning),
            Verdict.ALLOWED: ("✓", self._palette.muted),
            Verdict.REJECTED: ("✗", self._palette.muted),
            Verdict.WITHDRAWN: ("–", self._palette.muted),
        }[entry.verdict]
        reason = f" · {one_line(entry.reason)}" if entry.reason else ""
        text = self._words(f"verdict.{entry.verdict}")
        if entry.access and entry.verdict is Verdict.ALLOWED:
            text += f" {self._words(f'access.{entry.access}')}"
        return fixed(
            Row([(text, style), (reason, self._palette.muted)], [*MARGIN, *MARGIN, (f"{mark} ", style)])
        )

    def _retry(self, entry: RetryEntry) -> Body:
        attempt = f"{entry.attempt}/{entry.limit}" if entry.limit else entry.attempt
        cause = one_line(entry.cause)
        if not entry.waiting:
            return self._line(
                "↻", self._words("retry.done", attempt=attempt, cause=cause), self._palette.muted
            )
        seconds = max(0, math.ceil(entry.due / 1000 - self.context.now()))
        text = self._words(
            "retry.waiting", attempt=attempt, time=duration(seconds * 1000, precise=False), cause=cause
        )
        return self._line("↻", text, self._palette.warning)

    def _compaction(self, entry: CompactionEntry, expanded: bool) -> Body:
        title = self._words(
            f"compaction.{entry.state}", tokens=amount(entry.tokens), cause=one_line(entry.error)
        )
        if entry.state is Progress.FAILED:
            return self._line("✗", title, self._palette.error)
        return (
            self._foldable(title, entry.summary, expanded)
            if entry.summary
            else self._line("○", title, self._palette.muted)
        )

    def _shell(self, entry: ShellEntry, expanded: bool) -> Body:
        palette = self._palette
        words = self._words
        lines = [
            *([words("shell.cut")] if entry.cut else []),
            *(entry.output.split("\n") if entry.output else ()),
        ]
        printed = (
            output(lines)
            if expanded
            else glimpse(output(lines), _SHELL_ROWS, lambda count: more_lines(count, self.context), tail=True)
        )
        text, style = {
            Progress.RUNNING: (f"○ {words('shell.running')}", palette.accent),
            Progress.DONE: (f"· {words('shell.only_here')}", palette.muted),
            Progress.FAILED: (f"✗ {words('tool.exit', how=entry.code)}", palette.error),
            Progress.STOPPED: (f"■ {words('ending.interrupted')}", palette.muted),
        }[entry.state]
        return Stack(
            code(entry.command, "bash", palette, [("! ", palette.warning)]),
            indented(printed, [*MARGIN, ("│ ", palette.border)]),
            fixed(Row([(text, style)], MARGIN, copied=False)),
        )

    def _notice(self, entry: NoticeEntry) -> Body:
        mark, style = {
            Level.INFO: ("❯" if entry.is_command else "·", self._palette.muted),
            Level.WARNING: ("⚠", self._palette.warning),
            Level.ERROR: ("✗", self._palette.error),
        }[entry.level]
        return self._line(mark, f"{entry.text} ×{entry.count}" if entry.count > 1 else entry.text, style)
