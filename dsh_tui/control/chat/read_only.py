"""Saying why a session is read-only, and offering the ways on."""

from collections.abc import Callable
from functools import partial

from dsh_tui.config.catalog import Catalog
from dsh_tui.control.cards.card import Card, Tone
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.session.log import Access, SessionLog
from dsh_tui.control.session.targets import Existing, Target

_CARD = "read-only"
_WHY = {
    Access.HELD: "read_only.held",
    Access.OLD_FORMAT: "read_only.old_format",
    Access.ARCHIVED: "read_only.archived",
    Access.SUBAGENT: "read_only.subagent",
}


class ReadOnlyCard:
    def __init__(self, words: Catalog, dialogs: Dialogs, switch: Callable[[Target], None]) -> None:
        self._words = words
        self._dialogs = dialogs
        self._switch = switch

    def show(
        self, log: SessionLog, *, asked_for: bool = False, attach: Callable[[], object] | None = None
    ) -> None:
        """For a writable session, this takes the card away."""
        if log.access is Access.WRITABLE:
            self._dialogs.remove(_CARD)
            return
        choice = partial(self._dialogs.choice, _CARD)
        choices = [choice("read_only.fork", lambda: self._switch(log.fork)), choice("read_only.stay")]
        if log.access is Access.ARCHIVED:
            choices.insert(
                0, choice("read_only.unarchive", partial(self._switch, Existing(log.id, unarchive=True)))
            )
        if log.access is Access.HELD:
            choices.append(choice("read_only.retry", partial(self._switch, Existing(log.id))))
        if attach:
            choices.append(choice("read_only.attach", attach))
        card = Card(
            _CARD,
            self._words("read_only.in_background" if attach else _WHY[log.access]),
            choices,
            Tone.WARNING,
            self._words("read_only.explain"),
            reject=self._dialogs.closing(_CARD),
            reject_hint=self._words("read_only.stay_hint"),
        )
        self._dialogs.add(card, asked_for=asked_for)
