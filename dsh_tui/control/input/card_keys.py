"""The actions that answer a card."""

from functools import partial

from dsh_tui.config.catalog import Catalog
from dsh_tui.control.cards.queue import CardQueue
from dsh_tui.control.core.actions import Action, Actions, Hint
from dsh_tui.control.core.interfaces import Field
from dsh_tui.control.core.key_owner import ON_CARD, ON_CHOICES
from dsh_tui.control.input.focus import KeyFocus


def register_card_keys(
    actions: Actions, cards: CardQueue, focus: KeyFocus, draft: Field, words: Catalog
) -> None:
    def go_to_card() -> None:
        focus.return_to_chat()
        cards.focus()

    def go_back() -> None:
        if cards.card and cards.card.back:
            cards.card.back()

    def can_tick() -> bool:
        card = cards.card
        return bool(card and card.submit_ticked and card.highlighted is not None and not cards.holds_digit)

    def awaits_digit() -> bool:
        card = cards.card
        return card is not None and not card.writing and card.highlighted is None and not card.ticked

    def choose_text() -> str:
        if cards.is_writing:
            return words("hint.card.submit")
        if cards.card is None or not cards.card.choices:
            return ""
        return words("hint.card.pick" if awaits_digit() else "hint.card.choose")

    def choose_keys() -> str:
        if cards.card is None or not awaits_digit():
            return ""
        return f"1–{min(9, len(cards.card.choices))}".removesuffix("–1")

    def back_text() -> str:
        return words("hint.card.back" if cards.card and cards.card.choices else "card.cancel_hint")

    actions.add(
        Action(
            "card.focus",
            go_to_card,
            lambda: cards.card and not (focus.owner in ON_CARD and cards.is_held),
            hint=Hint(150, lambda: "" if actions.key_for("card.choose") else words("hint.card.focus")),
        ),
        Action(
            "card.leave",
            cards.typing,
            lambda: not (draft.is_empty or cards.is_modal),
            scope=ON_CHOICES,
            hint=Hint(190),
        ),
        Action(
            "card.choose",
            cards.confirm,
            scope=ON_CARD,
            takes_held_digit=True,
            hint=Hint(140, choose_text, choose_keys),
        ),
        Action("card.previous", partial(cards.move, -1), scope=ON_CHOICES),
        Action("card.next", partial(cards.move, 1), scope=ON_CHOICES),
        Action("card.toggle", cards.toggle, can_tick, scope=ON_CHOICES, hint=Hint(180)),
        Action(
            "card.earlier_question",
            go_back,
            lambda: cards.card and cards.card.back,
            scope=ON_CHOICES,
            hint=Hint(200),
        ),
        Action("card.back", cards.go_back, lambda: cards.is_writing, hint=Hint(160, back_text)),
        Action(
            "card.reject",
            cards.reject,
            lambda: cards.card and cards.card.reject,
            scope=ON_CHOICES,
            is_final=True,
            hint=Hint(170, lambda: cards.card.reject_hint if cards.card else ""),
        ),
    )
