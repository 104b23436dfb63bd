"""The session picker's rows."""

from dsh_tui.config.paths import home_relative
from dsh_tui.control.parked import Parked
from dsh_tui.control.picker import Listed, SessionPicker
from dsh_tui.foreign import one_line
from dsh_tui.view.formats import ago
from dsh_tui.view.look import Look
from dsh_tui.view.pages.base import ListWindow, heading
from dsh_tui.view.palette import PLAIN
from dsh_tui.view.text.rows import Row
from dsh_tui.view.text.spans import Span, joined, marked
from dsh_tui.view.widgets.pane import Pane

_BEFORE_HIT = 24


def paint_picker(picker: SessionPicker, parked: Parked, window: ListWindow, look: Look, pane: Pane) -> None:
    words, count = look.words, len(picker.matches)
    scope = words("picker.everywhere") if picker.everywhere else home_relative(picker.workspace)
    news = words("picker.searching") if picker.is_searching else one_line(picker.search_failure)
    corner = " · ".join(filter(None, (news, f"{picker.highlighted + 1}/{count}" * bool(count))))

    def click(index: int) -> None:
        picker.highlighted = index
        picker.choose()

    def body() -> list[Row]:
        return window.rows(
            count,
            picker.highlighted,
            lambda at: _row(picker, picker.matches[at], parked, look),
            click,
            (lambda at: _snippet(picker.matches[at].snippet, picker.query, look))
            if picker.has_snippets
            else None,
        )

    when_empty = words("page.loading" if picker.is_searching or not picker.loaded else "picker.none")
    window.paint(
        pane, heading(look, words("picker.title"), scope, [(corner, look.palette.muted)]), body, when_empty
    )


def _row(picker: SessionPicker, listed: Listed, parked: Parked, look: Look) -> Row:
    palette, words, session = look.palette, look.words, listed.session
    state: list[Span] = (
        [(words("picker.waiting"), palette.warning)]
        if session.id in parked.waiting
        else [(words(doing), palette.accent)]
        if (doing := picker.in_background.get(session.id))
        else [(words("picker.busy"), palette.accent)]
        * (session.id in parked.busy or (session.running and session.id != picker.current))
    )
    facts = [
        words("picker.current") if session.id == picker.current else "",
        words("picker.subagent" if session.subagent else "picker.fork") if session.parent else "",
        words("picker.old_format") if session.old_format else "",
        words("picker.archived") if session.archived else "",
        words("picker.turns", count=session.turns) if session.turns else "",
        ago(session.updated, look.now(), words),
    ]
    folded = f"  {'▾' if listed.unfolded else '▸'} {listed.children}" if listed.children else ""
    place = f"  {one_line(home_relative(session.cwd))}" if picker.everywhere and not listed.is_child else ""
    return Row(
        [(one_line(session.title) or words("session.untitled"), PLAIN), (folded + place, palette.muted)],
        [("  └ ", palette.border)] * listed.is_child,
        joined([state, *([(fact, palette.muted)] for fact in facts)], (" · ", palette.muted)),
    )


def _snippet(snippet: str, query: str, look: Look) -> Row:
    text, query = one_line(snippet), query.strip().lower()
    if (at := text.lower().find(query)) > _BEFORE_HIT:
        text, at = f"…{text[at - _BEFORE_HIT :]}", _BEFORE_HIT + 1
    spans = [(text, look.palette.muted)]
    return Row(marked(spans, at, at + len(query), look.palette.hit) if at >= 0 else spans, [("    ", PLAIN)])
