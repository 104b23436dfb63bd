"""Two rows for each live session: what it is, and what it does."""

from dsh_tui.config.paths import home_relative
from dsh_tui.control.features.agents.page import AgentsPage
from dsh_tui.control.features.agents.roster import Agent, Where
from dsh_tui.control.window.strip import TabState
from dsh_tui.document.entries import AssistantEntry
from dsh_tui.projection.edits import changed_files
from dsh_tui.sanitize import one_line
from dsh_tui.view.kit.formats import clock, duration
from dsh_tui.view.kit.lists import heading
from dsh_tui.view.kit.palette import BOLD
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.kit.text.spans import joined
from dsh_tui.view.pages.listing import ListView
from dsh_tui.view.transcript.summary import files_spans
from dsh_tui.view.transcript.tool_heads import doing_text

_MARKS = {TabState.WORKING: "●", TabState.WAITING: "⚠", TabState.UNREAD: "✓", TabState.IDLE: "○"}


class AgentsView(ListView[AgentsPage, Agent]):
    @property
    def has_second_rows(self) -> bool:
        return True

    def head(self, width: int) -> list[Row]:
        corner = [(self.cursor.position, self.context.palette.muted)]
        return heading(self.context, self.context.words("agents.title"), corner=corner)

    def row(self, item: Agent) -> Row:
        words = self.context.words
        palette = self.context.palette
        styles = {
            TabState.WORKING: palette.accent,
            TabState.WAITING: palette.warning,
            TabState.UNREAD: palette.success,
        }
        style = styles.get(item.state, palette.muted)
        place = one_line(item.branch or home_relative(item.document.session.cwd))
        where = (
            words("agents.in_tab", number=item.number)
            if item.where is Where.TAB
            else words(f"agents.{item.where}")
        )
        return Row(
            [(one_line(item.title, 100), BOLD), (f"  {where} · {place}", palette.muted)],
            [(f"{_MARKS[item.state]} ", style)],
            [(words(f"chat_state.{item.state}"), style)],
        )

    def second_row(self, item: Agent) -> Row:
        context = self.context
        muted = context.palette.muted
        turn = item.document.turn
        when = clock(turn.tally.finished, context.now()) if turn.tally.finished else ""
        if turn.running and turn.tally.started and not context.in_words:
            when = duration(context.now() * 1000 - turn.tally.started, precise=False)
        files = changed_files(item.document)
        facts = [files_spans(files, context) if files else [], [(when, muted)] if when else []]
        return Row([(self._activity(item), muted)], [("    ", muted)], joined(facts, (" · ", muted)))

    def _activity(self, agent: Agent) -> str:
        """The running call, or else the start of its newest reply."""
        document = agent.document
        if tools := document.running_tools():
            return doing_text(tools[-1], self.context, document.session.cwd)
        replies = (
            one.text for one in reversed(document.entries) if isinstance(one, AssistantEntry) and one.text
        )
        return one_line(next(replies, ""), 200)
