"""One chat's transcript: its pane, the person's place in each session, and the actions that move it."""

from collections.abc import Callable

from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.navigator import SubagentNavigator
from dsh_tui.control.session.session_set import SessionSet
from dsh_tui.document.entries import Child, Entry, ToolEntry
from dsh_tui.view.kit.context import RenderContext
from dsh_tui.view.kit.widgets.pane import Pane
from dsh_tui.view.transcript.scrollbar import Scrollbar
from dsh_tui.view.transcript.state import TranscriptState
from dsh_tui.view.transcript.surroundings import Surroundings


class TranscriptReader:
    def __init__(
        self,
        context: RenderContext,
        pane: Pane,
        navigator: Callable[[], SubagentNavigator],
        sessions: SessionSet,
        current: Callable[[], CurrentSession],
    ) -> None:
        """The chat is built around this, so its parts are asked for when they are needed."""
        self._context = context
        self._pane = pane
        self.scrollbar = Scrollbar(context)
        self._navigator = navigator
        self._sessions = sessions
        self._current = current
        self._states: dict[str, TranscriptState] = {}
        self._children_in_sight: list[Child] = []
        self.wants_older = False
        """The last frame came near the start of what has been loaded."""

    @property
    def state(self) -> TranscriptState:
        """For the session on the screen. A subagent's parent keeps its place meanwhile."""
        navigator = self._navigator()
        key = navigator.document.session.id
        if key not in self._states:
            if not navigator.trail:
                self._states.clear()
            self._states[key] = TranscriptState(self._context)
        return self._states[key]

    @property
    def walked(self) -> Entry | None:
        return self.state.walked

    @property
    def surroundings(self) -> Surroundings:
        navigator = self._navigator()
        session = navigator.document.session
        return Surroundings(
            session.cwd, self._sessions.working.ids, navigator.reports.by_id, session.agent_names
        )

    def stop_walking(self) -> None:
        self.state.stop_walking()
        self._pane.clear_selection()

    def to_end(self) -> None:
        self.state.to_end()

    def catch_up(self) -> None:
        navigator = self._navigator()
        pending = () if navigator.trail else self._current().outbox.starting()
        self.state.show(navigator.document, pending, self.surroundings)

    def draw(self) -> None:
        state = self.state
        lines = self._pane.show(
            state.viewport, decorate=state.decorated, numbering=state.document.window.first_seq
        )
        self.scrollbar.show(state, lines)
        self.wants_older = state.wants_older(lines)
        in_sight = (state.feed.entries[item] for item in {place.item for place, _ in lines})
        self._children_in_sight = [
            child for entry in in_sight if isinstance(entry, ToolEntry) for child in entry.children
        ]

    def report(self) -> None:
        """After a frame: ask after the subagents whose rows it has shown."""
        navigator = self._navigator()
        navigator.reports.want(
            navigator.document.session.id, self._children_in_sight, self._sessions.working.ids
        )
        self._children_in_sight = []
