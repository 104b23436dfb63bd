"""Where each key goes. Keys are handled one at a time and to the end, so they apply in order."""

from collections.abc import Callable

from dsh_tui.config.keys import key_label
from dsh_tui.control.actions import FOR_TERMINALS, Action
from dsh_tui.control.commands import parse_command
from dsh_tui.control.composer import submit
from dsh_tui.control.controller import Controller
from dsh_tui.control.deck import RETURN_SECONDS
from dsh_tui.control.ports import Alarm, Field
from dsh_tui.control.shell import parse_shell
from dsh_tui.foreign import LONGEST_MESSAGE, unix_lines
from dsh_tui.terminal.keys import InputModes, encode_key

LETTER_SECONDS = 0.35
CHORD_SECONDS = 2.0
_CANCELS = ("escape", "ctrl+c")


class Keyboard:
    def __init__(self, control: Controller) -> None:
        self._control = control
        self._deck, self._fields = control.deck, control.fields
        self._key = ""
        self._quit_hint = ""
        self._held_escape: Action | None = None
        self.on_typing: Callable[[], None] = lambda: None
        self.on_send: Callable[[], None] = lambda: None
        self.is_walking: Callable[[], bool] = lambda: False
        """Whether the person is moving among the transcript's entries."""
        self.in_subagent: Callable[[], bool] = lambda: False
        self._letter: tuple[str, Action] | None = None
        self._letter_alarm = Alarm(control.window.clock, self._resolve_letter)
        self.chord = ""
        """The first key of a chord, while the second is awaited."""
        self._chord_alarm = Alarm(control.window.clock, self._end_chord)
        control.actions.add(*self._session_actions())

    @property
    def field(self) -> Field:
        """Where text goes now."""
        if (page := self._control.pages.top) and page.placeholder:
            return self._fields.document if page.is_a_document else self._fields.query
        return self._fields.answer if self._deck.is_writing else self._fields.draft

    @property
    def in_composer(self) -> bool:
        return self.field is self._fields.draft

    @property
    def card_has_keys(self) -> bool:
        return (
            self._deck.has_keys
            and self._control.pages.top is None
            and (self._deck.is_held or not self._is_away)
        )

    @property
    def card_is_choosing(self) -> bool:
        return self.card_has_keys and not self._deck.is_writing

    def press(self, key: str, text: str | None) -> None:
        """`text` is what the key would type."""
        actions, first = self._control.actions, self.chord
        if (ahead := self._control.tabs.typed_ahead) is not None:
            ahead.append(text or encode_key(key, InputModes()))
            return
        if self._control.tabs.has_keys:
            self._press_in_terminal(key, text)
            return
        self._deck.key_pressed()
        if text and self.card_is_choosing:
            self._deck.expect_text()
        self._resolve_letter(typed=bool(text))
        self._end_chord()
        if first and actions.for_key(f"{first} {key}"):
            key, text = f"{first} {key}", None
        elif first and key in _CANCELS and first not in _CANCELS:
            return
        self._key, action, was_away = key, actions.for_key(key), self._is_away
        if action is None or action.id != "app.quit_twice":
            self._quit_hint = ""
        if action is None:
            if actions.following(key):
                self._start_chord(key)
            elif text and self.card_is_choosing and self._deck.is_modal:
                if not self._deck.takes_digit(text):
                    self._deck.stray()
            elif text and not (self.card_is_choosing and self._deck.takes_digit(text)):
                self.editing().type(text)
        elif text and not text.isspace():
            self._letter = text, action
            self._letter_alarm.set(LETTER_SECONDS)
        else:
            if self._deck.holds_digit and action.id != "card.choose":
                # Any other key is a change of mind. To one that edits, the digit was text.
                (self._deck.typing if action.id.startswith("editor.") else self._deck.drop_digits)()
            action.run()
        if was_away and not self._is_away and not self._deck.is_held:
            # One Esc or Down too many must not land on a card that has only now got the keys.
            self._deck.typing(RETURN_SECONDS)
        self.settle()

    def press_escape(self, *, is_certain: bool) -> None:
        """For an ESC byte that came alone: first at once, and again if no sequence has followed it."""
        if is_certain:
            if self._held_escape is not None and self._control.actions.for_key("escape") is self._held_escape:
                self.press("escape", None)
            self._held_escape = None
            return
        action = self._control.actions.for_key("escape")
        self._held_escape = action if action and action.is_final else None
        if self._held_escape is None:
            self.press("escape", None)

    def _press_in_terminal(self, key: str, text: str | None) -> None:
        actions, tabs, first = self._control.actions, self._control.tabs, self.chord
        self._end_chord()
        if tabs.sends_next_key:
            tabs.press(key, text)
        elif action := actions.for_key(f"{first} {key}" if first else key):
            action.run()
            self.settle()
        elif not first and actions.following(key):
            self._start_chord(key)
        elif not first or key == first:
            tabs.press(key, text)

    def _start_chord(self, key: str) -> None:
        """The tabs' keys are a menu to read, which waits for as long as that takes."""
        self.chord = key
        if not all(one.id.startswith(FOR_TERMINALS) for one in self._control.actions.following(key).values()):
            self._chord_alarm.set(CHORD_SECONDS)

    @property
    def _is_away(self) -> bool:
        return (
            self._control.tabs.is_focused
            or self._control.pages.top is not None
            or self.is_walking()
            or self.in_subagent()
        )

    def _end_chord(self) -> None:
        if self.chord:
            self.chord = ""
            self._chord_alarm.cancel()
            self._control.window.changed()

    def _resolve_letter(self, *, typed: bool = False) -> None:
        """A character that is bound to an action is the start of a word if more text follows at once."""
        if self._letter is not None:
            (text, action), self._letter = self._letter, None
            self._letter_alarm.cancel()
            if typed:
                self.editing().type(text)
            elif action.available():
                action.run()
            self.settle()

    def paste(self, text: str) -> None:
        self._end_chord()
        if len(text) > LONGEST_MESSAGE:
            self._control.window.flash(self._control.words("composer.paste_too_long", limit=LONGEST_MESSAGE))
            return
        if self._control.tabs.has_keys:
            self._control.tabs.paste(text)
            return
        self._deck.key_pressed()
        if self.card_is_choosing:
            self._deck.expect_text()
        if self.card_is_choosing and self._deck.is_modal:
            return
        self._resolve_letter(typed=True)
        if self.in_composer and self._control.onboarding.wants(text):
            self._deck.drop_digits()
            self._control.onboarding.ask_for_key()
        field, text = self.editing(), unix_lines(text)
        if not (
            self._takes_pictures()
            and self._control.attachments.take_paste(text, self._control.sessions.directory)
        ):
            field.paste(text)
        self.settle()

    def _takes_pictures(self) -> bool:
        """To a shell line or a command of ours, a path is a path."""
        line = self._fields.draft.command_prefix
        ours = (typed := parse_command(line)) and self._control.actions.for_command(typed[0])
        return self.in_composer and not (ours or parse_shell(line))

    def editing(self) -> Field:
        """The field, for a change by the person."""
        if self.in_composer and not self._deck.is_modal:
            self._control.pages.close_all()
            self._control.tabs.leave()
            self._deck.typing()
            self.on_typing()
        return self.field

    def settle(self) -> None:
        """Bring whatever follows a field's text up to date."""
        control = self._control
        if (page := control.pages.top) and page.placeholder and page.query != self._fields.query.value:
            page.filter(self._fields.query.value)
        control.menu.update()
        control.leaving.rescue.touch()
        control.window.changed()

    @property
    def can_take_back(self) -> bool:
        control = self._control
        return self.in_composer and bool(control.outbox.waiting()) and not control.sessions.is_read_only

    def recall(self, steps: int) -> None:
        draft = self.editing()
        if steps > 0 and self.can_take_back and not self._control.history.is_browsing:
            # The history has a queued message too, and that copy would be sent a second time.
            self._control.window.start(self._control.outbox.take_back_last())
            return
        draft.set_value(self._control.history.step(steps, draft.value))
        # Up and Down go on through the history, also past a command.
        self.settle()
        self._control.menu.close()

    def _clear(self) -> None:
        if self.in_composer:
            self._control.history.stop_browsing()
            self._control.history.add(self.field.value)
        self.editing().set_value("")

    def send(self, *, other_way: bool = False) -> None:
        if not self.editing().continue_line():
            submit(
                self._control,
                steer=self._control.is_busy and other_way != (self._control.settings.busy_enter == "steer"),
            )
            self.on_send()

    def _paste_picture(self) -> None:
        self.editing()
        self._control.attachments.take_clipboard()

    def _quit_twice(self) -> None:
        control = self._control
        if self._quit_hint and control.window.flashed == self._quit_hint:
            control.leaving.quit(sure=True)
            return
        busy = "hint.detach" if control.is_attached else "hint.quit_busy"
        self._quit_hint = control.words(busy if control.is_busy else "hint.quit", key=key_label(self._key))
        control.window.flash(self._quit_hint)

    def _explain_interrupt(self) -> None:
        control = self._control
        keys = control.actions.keys_of("turn.interrupt")
        control.window.flash(control.words("hint.interrupt", key=" / ".join(map(key_label, keys))))

    def _session_actions(self) -> list[Action]:
        control, draft = self._control, self._fields.draft

        def can_send() -> bool:
            return self.in_composer and not (
                draft.is_empty or self.card_has_keys or control.pages.top or self.is_walking()
            )

        return [
            Action("message.send", self.send, can_send),
            Action(
                "message.send_other",
                lambda: self.send(other_way=True),
                lambda: can_send() and control.is_busy,
            ),
            Action(
                "queue.take_back",
                lambda: control.window.start(control.outbox.take_back_last()),
                lambda: self.can_take_back,
            ),
            Action(
                "turn.interrupt",
                control.interrupt,
                lambda: control.is_busy and not self._deck.is_about_to_listen,
                is_final=True,
            ),
            Action("turn.explain_interrupt", self._explain_interrupt, lambda: control.is_busy),
            Action("editor.clear", self._clear, lambda: not self.field.is_empty),
            Action(
                "shell.interrupt", control.shell.interrupt, lambda: control.shell.is_running, is_final=True
            ),
            Action("image.paste", self._paste_picture, self._takes_pictures),
            Action("app.suspend", control.desk.suspend_program, commands=("suspend",)),
            Action("app.quit", control.leaving.quit, commands=("quit", "exit")),
            Action("app.quit_twice", self._quit_twice, lambda: self.field.is_empty),
        ]
