"""One chat's transcript: its pane, the person's place in each session, and the actions that move it."""

from collections.abc import Callable

from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.navigator import SubagentNavigator
from dsh_tui.control.session.session_set import SessionSet
from dsh_tui.document.entries import Entry
from dsh_tui.view.kit.context import RenderContext
from dsh_tui.view.kit.widgets.pane import Pane
from dsh_tui.view.transcript.state import TranscriptState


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
        self._navigator = navigator
        self._sessions = sessions
        self._current = current
        self._states: dict[str, TranscriptState] = {}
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

    def stop_walking(self) -> None:
        self.state.stop_walking()
        self._pane.clear_selection()

    def to_end(self) -> None:
        self.state.to_end()

    def catch_up(self) -> None:
        navigator = self._navigator()
        pending = () if navigator.trail else self._current().outbox.starting()
        self.state.show(navigator.document, pending, self._sessions.working.ids)

    def draw(self) -> None:
        state = self.state
        lines = self._pane.show(
            state.viewport, decorate=state.decorated, numbering=state.document.window.first_seq
        )
        self.wants_older = state.wants_older(lines)
