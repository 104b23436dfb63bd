"""The cards that ask for a provider's address, key, model and context size."""

import re
from collections.abc import Callable

from dsh_tui.control.cards.card import TextReply
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.chat.first_run import PLAUSIBLE_KEY
from dsh_tui.control.core.services import Services

_SIZE = re.compile(r"([1-9]\d{0,7}) ?(k)?")
_SMALLEST_CONTEXT = 512


def tokens_in(typed: str) -> int:
    """Zero for what is no size."""
    found = _SIZE.fullmatch(typed.lower().replace(",", ""))
    size = int(found[1]) * (1024 if found[2] else 1) if found else 0
    return size if size >= _SMALLEST_CONTEXT else 0


class Questions:
    """Each asks again until the answer has the right form."""

    def __init__(self, services: Services, dialogs: Dialogs) -> None:
        self._services = services
        self._words = services.words
        self._dialogs = dialogs

    def url(
        self, then: Callable[[str], object], written: str, trouble: str = "", *, optional: bool = False
    ) -> None:
        def check(url: str) -> None:
            if not url or re.fullmatch(r"https?://[^\s/@?#]+(/[^\s?#]*)?", url):
                then(url.rstrip("/"))
            else:
                self.url(then, url, self._words("provider.bad_url"), optional=optional)

        text = trouble or self._words("provider.url_optional" if optional else "provider.url_text")
        self._dialogs.for_text(
            self._words("provider.url_title"), TextReply("https://…", check, optional), text, written
        )

    def key(self, name: str, then: Callable[[str], object], if_empty: str = "", trouble: str = "") -> None:
        def check(key: str) -> None:
            self._services.secrets.add(key)
            if not key or PLAUSIBLE_KEY.fullmatch(key):
                then(key)
            else:
                self.key(name, then, if_empty, self._words("setup.implausible"))

        field = TextReply(self._words("setup.key_prompt"), check, optional=bool(if_empty), secret=True)
        self._dialogs.for_text(self._words("provider.key_title", name=name), field, trouble or if_empty)

    def model_id(self, then: Callable[[str], object], text: str = "", written: str = "") -> None:
        def check(typed: str) -> None:
            if re.fullmatch(r"[!-~]{1,200}", typed):
                then(typed)
            else:
                self.model_id(then, self._words("provider.id_text"), typed)

        title = self._words("provider.id_title")
        self._dialogs.for_text(title, TextReply("", check), text or self._words("provider.id_text"), written)

    def context_size(self, then: Callable[[int], object], written: str = "") -> None:
        """An empty answer gives zero."""

        def check(typed: str) -> None:
            if tokens_in(typed) or not typed:
                then(tokens_in(typed))
            else:
                self.context_size(then, typed)

        reply = TextReply("", check, optional=True)
        self._dialogs.for_text(
            self._words("provider.size_title"), reply, self._words("provider.size_text"), written
        )
