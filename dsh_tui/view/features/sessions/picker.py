"""The session picker's rows."""

import re

from dsh_tui.config.paths import home_relative
from dsh_tui.control.features.sessions.picker import Listed, SessionPicker
from dsh_tui.control.features.sessions.relatives import short_id
from dsh_tui.runtime.values import SessionRow
from dsh_tui.sanitize import one_line
from dsh_tui.view.kit.context import MARGIN, RenderContext
from dsh_tui.view.kit.formats import ago
from dsh_tui.view.kit.lists import heading
from dsh_tui.view.kit.palette import PLAIN
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.kit.text.spans import Spans, joined, marked
from dsh_tui.view.pages.listing import ListView

_BEFORE_HIT = 24
_PREVIEW_TURNS = 3
_ROWS_FOR_THE_LIST = 11
_DEEPEST = 12
_USUAL_MODE = "standard"
_MARKUP = re.compile(
    r'</?[a-z][\w-]*>|[{\[]?"\w+":\s*"?|"[,}\]]+|```\w*|(?<!\S)(?:#{1,6}|\|?(?::?-{3,}:?\|?)+)(?!\S)'
)


class PickerView(ListView[SessionPicker, Listed]):
    @property
    def has_second_rows(self) -> bool:
        return self.page.has_snippets

    def head(self, width: int) -> list[Row]:
        picker = self.page
        words = self.context.words
        scope = words("picker.everywhere") if picker.everywhere else home_relative(picker.workspace)
        news = words("picker.searching") if picker.is_searching else one_line(picker.search_failure)
        corner = " · ".join(filter(None, (news, picker.cursor.position)))
        title, note = (words("picker.tree"), "") if picker.is_tree else (words("picker.title"), scope)
        return heading(self.context, title, note, [(corner, self.context.palette.muted)])

    def foot(self, width: int, height: int) -> list[Row]:
        """The preview, as far as there is room."""
        room = min(_PREVIEW_TURNS, (height - _ROWS_FOR_THE_LIST) // 3)
        if (item := self.cursor.item) is None or room < 1:
            return []
        palette = self.context.palette
        session = item.session
        facts = (
            short_id(session.id),
            session.mode,
            self.page.branches.get(session.id),
            home_relative(session.cwd),
        )
        rows = [
            Row([("─" * width, palette.border)]),
            Row([(one_line(" · ".join(filter(None, facts))), palette.muted)], MARGIN),
        ]
        for message, reply in session.outline[-room:]:
            rows.append(Row([(one_line(message), PLAIN)], [*MARGIN, ("▌ ", palette.accent)]))
            rows.append(Row([(readable(reply), palette.muted)], [*MARGIN, ("  ", PLAIN)]))
        return [*rows, *(Row() for _ in range(2 + 2 * room - len(rows)))]

    def when_empty(self) -> str:
        return self.context.words(
            "page.loading" if self.page.is_searching or not self.page.loaded else "picker.none"
        )

    def row(self, item: Listed) -> Row:
        picker = self.page
        palette = self.context.palette
        words = self.context.words
        session = item.session
        facts = [words("picker.current")] if session.id == picker.current else []
        if session.parent:
            facts.append(words("picker.subagent" if session.subagent else "picker.fork"))
        if session.old_format:
            facts.append(words("picker.old_format"))
        if session.archived:
            facts.append(words("picker.archived"))
        if branch := picker.branches.get(session.id):
            facts.append(one_line(branch, 30))
        if session.mode not in ("", _USUAL_MODE):
            facts.append(one_line(session.mode))
        if session.turns:
            facts.append(words("picker.turns", count=session.turns))
        facts.append(ago(session.updated, self.context.now(), words))
        after_title = f" › {one_line(label)}" if (label := picker.label_of(session)) else ""
        if item.children:
            after_title += f"  {'▾' if item.unfolded else '▸'} {item.children}"
        if picker.everywhere and not item.is_child:
            after_title += f"  {one_line(home_relative(session.cwd))}"
        return Row(
            [(one_line(session.title) or words("session.untitled"), PLAIN), (after_title, palette.muted)],
            [("  " * min(item.depth, _DEEPEST) + "└ ", palette.border)] if item.is_child else [],
            joined(
                [self._state(session), *([(fact, palette.muted)] for fact in facts)], (" · ", palette.muted)
            ),
        )

    def second_row(self, item: Listed) -> Row:
        return _snippet(item.snippet, self.page.query, self.context)

    def _state(self, session: SessionRow) -> Spans:
        picker = self.page
        palette = self.context.palette
        words = self.context.words
        if any(one.id == session.id for one in picker.sessions.parked_waiting):
            return [(words("picker.waiting"), palette.warning)]
        if doing := picker.in_background.get(session.id):
            return [(words(doing), palette.accent)]
        is_parked_busy = any(one.id == session.id for one in picker.sessions.parked_busy)
        if is_parked_busy or (session.running and session.id != picker.current):
            return [(words("picker.busy"), palette.accent)]
        return []


def readable(text: str) -> str:
    """Without the marks of Markdown, and those of the JSON that a tool call is logged as."""
    text = re.sub(r"\\[nrt]", " ", text[:2000])
    return one_line(re.sub(r"\*\*|`", "", _MARKUP.sub(" ", text)).replace('\\"', '"'))


def _snippet(snippet: str, query: str, context: RenderContext) -> Row:
    text = readable(snippet)
    query = query.strip().lower()
    if (at := text.lower().find(query)) > _BEFORE_HIT:
        text = f"…{text[at - _BEFORE_HIT :]}"
        at = _BEFORE_HIT + 1
    spans = [(text, context.palette.muted)]
    return Row(
        marked(spans, at, at + len(query), context.palette.hit) if at >= 0 else spans, [("    ", PLAIN)]
    )
