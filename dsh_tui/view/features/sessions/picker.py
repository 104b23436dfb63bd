"""The session picker's rows."""

from dsh_tui.config.paths import home_relative
from dsh_tui.control.features.sessions.picker import Listed, SessionPicker
from dsh_tui.runtime.values import SessionRow
from dsh_tui.sanitize import one_line
from dsh_tui.view.kit.context import RenderContext
from dsh_tui.view.kit.formats import ago
from dsh_tui.view.kit.lists import heading
from dsh_tui.view.kit.palette import PLAIN
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.kit.text.spans import Spans, joined, marked
from dsh_tui.view.pages.listing import ListView

_BEFORE_HIT = 24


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
        return heading(self.context, words("picker.title"), scope, [(corner, self.context.palette.muted)])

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
        if session.turns:
            facts.append(words("picker.turns", count=session.turns))
        facts.append(ago(session.updated, self.context.now(), words))
        after_title = ""
        if item.children:
            after_title += f"  {'▾' if item.unfolded else '▸'} {item.children}"
        if picker.everywhere and not item.is_child:
            after_title += f"  {one_line(home_relative(session.cwd))}"
        return Row(
            [(one_line(session.title) or words("session.untitled"), PLAIN), (after_title, palette.muted)],
            [("  └ ", palette.border)] if item.is_child else [],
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


def _snippet(snippet: str, query: str, context: RenderContext) -> Row:
    text = one_line(snippet)
    query = query.strip().lower()
    if (at := text.lower().find(query)) > _BEFORE_HIT:
        text = f"…{text[at - _BEFORE_HIT :]}"
        at = _BEFORE_HIT + 1
    spans = [(text, context.palette.muted)]
    return Row(
        marked(spans, at, at + len(query), context.palette.hit) if at >= 0 else spans, [("    ", PLAIN)]
    )
