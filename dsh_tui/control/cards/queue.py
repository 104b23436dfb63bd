"""The cards that wait for a decision, and the rules that keep typing from ever answering one."""

import math

from dsh_tui.control.cards.card import Card, TextReply
from dsh_tui.control.core.draft import Draft
from dsh_tui.control.core.interfaces import Alarm, Field
from dsh_tui.control.core.services import Services

QUIET_SECONDS = 0.4
DIGIT_SECONDS = 0.5
RETURN_SECONDS = 1.2
"""The quiet after coming back from a page or a terminal."""


class CardQueue:
    """One chat's cards. Only the first is shown."""

    def __init__(self, services: Services, draft: Draft, answer: Field) -> None:
        self._services = services
        self._draft = draft.field
        self._restore_draft = draft.restore
        self._answer = answer
        self.all: list[Card] = []
        self._tabbed_to = False
        self._digits = ""
        self._watched = True
        self._left = 0.0
        self._counting_since: float | None = None
        self._noisy = Alarm(services.clock, services.changed)
        self._straying = Alarm(services.clock, lambda: None)
        self._digit_alarm = Alarm(services.clock, self._act_on_digits)
        self._expiry = Alarm(services.clock, self._expire)

    @property
    def card(self) -> Card | None:
        return self.all[0] if self.all else None

    @property
    def is_writing(self) -> bool:
        return self.card is not None and self.card.writing is not None

    @property
    def is_writing_secret(self) -> bool:
        return bool(self.card and self.card.writing and self.card.writing.secret)

    @property
    def is_modal(self) -> bool:
        return self.card is not None and self.card.modal

    @property
    def has_keys(self) -> bool:
        return self.is_held or (self.card is not None and self._draft.is_empty and not self._noisy.is_set)

    @property
    def is_about_to_listen(self) -> bool:
        """An Esc now could mean the card as well as the turn."""
        return self.card is not None and self._draft.is_empty and not self.has_keys

    @property
    def is_held(self) -> bool:
        """The card has the keys because the person went to it."""
        return self.card is not None and (self._tabbed_to or self.is_writing or self.is_modal)

    @property
    def is_choosing(self) -> bool:
        return self.has_keys and not self.is_writing

    @property
    def seconds_left(self) -> int | None:
        return math.ceil(self._remaining()) if self.card and self.card.timeout else None

    @property
    def is_counting(self) -> bool:
        return self._counting_since is not None

    def add(self, card: Card, *, asked_for: bool = False, first: bool = False) -> None:
        """A card that the person `asked_for` comes first and takes keys at once."""
        others = [other for other in self.all if other.key != card.key]
        self._arrange([card, *others] if asked_for or first else [*others, card])
        self._tabbed_to |= asked_for
        if card.writing and card is self.card:
            self._prefill(card, card.writing)

    def replace(self, card: Card) -> None:
        """Show the next step of a decision in its place. It keeps the keys if the last step had them."""
        had_keys = self.has_keys
        self._arrange([card if other.key == card.key else other for other in self.all])
        self._tabbed_to = had_keys

    def remove(self, key: str) -> None:
        self._arrange([card for card in self.all if card.key != key])

    def discard(self) -> None:
        """The window is closing: nothing may act any more."""
        self.all = []
        for alarm in (self._noisy, self._straying, self._digit_alarm, self._expiry):
            alarm.cancel()

    def watch(self, watched: bool) -> None:
        """The countdown runs only while the card can be seen and the window has focus."""
        if watched != self._watched:
            self._watched = watched
            self._count_from(self._remaining())

    def key_pressed(self) -> None:
        self._count_from(self.card.timeout if self.card else 0)

    def takes_digit(self, text: str) -> bool:
        """Hold a typed digit for a moment: it is a choice unless more text follows."""
        card = self.card
        if (
            card is None
            or not self.is_choosing
            or self._straying.is_set
            or text not in set("123456789")
            or int(text) > len(card.choices)
        ):
            return False
        ticks = all(card.choices[int(digit) - 1].then is None for digit in self._digits + text)
        if self._digits and not ticks:
            return False
        self._digits += text
        card.highlighted = int(text) - 1
        self._digit_alarm.set(DIGIT_SECONDS)
        return True

    def stray(self) -> None:
        """Text is being typed at a modal card, so no digit in it is a choice."""
        self.drop_digits()
        self._straying.set(RETURN_SECONDS)
        if self.card is not None:
            self.card.highlighted = None

    def expect_text(self) -> None:
        if (card := self.card) and card.on_typing:
            card.writing = card.on_typing

    @property
    def holds_digit(self) -> bool:
        return bool(self._digits)

    def typing(self, quiet: float = QUIET_SECONDS) -> None:
        """The person is writing a draft. It gets the keys, and any digit that was held."""
        if digits := self.drop_digits():
            self._draft.type(digits)
        if self.card is not None:
            self.card.highlighted = None
        self._tabbed_to = False
        self._noisy.set(quiet)

    def focus(self) -> None:
        self._tabbed_to = True

    def move(self, steps: int) -> None:
        if (card := self.card) and card.choices:
            self.drop_digits()
            start = card.highlighted
            if start is None:
                start = -1 if steps > 0 else 0
            card.highlighted = (start + steps) % len(card.choices)

    def toggle(self) -> None:
        if (card := self.card) and card.highlighted is not None:
            self.pick(card.highlighted)

    def pick(self, index: int) -> None:
        self.drop_digits()
        if (card := self.card) is None or card.writing or not card.choices[index].enabled:
            return
        card.highlighted = index
        match card.choices[index].then:
            case None:
                card.ticked ^= {index}
            case TextReply() as writing:
                card.writing = writing
                self._prefill(card, writing)
            case act:
                act()
        self._services.changed()

    def click(self, index: int) -> None:
        """The first click only highlights, as it may have been meant to raise the window."""
        if (card := self.card) is None or index >= len(card.choices):
            return
        if (self.has_keys and card.highlighted == index) or card.choices[index].then is None:
            self.pick(index)
        if card is self.card:
            self._tabbed_to = True
            card.highlighted = index

    def confirm(self) -> None:
        self._straying.cancel()
        if (card := self.card) is None:
            return
        if card.writing is not None:
            self._submit(card, card.writing)
        elif card.submit_ticked and (card.highlighted is None or card.choices[card.highlighted].then is None):
            self._act_on_digits()
            if not card.ticked:
                self.toggle()
            if card.ticked:
                card.submit_ticked()
        elif card.highlighted is None:
            self._services.flash(self._services.words("card.how_to_choose", count=min(9, len(card.choices))))
        else:
            self.toggle()

    def reject(self) -> None:
        self.drop_digits()
        if self.card and self.card.reject:
            self.card.reject()

    def go_back(self) -> None:
        """From the text to the choices, or out of a card that has none."""
        self.stop_writing()
        if self.card and not self.card.choices:
            self.reject()

    def stop_writing(self) -> None:
        """The text stays for another try, unless it is a secret."""
        if (card := self.card) and card.writing:
            if self.is_writing_secret or self._answer.value == card.writing.suggested:
                self._answer.set_value("")
            card.writing = None

    def _prefill(self, card: Card, writing: TextReply) -> None:
        if card.written:
            self._answer.set_value(card.written)
            card.written = ""
        elif writing.suggested and self._answer.is_empty:
            self._answer.set_value(writing.suggested)
        elif writing.takes_draft and self._answer.is_empty:
            self._answer.set_value(self._draft.value)
            self._draft.set_value("")

    def _submit(self, card: Card, writing: TextReply) -> None:
        text = self._answer.value if writing.verbatim else self._answer.value.strip()
        if text or writing.optional:
            self._answer.set_value("")
            self._tabbed_to = True
            card.writing = None
            writing.submit(text)

    def _arrange(self, cards: list[Card]) -> None:
        if (cards[0] if cards else None) is not self.card:
            writing = self.card.writing if self.card else None
            self.stop_writing()
            if self.card and not self.card.choices:
                self.card.writing = writing
            if not self._answer.is_empty:
                ((self.card and self.card.keeps_text) or self._restore_draft)(self._answer.value)
                self._answer.set_value("")
            # A key that was meant for the last card, or for none, must not land on this one.
            self.typing()
            self._straying.cancel()
            self.all = cards
            self.key_pressed()
        self.all = cards
        self._services.changed()

    def drop_digits(self) -> str:
        digits = self._digits
        self._digits = ""
        self._digit_alarm.cancel()
        return digits

    def _act_on_digits(self) -> None:
        for digit in self.drop_digits():
            self.pick(int(digit) - 1)

    def _remaining(self) -> float:
        spent = 0 if self._counting_since is None else self._services.clock.now() - self._counting_since
        return max(0.0, self._left - spent)

    def _count_from(self, seconds: float) -> None:
        self._left = seconds
        self._counting_since = None
        self._expiry.cancel()
        if self._watched and self.card and self.card.timeout:
            self._counting_since = self._services.clock.now()
            self._expiry.set(seconds)

    def _expire(self) -> None:
        if self.card and self.card.expire:
            self.card.expire()
