"""Whether a model that was just set up will work: does it answer, and does the agent fit into its context?"""

import asyncio

from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.services import Services
from dsh_tui.document.entries import Level
from dsh_tui.runtime.api import Api
from dsh_tui.runtime.errors import Refused
from dsh_tui.runtime.values import ModelChoice

SMALL_MODE = "minimal"
SMALL_CONTEXT = 20_000
"""Below this, the usual tools and the room for a reply leave too little for the work."""
_TEST_SECONDS = 120


class ModelChecks:
    def __init__(
        self, services: Services, connection: DshConnection, current: CurrentSession, dialogs: Dialogs
    ) -> None:
        self._services = services
        self._words = services.words
        self._connection = connection
        self._current = current
        self._dialogs = dialogs

    async def test(self, provider: str, model: str) -> None:
        """One short question, which ends at the first word of the answer."""
        words = self._words
        self._services.flash(words("provider.testing", name=model))
        answered = asyncio.Event()
        try:
            async with asyncio.timeout(_TEST_SECONDS) as limit:

                def hear(_: str) -> None:
                    if not answered.is_set():
                        answered.set()
                        limit.reschedule(0)

                choice = ModelChoice(provider, model)
                await self._connection.backend.bridge.complete(
                    "", choice, "Say OK.", hear, with_history=False
                )
        except TimeoutError:
            if not answered.is_set():
                self._services.notify(
                    words("provider.silent", name=model, seconds=_TEST_SECONDS), Level.WARNING
                )
                return
        except Refused as error:
            self._services.notify(words("provider.test_failed", name=model, cause=error), Level.ERROR)
            return
        self._services.notify(words("provider.works", name=model))

    async def offer_small_mode(self, api: Api, provider: str, model: str) -> None:
        listed = (
            one for setup in await api.setup.providers() if setup.id == provider for one in setup.models
        )
        size = next((one.context_window for one in listed if one.id == model), 0)
        modes = {one.id: one.is_default for one in await api.setup.modes()}
        if not 0 < size < SMALL_CONTEXT or modes.get(SMALL_MODE) is not False:
            return
        text = self._words("provider.small_text", name=model, size=size)
        if (
            await self._dialogs.choose("provider.small", ("provider.small_yes", "provider.small_no"), text)
            == "provider.small_yes"
        ):
            await api.setup.set_default_mode(SMALL_MODE)
            if self._current.log and not self._current.document.turn.number:
                await api.select_mode(self._current.session.id, SMALL_MODE)
