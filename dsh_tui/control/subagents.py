"""The open session's subagents, which may work on after its own turn has ended."""

import contextlib

from dsh_tui.control.window import Window
from dsh_tui.runtime.api import Api
from dsh_tui.runtime.errors import DshError


class Subagents:
    def __init__(self, window: Window) -> None:
        self._window = window
        self._session_id = ""
        self.ids: frozenset[str] = frozenset()
        """At any depth."""

    def look_up(self, api: Api, session_id: str) -> None:
        """Call when a session is opened, and when an agent that is not known yet starts to work."""

        async def look() -> None:
            with contextlib.suppress(DshError):
                family = await api.family(session_id)
                if session_id == self._session_id:
                    self.ids |= {child.id for child in family}
                    self._window.changed()

        if session_id != self._session_id:
            self._session_id = session_id
            self.ids = frozenset()
        self._window.start(look())
