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
    ToolEntry,
    UserEntry,
    Verdict,
)
from dsh_tui.projection.news import NEWS_KINDS, News, for_people, news_in
from dsh_tui.sanitize import TAB_WIDTH, clean, one_line
from dsh_tui.view.kit.context import MARGIN, RenderContext
from dsh_tui.view.kit.formats import amount, clock, duration
from dsh_tui.view.kit.markdown.body import Markdown
from dsh_tui.view.kit.palette import ITALIC, PLAIN
from dsh_tui.view.kit.text.body import Body, Lazy, Stack, by_line, fixed, glimpse, indented
from dsh_tui.view.kit.text.listings import code, output, prose
from dsh_tui.view.kit.text.rows import Row, paragraph
from dsh_tui.view.transcript.summary import summary_body
from dsh_tui.view.transcript.surroundings import Surroundings
from dsh_tui.view.transcript.thinking import is_thinking, newest_thoughts, thinking_title
from dsh_tui.view.transcript.tool_cards import (
    attachment_spans,
    more_lines,
    start_of_answer,
    tool_body,
    unfinished_body,
)
from dsh_tui.view.transcript.tool_heads import say

NOTHING = Stack()
FOLDED_FROM_LINES = 40
_FOLDED_FROM_CHARACTERS = 6000
_FOLDED_ROWS = 10
_SHELL_ROWS = 16
_TOLD_BY_TITLE = ("repeat-tool-reminder",)
"""Kinds of context whose text is only an instruction to the model."""
_ADVICE = {
    "MISSING_CREDENTIAL": "ending.key_hint",
    "INVALID_CREDENTIAL": "ending.key_hint",
    "AUTH": "ending.key_hint",
    "QUOTA": "ending.balance_hint",
    "ACCOUNT_QUOTA": "ending.balance_hint",
    "CERTIFICATE": "ending.certificate_hint",
    "CONTEXT_WINDOW_EXCEEDED": "ending.context_hint",
    "TIMEOUT": "ending.timeout_hint",
    "TRANSPORT": "ending.connection_hint",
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
            return bool(entry.thinking or entry.tally)
        case NoticeEntry():
            return entry.tally is not None
        case ContextEntry():
            return entry.kind not in _TOLD_BY_TITLE
        case CompactionEntry():
            return bool(entry.summary)
    return isinstance(entry, ToolEntry | ShellEntry)


def is_blank(entry: Entry) -> bool:
    """A reply that only called tools has nothing of its own to show, and an open approval has its card."""
    if isinstance(entry, ApprovalEntry):
        return entry.verdict is Verdict.WAITING
    return isinstance(entry, AssistantEntry) and not (
        entry.text.strip() or entry.thinking or entry.calls or entry.outcome or entry.tally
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

    def body(self, entry: Entry, around: Surroundings, *, expanded: bool, figures: bool = False) -> Body:
        """`figures` opens the line that sums a turn up."""
        match entry:
            case UserEntry():
                return self._user(entry, expanded)
            case AssistantEntry():
                return Stack(
                    self._assistant(entry, expanded),
                    self._calls(entry, around),
                    self._ending(entry, around, figures),
                )
            case ToolEntry():
                return tool_body(entry, self.context, around, expanded=expanded)
            case ApprovalEntry():
                return self._approval(entry)
            case RetryEntry():
                return self._retry(entry)
            case CompactionEntry():
                return self._compaction(entry, expanded)
            case ContextEntry():
                return self._context(entry, around, expanded)
            case ShellEntry():
                return self._shell(entry, expanded)
            case NoticeEntry():
                return (
                    self._ending(entry, around, figures)
                    if entry.outcome or entry.tally
                    else self._notice(entry)
                )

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
        body = indented(prose(text.strip(), palette.muted + style), [*MARGIN, ("  │ ", palette.border)])
        return Lazy(
            len(body),
            lambda block, width: body.rows(block, min(width, self.context.prose_width)),
            body.sources,
        )

    def _context(self, entry: ContextEntry, around: Surroundings, expanded: bool) -> Body:
        title = context_title(entry.kind, self._words)
        if not can_expand(entry):
            return self._line("·", title, self._palette.muted)
        texts = [for_people(entry.kind, part) if expanded else "" for part in entry.parts]
        if entry.kind not in NEWS_KINDS:
            return self._foldable(title, "\n\n".join(texts), expanded)
        parts = []
        for part, text in zip(entry.parts, texts, strict=True):
            news = news_in(entry.kind, part, around.agent_names)
            parts.append(fixed(self._news_row(entry.kind, news, expanded)))
            if expanded:
                parts.append(self._unfolded(text))
            elif around.is_printed or entry.kind == "agent-message":
                # Otherwise the subagent's own row has it.
                parts.append(
                    indented(
                        start_of_answer(news.said, self.context), [*MARGIN, ("  │ ", self._palette.border)]
                    )
                )
        return Stack(*parts)

    def _news_row(self, kind: str, news: News, expanded: bool) -> Row:
        palette = self._palette
        style = palette.error if news.trouble else palette.muted
        title = self._words(f"context_failed.{kind}") if news.trouble else context_title(kind, self._words)
        return Row(
            [(title, style), (f"  {one_line(news.what)}", PLAIN if news.trouble else style)],
            [*MARGIN, ("▾ " if expanded else "▸ ", style)],
            [(f"✗ {say(news.trouble, self.context)}", style)] if news.trouble else [],
        )

    def _user(self, entry: UserEntry, expanded: bool) -> Body:
        palette = self._palette
        bar = [("▌ ", self._palette.accent)]
        stamp = f" {clock(entry.time, self.context.now())}" if entry.time else ""
        lines = clean(entry.text).strip("\n").split("\n")

        if self.context.in_words:
            lines[0] = f"{self._words('spoken.you')} {lines[0]}"

        def draw(line: str, number: int, width: int) -> list[Row]:
            aside = stamp if number == 0 and width > 3 * len(stamp) else ""
            rows = paragraph(
                [(line.expandtabs(TAB_WIDTH), PLAIN)],
                min(width - len(aside) - 1, self.context.prose_width),
                bar,
                hanging=bar,
            )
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
            parts.append(
                self._foldable(thinking_title(entry, self.context), entry.thinking, expanded, ITALIC)
            )
            if is_thinking(entry) and not expanded and self.context.detail != "compact":
                parts.append(newest_thoughts(entry.thinking, self.context))
        self.settled = 0
        if entry.text.strip():
            if self._markdown is None or not self._markdown.can_become(entry.text):
                self._markdown = Markdown(self.context, MARGIN)
            self._markdown.update(entry.text, final=not entry.streaming)
            if self.context.in_words:
                parts.append(fixed(Row([(self._words("spoken.agent"), PLAIN)], copied=False)))
            elif parts:
                parts.append(fixed(Row()))
            parts.append(self._markdown)
            self.settled = sum(map(len, parts[:-1])) + self._markdown.settled
        return Stack(*parts)

    def _calls(self, entry: AssistantEntry, around: Surroundings) -> Body:
        calls = [
            unfinished_body(call, self.context, around.workspace, is_last=call is entry.calls[-1])
            for call in entry.calls
        ]
        return Stack(fixed(Row()), *calls) if calls and entry.text.strip() else Stack(*calls)

    def _ending(self, entry: AssistantEntry | NoticeEntry, around: Surroundings, figures: bool) -> Body:
        outcome = self._outcome(entry.outcome) if entry.outcome else NOTHING
        if entry.tally is None:
            return outcome
        return Stack(outcome, summary_body(entry.tally, self.context, around.workspace, expanded=figures))

    def _outcome(self, outcome: Outcome) -> Body:
        text = self._words(f"ending.{outcome.ending}", cause=outcome.message or outcome.code)
        if outcome.code == "BUDGET":
            return self._line("■", outcome.message, self._palette.warning)
        if advice := _ADVICE.get(outcome.code):
            text += f"\n{self._words(advice)}"
        if outcome.ending is Ending.FAILED:
            return self._line("✗", text, self._palette.error)
        quiet = outcome.ending in (Ending.INTERRUPTED, Ending.FORKED, Ending.ELSEWHERE)
        return self._line("■", text, self._palette.muted if quiet else self._palette.warning)

    def _approval(self, entry: ApprovalEntry) -> Body:
        if is_blank(entry):
            return NOTHING
        mark, style = {
            Verdict.ALLOWED: ("✓", self._palette.muted),
            Verdict.REJECTED: ("✗", self._palette.muted),
            Verdict.WITHDRAWN: ("–", self._palette.muted),
        }[entry.verdict]
        if self.context.in_words:
            mark = " "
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
        if entry.waits:
            waits = words("shell.waits")
            text = f"· {waits}" if entry.state is Progress.DONE else f"{text} · {waits}"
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
        text = self._words("entry.permission", name=entry.permission) if entry.permission else entry.text
        return self._line(mark, f"{text} ×{entry.count}" if entry.count > 1 else text, style)
