"""The cards of an import."""

import asyncio
from collections.abc import Sequence

from dsh_tui.config.other_agents import NAMES
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.core.services import Services
from dsh_tui.control.input.commands import Commands
from dsh_tui.control.machines.agent_tools import AgentTools
from dsh_tui.document.entries import Level
from dsh_tui.importing.plan import Fate, Importer, Step, carry_out
from dsh_tui.importing.wording import described


class ImportOffer:
    def __init__(
        self,
        services: Services,
        current: CurrentSession,
        commands: Commands,
        tools: AgentTools,
        dialogs: Dialogs,
    ) -> None:
        self._services = services
        self._words = services.words
        self._current = current
        self._commands = commands
        self._tools = tools
        self._dialogs = dialogs

    async def suggest(self) -> None:
        if not (new := [step for step in await self._plan(list(NAMES)) if step.fate is Fate.TAKE]):
            return
        tools = ", ".join(dict.fromkeys(NAMES[step.tool] for step in new))
        choices = [
            self._dialogs.choice(
                "import.offer", "import.look", lambda: self._services.start(self.show(list(NAMES)))
            ),
            self._dialogs.choice("import.offer", "import.not_now"),
        ]
        self._dialogs.offer_in_passing(
            "import.offer", choices, self._words("import.offer_text", tools=tools, count=len(new))
        )

    async def show(self, tools: Sequence[str]) -> None:
        steps = await self._plan(tools)
        text = self._services.secrets.mask(described(steps, self._words))
        if any(step.fate is Fate.TAKE for step in steps):
            text = f"{self._words('import.legend')}\n{text}"
            self._dialogs.confirm(
                "import.title", "import.take", lambda: self._services.start(self._take(steps)), text
            )
        else:
            self._services.notify(f"{self._words('import.nothing')}\n{text}".strip())

    async def _plan(self, tools: Sequence[str]) -> list[Step]:
        services = self._services
        directory = self._current.workspace
        return await asyncio.to_thread(
            lambda: Importer(services.paths, services.environment, directory, self._words).plan(tools)
        )

    async def _take(self, steps: Sequence[Step]) -> None:
        done = await asyncio.to_thread(carry_out, steps)
        self._services.notify(self._words("import.done", count=sum(step.fate is Fate.TAKEN for step in done)))
        if failed := [step for step in done if step.fate is Fate.FAILED]:
            self._services.notify(described(failed, self._words), Level.ERROR)
        await self._commands.custom.refresh()
        if self._current.log:
            await self._tools.start_servers(self._current.session.id)
