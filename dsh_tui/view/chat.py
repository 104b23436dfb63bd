"""The main screen. `sync` derives every part of it from the control layer's state."""

from collections.abc import Callable

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.screen import Screen

from dsh_tui.control.controller import Controller, Fields, Setup
from dsh_tui.control.keyboard import Keyboard, key_label
from dsh_tui.view import bars
from dsh_tui.view.actions import editor_actions, reading_actions
from dsh_tui.view.look import Look
from dsh_tui.view.status import SPINNER_SECONDS, activity, status_row
from dsh_tui.view.text.rows import Row
from dsh_tui.view.widgets.card import CardView
from dsh_tui.view.widgets.editor import Editor
from dsh_tui.view.widgets.picker import PickerView
from dsh_tui.view.widgets.rows import RowView
from dsh_tui.view.widgets.transcript import Transcript

_FIXED_ROWS = 5
"""Header, status line, two rules and footer."""
_ROOMY_HEIGHT = 12
"""Below this, the header, the rules and the footer give way."""
_COUNTDOWN_SECONDS = 0.25


class Chat(Screen[None], inherit_bindings=False):
    AUTO_FOCUS = "#draft"

    def __init__(self, setup: Setup, look: Look, copy: Callable[[str], None]) -> None:
        super().__init__()
        self.look = look
        self.draft, self.answer = Editor(look.words, "draft"), Editor(look.words, "answer")
        self.filter = Editor(look.words, "filter", one_line=True)
        control = self.control = Controller(setup, Fields(self.draft, self.answer, self.filter))
        keyboard = self.keyboard = Keyboard(control)
        self.transcript = Transcript(look, control.sessions.load_older, copy)
        self.card = CardView(look, control.deck)
        self.picker = PickerView(look, lambda: control.close_picker(choose=True))
        self.bars = {name: RowView(look, name) for name in ("header", "panels", "menu", "status", "footer")}
        self._rules = [RowView(look, f"rule-{side}").add_class("rule") for side in ("above", "below")]
        self._prompts = {
            editor: RowView(look, f"{editor.id}-prompt") for editor in (self.draft, self.answer, self.filter)
        }
        self._fields = {
            editor: Horizontal(prompt, editor, id=f"{editor.id}-field", classes="field")
            for editor, prompt in self._prompts.items()
        }
        self.answer.is_secret = lambda: control.deck.is_writing_secret
        keyboard.on_typing = self.transcript.stop_walking
        keyboard.on_send = self.transcript.to_end
        keyboard.is_walking = lambda: self.transcript.walking is not None
        control.actions.add(
            *editor_actions(control, keyboard, lambda: self.editor, copy),
            *reading_actions(control, keyboard, self.transcript, self.card),
        )

    @property
    def editor(self) -> Editor:
        """The one that gets typed text now."""
        return next(editor for editor in self._fields if editor is self.keyboard.field)

    def compose(self) -> ComposeResult:
        self.picker.display = self._fields[self.answer].display = self._fields[self.filter].display = False
        yield from (self.bars["header"], self.transcript, self.picker, self.bars["panels"])
        yield from (self.card, self._fields[self.answer], self.bars["menu"], self.bars["status"])
        yield from (self._rules[0], self._fields[self.draft], self._fields[self.filter], self._rules[1])
        yield self.bars["footer"]

    def sync(self) -> float | None:
        """Returns the seconds until something on the screen moves by itself, if anything will."""
        control, look, (width, height) = self.control, self.look, self.app.size
        control.deck.watch(self.app.app_focus and control.picker is None)
        self._sync_fields()
        roomy = height >= _ROOMY_HEIGHT
        for widget in (self.bars["header"], self.bars["footer"], *self._rules):
            widget.display = roomy
        room = max(1, height - (_FIXED_ROWS if roomy else 1) - max(1, self.draft.size.height))
        self.transcript.display, self.picker.display = control.picker is None, control.picker is not None
        if control.picker is not None:
            self.picker.show(control.picker, room)
            for widget in (self.card, self.bars["menu"], self.bars["panels"]):
                widget.fit([])
        else:
            self._sync_conversation(width, room)
        self.bars["header"].paint([bars.header(control, look)])
        self.bars["status"].paint([status_row(control, look, width, following=self.transcript.is_following)])
        self.bars["footer"].paint([bars.footer(control, look, width)])
        for rule in self._rules:
            rule.paint([Row([("─" * width, look.palette.border)])])
        if activity(control, look):
            return SPINNER_SECONDS
        return _COUNTDOWN_SECONDS if control.deck.is_counting else None

    def _sync_conversation(self, width: int, room: int) -> None:
        control, look, document = self.control, self.look, self.control.document
        menu = bars.menu_rows(control.commands, look)[:room] if self.keyboard.in_composer else []
        self.bars["menu"].fit(menu)
        room -= len(menu) + (max(1, self.answer.size.height) if control.deck.is_writing else 0)
        keys = "/".join(
            key_label(key) for name in ("up", "down") for key in control.actions.keys_of(f"card.page_{name}")
        )
        self.card.show(width, room - min(3, room // 6), focused=self.keyboard.card_has_keys, scroll_keys=keys)
        panels = (
            []
            if control.deck.card
            else [*bars.goal_rows(document.goal, look), *bars.todo_rows(document.todo, look)]
        )
        panels += bars.queue_rows(control.outbox.waiting(), look)
        spare = max(0, room - len(self.card.rows)) // 2
        self.bars["panels"].fit([Row(), *panels][-spare:] if spare else [])
        self.transcript.show(document, control.outbox.starting(), bars.welcome(control, look, width))

    def _sync_fields(self) -> None:
        control, palette, words, active = self.control, self.look.palette, self.look.words, self.editor
        card = control.deck.card
        self._fields[self.draft].display = active is not self.filter
        for editor in (self.answer, self.filter):
            self._fields[editor].display = active is editor
        elsewhere = self.keyboard.card_is_choosing or self.transcript.walking is not None
        for editor, prompt in self._prompts.items():
            lit = editor is active and not elsewhere
            prompt.paint([Row([("❯", palette.accent if lit else palette.border)])])
        self.draft.hint(
            words("composer.read_only" if control.sessions.is_read_only else "composer.placeholder")
        )
        self.answer.hint(card.writing.prompt if card and card.writing else "")
        self.filter.hint(words("picker.placeholder"))
        if self.app.app_focus and self.focused is not active:
            self.set_focus(active, scroll_visible=False)
