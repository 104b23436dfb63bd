"""/import, and its offer at the first start."""

import asyncio
import contextlib
import os
from typing import TYPE_CHECKING

from dsh_tui.config.other_agents import NAMES, homes
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.core.actions import Action, Actions, Declined
from dsh_tui.control.core.services import Services, import_in_background
from dsh_tui.control.input.commands import Commands
from dsh_tui.control.machines.agent_tools import AgentTools

if TYPE_CHECKING:
    from dsh_tui.control.features.importing.offer import ImportOffer


def register(
    *,
    services: Services,
    actions: Actions,
    current: CurrentSession,
    commands: Commands,
    tools: AgentTools,
    dialogs: Dialogs,
) -> None:
    async def offer() -> "ImportOffer":
        await import_in_background("dsh_tui.control.features.importing.offer")
        from dsh_tui.control.features.importing.offer import ImportOffer

        return ImportOffer(services, current, commands, tools, dialogs)

    def show(typed: str = "") -> None:
        async def run() -> None:
            await (await offer()).show([typed.lower()] if typed else list(NAMES))

        if typed and typed.lower() not in NAMES:
            raise Declined(services.words("command.bad_value", value=typed, known=", ".join(NAMES)))
        if current.has_the_files():
            services.start(run())

    def is_the_first_time() -> bool:
        if any(map(os.path.isdir, homes(services.environment).values())):
            with contextlib.suppress(OSError):
                services.paths.state.mkdir(mode=0o700, parents=True, exist_ok=True)
                (services.paths.state / "import-offered").touch(exist_ok=False)
                return True
        return False

    async def offer_once() -> None:
        launch = current.launch
        is_passing = launch.demo or launch.no_session or launch.prompt or launch.attachment
        if not is_passing and await asyncio.to_thread(is_the_first_time):
            await (await offer()).suggest()

    current.opened.subscribe(lambda _: services.start(offer_once()))
    actions.add(Action("setup.import", show, commands=("import",), run_with=show))
