"""Two rows for each worktree: what it is, and what it holds."""

from dsh_tui.config.paths import home_relative
from dsh_tui.control.features.worktrees.pages import Listed, WorktreesPage
from dsh_tui.sanitize import one_line
from dsh_tui.view.kit.context import MARGIN, RenderContext
from dsh_tui.view.kit.lists import heading
from dsh_tui.view.kit.palette import BOLD
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.kit.text.spans import Span, end_of
from dsh_tui.view.pages.listing import ListView
from dsh_tui.view.pages.view import note_rows
from dsh_tui.view.transcript.diff import change_counts


def change_spans(item: Listed, context: RenderContext) -> list[Span]:
    if (changes := item.changes) is None or not changes.files:
        return []
    files = f"{context.words('tool.files', count=changes.files)} "
    return [(files, context.palette.muted), *change_counts(changes.added, changes.removed, context.palette)]


class WorktreesView(ListView[WorktreesPage, Listed]):
    @property
    def has_second_rows(self) -> bool:
        return True

    def head(self, width: int) -> list[Row]:
        context = self.context
        muted = context.palette.muted
        above, title, under = heading(
            context, context.words("worktree.title"), corner=[(self.cursor.position, muted)]
        )
        if item := self.cursor.item:
            under = Row([(end_of(one_line(home_relative(item.worktree.path)), width - 3), muted)], MARGIN)
        return [above, title, under, *note_rows(self.page.note, context, width)]

    def when_empty(self) -> str:
        return self.context.words("worktree.none") if self.page.is_loaded else ""

    def row(self, item: Listed) -> Row:
        words = self.context.words
        muted = self.context.palette.muted
        worktree = item.worktree
        about = words("worktree.about", base=worktree.base or worktree.start[:10], port=str(worktree.port))
        tab = f"{words('agents.in_tab', number=item.tab)} · {words(f'chat_state.{item.state}')}"
        body = [(one_line(worktree.branch), BOLD), (f"  {one_line(about)}", muted)]
        return Row(body, aside=[(tab, muted)] if item.tab else [])

    def second_row(self, item: Listed) -> Row:
        words = self.context.words
        palette = self.context.palette
        facts = []
        if holdings := item.holdings:
            if holdings.is_gone:
                facts.append(words("worktree.gone"))
            if holdings.uncommitted:
                facts.append(words("worktree.uncommitted", count=len(holdings.uncommitted)))
            if holdings.commits:
                facts.append(words("worktree.unmerged", count=len(holdings.commits)))
        style = palette.warning if facts else palette.muted
        text = " · ".join(facts) or (words("worktree.holds_nothing") if holdings else "…")
        return Row([(text, style)], [("    ", style)], change_spans(item, self.context))
