"""The actions that move and choose in a page, the menu or a card."""

from collections.abc import Callable
from dataclasses import replace

from dsh_tui.control.actions import Action
from dsh_tui.control.controller import Controller
from dsh_tui.control.keyboard import Keyboard
from dsh_tui.control.pages import VERBS, Page
from dsh_tui.control.picker import SessionPicker


def list_actions(control: Controller, keyboard: Keyboard) -> list[Action]:
    pages, menu = control.pages, control.menu

    def in_menu() -> bool:
        return bool(menu.items) and keyboard.in_composer and not (pages.top or keyboard.card_has_keys)

    def on_page(action_id: str, act: Callable[[Page], object]) -> Action:
        return Action(action_id, lambda: pages.top and act(pages.top), lambda: pages.top)

    def toggle_scope() -> None:
        if isinstance(pages.top, SessionPicker):
            pages.top.toggle_scope()

    def complete() -> bool:
        keyboard.editing()
        return menu.complete()

    def run_highlighted() -> None:
        if complete():
            keyboard.send()

    def can_step() -> object:
        return pages.top and pages.top.can_step

    def verb(name: str) -> Action:
        action = on_page(f"page.{name}", lambda page: page.verbs[name].run())
        return replace(action, available=lambda: pages.top and name in pages.top.verbs)

    return [
        *map(verb, VERBS),
        replace(
            on_page("page.choose", lambda page: page.choose()),
            available=lambda: pages.top and pages.top.can_choose,
        ),
        on_page("page.close", lambda _: pages.dismiss()),
        on_page("page.previous", lambda page: page.move(-1)),
        on_page("page.next", lambda page: page.move(1)),
        on_page("page.page_up", lambda page: page.move_pages(-1)),
        on_page("page.page_down", lambda page: page.move_pages(1)),
        on_page("page.start", lambda page: page.move_to(end=False)),
        on_page("page.end", lambda page: page.move_to(end=True)),
        Action("picker.scope", toggle_scope, lambda: isinstance(pages.top, SessionPicker)),
        replace(on_page("page.left", lambda page: page.step(-1)), available=can_step),
        replace(on_page("page.right", lambda page: page.step(1)), available=can_step),
        Action("menu.run", run_highlighted, lambda: in_menu() and menu.takes_enter),
        Action("menu.complete", complete, in_menu),
        Action("menu.close", menu.close, in_menu),
        Action("menu.previous", lambda: menu.move(-1), in_menu),
        Action("menu.next", lambda: menu.move(1), in_menu),
    ]


def card_actions(control: Controller, keyboard: Keyboard) -> list[Action]:
    deck = control.deck

    def choosing() -> bool:
        return keyboard.card_is_choosing

    def focus() -> None:
        control.pages.close_all()
        control.tabs.leave()
        keyboard.on_typing()
        deck.focus()

    def go_back() -> None:
        if deck.card and deck.card.back:
            deck.card.back()

    def can_tick() -> bool:
        card = deck.card
        return choosing() and bool(
            card and card.submit_ticked and card.highlighted is not None and not deck.holds_digit
        )

    return [
        Action("card.focus", focus, lambda: deck.card and not (keyboard.card_has_keys and deck.is_held)),
        Action(
            "card.leave",
            deck.typing,
            lambda: choosing() and not (control.fields.draft.is_empty or deck.is_modal),
        ),
        Action("card.choose", deck.confirm, lambda: keyboard.card_has_keys),
        Action("card.previous", lambda: deck.move(-1), choosing),
        Action("card.next", lambda: deck.move(1), choosing),
        Action("card.toggle", deck.toggle, can_tick),
        Action("card.earlier_question", go_back, lambda: choosing() and deck.card and deck.card.back),
        Action("card.back", deck.go_back, lambda: deck.is_writing),
        Action(
            "card.reject", deck.reject, lambda: choosing() and deck.card and deck.card.reject, is_final=True
        ),
    ]
