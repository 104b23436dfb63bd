"""Where each key goes. Keys are handled one at a time and to the end, so they apply in order."""

from collections.abc import Callable

from dsh_tui.control.actions import Action
from dsh_tui.control.controller import Controller
from dsh_tui.control.picker import SessionPicker
from dsh_tui.control.ports import Field
from dsh_tui.control.targets import New
from dsh_tui.foreign import unix_lines

_KEY_LABELS = {
    "escape": "esc",
    "pageup": "pgup",
    "pagedown": "pgdn",
    "up": "↑",
    "down": "↓",
    "left": "←",
    "right": "→",
}
_PICKER_PAGE = 10


def key_label(key: str) -> str:
    return "+".join(_KEY_LABELS.get(part, part) for part in key.split("+"))


class Keyboard:
    def __init__(self, control: Controller) -> None:
        self._control = control
        self._deck, self._fields = control.deck, control.fields
        self._key = ""
        self._quit_hint = ""
        self.on_typing: Callable[[], None] = lambda: None
        self.on_send: Callable[[], None] = lambda: None
        self.is_walking: Callable[[], bool] = lambda: False
        """Whether the person is moving among the transcript's entries."""
        control.actions.add(*self._session_actions(), *self._list_actions(), *self._card_actions())

    @property
    def field(self) -> Field:
        """Where text goes now."""
        if self._control.picker is not None:
            return self._fields.query
        return self._fields.answer if self._deck.is_writing else self._fields.draft

    @property
    def in_composer(self) -> bool:
        return self.field is self._fields.draft

    @property
    def card_has_keys(self) -> bool:
        return self._deck.has_keys and self._control.picker is None and not self.is_walking()

    @property
    def card_is_choosing(self) -> bool:
        return self.card_has_keys and not self._deck.is_writing

    def press(self, key: str, text: str | None) -> None:
        """`text` is what the key would type."""
        self._key = key
        self._deck.key_pressed()
        action = self._control.actions.for_key(key)
        if action is None or action.id != "app.quit_twice":
            self._quit_hint = ""
        if action is not None:
            action.run()
        elif text and not (self.card_is_choosing and self._deck.takes_digit(text)):
            self.editing().type(text)
        self.settle()

    def paste(self, text: str) -> None:
        self._deck.key_pressed()
        self.editing().paste(unix_lines(text))
        self.settle()

    def editing(self) -> Field:
        """The field, for a change by the person."""
        if self.in_composer:
            self._deck.typing()
            self.on_typing()
        return self.field

    def settle(self) -> None:
        """Bring whatever follows a field's text up to date."""
        control = self._control
        if control.picker is not None:
            control.picker.filter(self._fields.query.value)
        control.commands.draft_changed(self._fields.draft.command_prefix)
        control.window.changed()

    def recall(self, steps: int) -> None:
        draft = self.editing()
        draft.set_value(self._control.history.step(steps, draft.value))
        # Up and Down go on through the history, also past a command.
        self.settle()
        self._control.commands.close()

    def _clear(self) -> None:
        if self.in_composer:
            self._control.history.stop_browsing()
            self._control.history.add(self.field.value)
        self.editing().set_value("")

    def _send(self, *, steer: bool = False) -> None:
        if not self.editing().continue_line():
            self._control.submit(steer=steer)
            self.on_send()

    def _quit_twice(self) -> None:
        control = self._control
        if self._quit_hint and control.window.flashed == self._quit_hint:
            control.quit()
            return
        self._quit_hint = control.words(
            "hint.quit_busy" if control.is_busy else "hint.quit", key=key_label(self._key)
        )
        control.window.flash(self._quit_hint)

    def _explain_interrupt(self) -> None:
        control = self._control
        keys = control.actions.keys_of("turn.interrupt")
        control.window.flash(control.words("hint.interrupt", key=" / ".join(map(key_label, keys))))

    def _session_actions(self) -> list[Action]:
        control, draft = self._control, self._fields.draft

        def can_send() -> bool:
            return self.in_composer and not draft.is_empty and not self.card_has_keys

        return [
            Action("message.send", self._send, can_send),
            Action("message.steer", lambda: self._send(steer=True), lambda: can_send() and control.is_busy),
            Action(
                "queue.take_back",
                lambda: control.window.start(control.outbox.take_back_last()),
                lambda: self.in_composer and control.outbox.waiting(),
            ),
            Action("turn.interrupt", control.interrupt, lambda: control.is_busy),
            Action("turn.explain_interrupt", self._explain_interrupt, lambda: control.is_busy),
            Action("editor.clear", self._clear, lambda: not self.field.is_empty),
            Action("session.new", lambda: control.switch(New()), commands=("new",)),
            Action("session.resume", control.pick_session, lambda: control.picker is None, ("resume",)),
            Action("session.fork", control.fork, commands=("fork",)),
            Action("app.login", control.onboarding.ask_for_key, commands=("login",)),
            Action("app.quit", control.quit, commands=("quit", "exit")),
            Action("app.quit_twice", self._quit_twice, lambda: self.field.is_empty),
        ]

    def _list_actions(self) -> list[Action]:
        control, commands = self._control, self._control.commands

        def picking() -> bool:
            return control.picker is not None

        def in_menu() -> bool:
            return bool(commands.menu) and self.in_composer

        def on_picker(action_id: str, act: Callable[[SessionPicker], object]) -> Action:
            return Action(action_id, lambda: control.picker and act(control.picker), picking)

        def complete(suffix: str) -> None:
            self.editing().set_value(f"/{commands.menu[commands.highlighted].name}{suffix}")

        def run_highlighted() -> None:
            complete("")
            self._send()

        return [
            Action("picker.choose", lambda: control.close_picker(choose=True), picking),
            Action("picker.close", lambda: control.close_picker(choose=False), picking),
            on_picker("picker.scope", SessionPicker.toggle_scope),
            on_picker("picker.previous", lambda picker: picker.move(-1)),
            on_picker("picker.next", lambda picker: picker.move(1)),
            on_picker("picker.page_up", lambda picker: picker.move(-_PICKER_PAGE)),
            on_picker("picker.page_down", lambda picker: picker.move(_PICKER_PAGE)),
            Action("menu.run", run_highlighted, in_menu),
            Action("menu.complete", lambda: complete(" "), in_menu),
            Action("menu.close", commands.close, in_menu),
            Action("menu.previous", lambda: commands.move(-1), in_menu),
            Action("menu.next", lambda: commands.move(1), in_menu),
        ]

    def _card_actions(self) -> list[Action]:
        deck = self._deck

        def choosing() -> bool:
            return self.card_is_choosing

        def focus() -> None:
            self.on_typing()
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
            Action("card.focus", focus, lambda: deck.card and not (self.card_has_keys and deck.is_held)),
            Action("card.leave", deck.typing, lambda: choosing() and not self._fields.draft.is_empty),
            Action("card.choose", deck.confirm, lambda: self.card_has_keys),
            Action("card.previous", lambda: deck.move(-1), choosing),
            Action("card.next", lambda: deck.move(1), choosing),
            Action("card.toggle", deck.toggle, can_tick),
            Action("card.earlier_question", go_back, lambda: choosing() and deck.card and deck.card.back),
            Action("card.back", deck.stop_writing, lambda: deck.is_writing),
            Action("card.reject", deck.reject, lambda: choosing() and deck.card and deck.card.reject),
        ]
