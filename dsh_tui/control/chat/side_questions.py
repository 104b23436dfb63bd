"""One call to the model outside the session. Neither the question nor the answer enters it."""

from collections.abc import Callable

from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.connection.models import ModelList
from dsh_tui.control.core.services import Services
from dsh_tui.runtime.backend import DshBackend
from dsh_tui.runtime.errors import Disconnected, DshError, Unavailable


class SideQuestions:
    def __init__(
        self, services: Services, backend: DshBackend, models: ModelList, current: CurrentSession
    ) -> None:
        self._services = services
        self._backend = backend
        self._models = models
        self._current = current

    async def ask(self, question: str, show: Callable[[str], None], *, with_history: bool) -> tuple[str, str]:
        """`show` gets the answer so far. Returns the answer, and what went wrong if anything did."""
        words = self._services.words
        session = self._current.document.session
        text = ""

        def heard(piece: str) -> None:
            nonlocal text
            text += piece
            show(text)

        try:
            if (model := self._models.choice_for(session)) is None:
                raise Disconnected(words("error.not_connected"))
            await self._backend.bridge.complete(session.id, model, question, heard, with_history=with_history)
        except Unavailable as error:
            return text, str(error)
        except DshError as error:
            return text, words("error.dsh", cause=self._services.secrets.mask(str(error)))
        return text, "" if text else words("aside.empty")
