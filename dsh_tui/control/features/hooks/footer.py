"""The part of the footer that a command of the person's fills."""

import asyncio
from collections.abc import Callable

from dsh_tui.config.files import Explained
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.core.interfaces import Alarm
from dsh_tui.control.core.services import Services
from dsh_tui.control.session.hooks import run_hook
from dsh_tui.document.entries import Level
from dsh_tui.sanitize import one_line

LONGEST_SECONDS = 5
SOONEST_SECONDS = 1.0
AGAIN_SECONDS = 30.0


class FooterCommand:
    """One runs at a time, and only while its chat is being drawn."""

    def __init__(self, services: Services, current: CurrentSession, command: Callable[[], str]) -> None:
        self._services = services
        self._current = current
        self._command = command
        self._text = ""
        self._trouble = ""
        self._last: object = None
        self._running: asyncio.Task[None] | None = None
        self._rest = Alarm(services.clock, services.changed)
        self._age = Alarm(services.clock, services.changed)

    def text(self) -> str:
        """Its last output. It is run again if that is out of date."""
        if not (command := self._command()):
            return ""
        session = self._current.document.session
        facts = {
            "event": "footer",
            "session": session.id,
            "title": session.title,
            "directory": str(self._current.directory),
            "model": session.model,
            "permission": session.permission,
            "context_used": session.context_used,
            "context_window": session.context_window,
            "working": self._current.is_busy,
        }
        is_old = (command, facts) != self._last or not self._age.is_set
        if is_old and self._running is None and not self._rest.is_set:
            self._last = (command, facts)
            self._running = self._services.start(self._run(command, facts))
        return self._text

    async def _run(self, command: str, facts: dict[str, object]) -> None:
        services = self._services
        directory = "" if self._current.machine else str(facts["directory"])
        try:
            output = await run_hook(command, facts, directory, services.environment, LONGEST_SECONDS)
            self._text = one_line(services.secrets.mask(output.strip().partition("\n")[0]))
        except Explained as error:
            self._text = ""
            if self._trouble != command:
                self._trouble = command
                cause = services.words.explain(error.problem)
                services.notify(
                    services.words("hook.failed", setting="footer_command", cause=cause), Level.WARNING
                )
        self._running = None
        self._rest.set(SOONEST_SECONDS)
        self._age.set(AGAIN_SECONDS)
        services.changed()
