"""The actions of the composer: sending, interrupting, its menu and its history."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from dsh_tui.config.keys import key_label
from dsh_tui.control.cards.queue import CardQueue
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.core.actions import Action, Actions, Hint
from dsh_tui.control.core.history import History
from dsh_tui.control.core.key_owner import IN_COMPOSER, IN_TRANSCRIPT
from dsh_tui.control.core.preferences import Preferences
from dsh_tui.control.core.services import Services
from dsh_tui.control.input.composer import Composer
from dsh_tui.control.input.focus import KeyFocus
from dsh_tui.control.input.menu import Menu
from dsh_tui.control.input.shell import LocalShell
from dsh_tui.signals import Signal


class MessageKeys:
    def __init__(
        self,
        services: Services,
        actions: Actions,
        preferences: Preferences,
        focus: KeyFocus,
        composer: Composer,
        menu: Menu,
        current: CurrentSession,
        history: History,
        cards: CardQueue,
        shell: LocalShell,
    ) -> None:
        self._services = services
        self._words = services.words
        self._actions = actions
        self._preferences = preferences
        self._focus = focus
        self._composer = composer
        self._menu = menu
        self._current = current
        self._history = history
        self._cards = cards
        self._shell = shell
        self.sent = Signal[[]]()
        actions.add(*self._sending(), *self._stopping(), *self._in_menu(), *self._editing())

    def _sending(self) -> list[Action]:
        def has_text() -> bool:
            return not self._focus.field.is_empty

        def hint(*, other_way: bool) -> str:
            if not self._current.is_busy:
                return ""
            return self._words("hint.steer" if self._steers(other_way=other_way) else "hint.queue")

        return [
            Action(
                "message.send",
                self._send,
                has_text,
                scope=IN_COMPOSER,
                hint=Hint(290, partial(hint, other_way=False)),
            ),
            Action(
                "message.send_other",
                partial(self._send, other_way=True),
                lambda: has_text() and self._current.is_busy,
                scope=IN_COMPOSER,
                hint=Hint(300, partial(hint, other_way=True)),
            ),
            Action("queue.take_back", self._take_back, self._can_take_back, hint=Hint(310)),
        ]

    def _stopping(self) -> list[Action]:
        current = self._current

        def hint() -> str:
            only_takes_back = not current.outbox.is_open and not current.document.turn.running
            return self._words("hint.queue.take_back" if only_takes_back else "hint.turn.interrupt")

        return [
            Action(
                "turn.interrupt",
                self._interrupt,
                lambda: current.is_busy and not self._cards.is_about_to_listen,
                is_final=True,
                hint=Hint(280, hint),
            ),
            Action("turn.explain_interrupt", self._explain_interrupt, lambda: current.is_busy),
            Action(
                "shell.interrupt",
                self._shell.interrupt,
                lambda: self._shell.is_running,
                is_final=True,
                hint=Hint(270),
            ),
        ]

    def _in_menu(self) -> list[Action]:
        menu = self._menu

        def action(name: str, run: Callable[[], object], hint: Hint | None = None) -> Action:
            return Action(
                f"menu.{name}", run, lambda: menu.cursor.items, scope=IN_COMPOSER | IN_TRANSCRIPT, hint=hint
            )

        def complete() -> bool:
            self._focus.editing()
            return menu.complete()

        def run_highlighted() -> None:
            if complete():
                self._send()

        return [
            replace(action("run", run_highlighted), available=lambda: menu.takes_enter),
            action("complete", complete, Hint(80)),
            action("close", menu.close, Hint(90)),
            action("previous", partial(menu.cursor.move, -1)),
            action("next", partial(menu.cursor.move, 1)),
        ]

    def _editing(self) -> list[Action]:
        focus = self._focus
        history = self._history
        return [
            Action("editor.clear", self._clear, lambda: not focus.field.is_empty, edits_text=True),
            Action("image.paste", self._composer.paste_picture, lambda: self._composer.takes_pictures),
            Action(
                "history.previous",
                partial(self._recall, 1),
                lambda: focus.at_draft and history.has_older and focus.field.on_first_row,
            ),
            Action(
                "history.next",
                partial(self._recall, -1),
                lambda: focus.at_draft and history.is_browsing and focus.field.on_last_row,
            ),
        ]

    def _steers(self, *, other_way: bool) -> bool:
        return other_way != (self._preferences.settings.busy_enter == "steer")

    def _send(self, *, other_way: bool = False) -> None:
        if not self._focus.editing().continue_line():
            self._composer.submit(steer=self._current.is_busy and self._steers(other_way=other_way))
            self.sent.emit()

    def _can_take_back(self) -> bool:
        return (
            self._focus.at_draft and bool(self._current.outbox.waiting()) and not self._current.is_read_only
        )

    def _take_back(self) -> None:
        self._services.start(self._current.outbox.take_back_last())

    def _interrupt(self) -> None:
        session = self._current.session
        if session.is_working and not session.is_caught_up:
            self._services.flash(self._words("error.not_connected"))
        elif count := session.working_subagents:
            self._services.notify(self._words("session.subagents_stopped", count=count))
        self._services.start(session.outbox.interrupt())

    def _explain_interrupt(self) -> None:
        keys = " / ".join(map(key_label, self._actions.keys_of("turn.interrupt")))
        self._services.flash(self._words("hint.interrupt", key=keys))

    def _recall(self, steps: int) -> None:
        draft = self._focus.editing()
        if steps > 0 and self._can_take_back() and not self._history.is_browsing:
            # The history has a queued message too, and that copy would be sent a second time.
            self._take_back()
            return
        draft.set_value(self._history.step(steps, draft.value))
        # Up and Down go on through the history, also past a command.
        self._menu.update()
        self._menu.close()

    def _clear(self) -> None:
        if self._focus.at_draft:
            self._history.stop_browsing()
            self._history.add(self._focus.field.value, is_scrap=True)
        self._focus.editing().set_value("")
