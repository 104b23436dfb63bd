"""The main screen. `sync` derives every part of it from the control layer's state."""

from textual import events
from textual.app import ComposeResult
from textual.geometry import Offset, Region, Size
from textual.screen import Screen

from dsh_tui.config.keys import key_label
from dsh_tui.control.actions import Action
from dsh_tui.control.chooser import Chooser
from dsh_tui.control.choosing_actions import card_actions, list_actions
from dsh_tui.control.controller import Controller, Fields, Setup
from dsh_tui.control.features.aside import aside_action
from dsh_tui.control.features.registry import feature_actions
from dsh_tui.control.keyboard import Keyboard
from dsh_tui.control.ports import Desk
from dsh_tui.control.reading import Reading
from dsh_tui.document.entries import AssistantEntry
from dsh_tui.view import bars
from dsh_tui.view.buttons import button_rows
from dsh_tui.view.copies import copy_rows
from dsh_tui.view.editor_actions import editor_actions
from dsh_tui.view.fleet_side import FleetSide
from dsh_tui.view.instructions_side import InstructionsSide
from dsh_tui.view.look import Look
from dsh_tui.view.menus import ChooserView, chord_rows, menu_rows
from dsh_tui.view.pages.answer import open_aside
from dsh_tui.view.pages.painter import PagePainter
from dsh_tui.view.pages.reports import report_actions
from dsh_tui.view.pages.search import Search
from dsh_tui.view.reader import Reader
from dsh_tui.view.reading_actions import ReadingActions
from dsh_tui.view.remote_actions import remote_actions
from dsh_tui.view.status import SPINNER_SECONDS, StatusLine, activity
from dsh_tui.view.terminal.bars import Header
from dsh_tui.view.terminal.side import TerminalSide
from dsh_tui.view.text.rows import Row
from dsh_tui.view.text.viewport import Place
from dsh_tui.view.widgets.boxes import Box
from dsh_tui.view.widgets.card import CardView
from dsh_tui.view.widgets.editor import Editor
from dsh_tui.view.widgets.pane import Pane
from dsh_tui.view.widgets.rows import RowView

_FIXED_ROWS = 4
"""Status line, two rules and footer."""
_ROOMY_HEIGHT = 12
"""Below this, the header, the rules and the footer give way."""
_ROOMY_CHAT = 9
_FIELD_SHARE = 0.37
_COUNTDOWN_SECONDS = 0.25
_CLOCK_SECONDS = 1.0


def _halves(whole: Size, layout: str) -> tuple[Size, Size]:
    """The chat's size, and the terminal's."""
    width, height = whole
    if layout == "beside":
        return Size(width - width // 2 - 1, height), Size(width // 2, height)
    return (
        (Size(width, height - height // 2 - 1), Size(width, height // 2))
        if layout == "under"
        else (whole, whole)
    )


class Chat(Screen[None], inherit_bindings=False):
    AUTO_FOCUS = "#draft"

    def __init__(self, setup: Setup, look: Look, desk: Desk) -> None:
        super().__init__()
        self.look = look
        self.draft, self.answer = Editor(look.words, "draft"), Editor(look.words, "answer")
        self.filter = Editor(look.words, "filter", one_line=True)
        self.document = Editor(look.words, "document", has_chips=False)
        control = self.control = Controller(
            setup, Fields(self.draft, self.answer, self.filter, self.document), desk
        )
        keyboard = self.keyboard = Keyboard(control)
        self.reading = Reading(control)
        self.pane = Pane(look, desk.copy)
        self.card = CardView(look, control.deck)
        self._regions: list[Region] = []
        self._readers: dict[str, Reader] = {}
        self._status = StatusLine(control, look, lambda: self.reading.document)
        self._painter = PagePainter(control, look, self.pane)
        self.fleet = FleetSide(control, look, self.pane)
        self._instructions = InstructionsSide(control, look, self.pane, self.document)
        self._chooser = ChooserView(look)
        self.bars = {name: RowView(look, name) for name in ("panels", "menu", "status", "footer")}
        self.header, self.side = Header(look, control), TerminalSide(control, look)
        self._talk, self._divider, self._body = (
            Box(id="talk"),
            RowView(look, "divider"),
            Box(id="body"),
        )
        self._rules = [RowView(look, f"rule-{side}").add_class("rule") for side in ("above", "below")]
        self._prompts = {
            editor: RowView(look, f"{editor.id}-prompt") for editor in (self.draft, self.answer, self.filter)
        }
        self._fields = {
            editor: Box(prompt, editor, id=f"{editor.id}-field", classes="field beside")
            for editor, prompt in self._prompts.items()
        }
        self.answer.is_secret = lambda: control.deck.is_writing_secret
        keyboard.on_typing = self._typing
        self.draft.on_clicked = self._draft_clicked
        keyboard.on_send = self._sent
        keyboard.is_walking = lambda: self.reader.walked is not None
        keyboard.in_subagent = lambda: bool(self.reading.trail)
        self.pane.on_wheel, self.pane.on_place_clicked = self._wheel, self._clicked
        self._reading_actions = ReadingActions(control, keyboard, self.reading, look, lambda: self.reader)
        self._reading_actions.show_job = self.fleet.open
        control.actions.add(
            self.fleet.action(),
            *self._instructions.actions(),
            *feature_actions(control, self.reading),
            *report_actions(control, look),
            *remote_actions(control, look),
            aside_action(control, lambda question: open_aside(control, look, question)),
            *list_actions(control, keyboard),
            *card_actions(control, keyboard),
            *editor_actions(control, keyboard, lambda: self.editor),
            *self._reading_actions.all(),
            *self.side.actions(),
            Action("card.page_up", lambda: self.card.page(-1), lambda: self.card.can_scroll_up),
            Action(
                "card.page_down",
                lambda: self.card.page(1),
                lambda: self.card.can_scroll_down and self.reader.is_following,
            ),
        )

    @property
    def reader(self) -> Reader:
        """For the session on the screen. A subagent's parent keeps its place meanwhile."""
        key = self.reading.document.session.id
        if key not in self._readers:
            self._readers = {**(self._readers if self.reading.trail else {}), key: Reader(self.look)}
        return self._readers[key]

    @property
    def editor(self) -> Editor:
        """The one that gets typed text now."""
        return next(editor for editor in (*self._fields, self.document) if editor is self.keyboard.field)

    def compose(self) -> ComposeResult:
        self._fields[self.answer].display = self._fields[self.filter].display = False
        self._divider.display = False
        yield self.header
        with self._body:
            with self._talk:
                yield from (
                    Box(Box(self.pane, self.document), self.fleet, id="panes", classes="beside"),
                    self.bars["panels"],
                )
                yield from (self.card, self._fields[self.answer], self.bars["menu"], self.bars["status"])
                yield from (
                    self._rules[0],
                    self._fields[self.draft],
                    self._fields[self.filter],
                    self._rules[1],
                )
                yield self.bars["footer"]
            yield from (self._divider, self.side)

    @property
    def caret(self) -> Offset:
        return cursor[0] if (cursor := self.side.cursor) else self.editor.cursor_screen_offset

    def on_mount(self) -> None:
        self.screen_layout_refresh_signal.subscribe(self, self._repaint_if_moved, immediate=True)

    def on_screen_resume(self, event: events.ScreenResume) -> None:
        # The only screen resumes once, at the start, when each widget has just been styled.
        event.refresh_styles = False

    def sync(self) -> float | None:
        """Returns the seconds until something on the screen moves by itself, if anything will."""
        control, (width, height), tabs = self.control, self.app.size, self.control.tabs
        tabs.settle(window_has_focus=self.app.app_focus)
        roomy = height >= _ROOMY_HEIGHT
        self.header.show(bars.header(control, self.look, self.reading.trail), width, roomy=roomy)
        whole = Size(width, height - len(self.header.rows))
        # Already with the strip's row, so that the first terminal starts at its true size.
        talk, side = _halves(Size(width, height - 2 * roomy), tabs.layout)
        self.side.sync(side, self.keyboard.chord)
        is_split = tabs.shown is not None and tabs.layout != "full"
        self._talk.display = is_split or tabs.shown is None
        self._divider.display = is_split
        self._body.set_class(tabs.layout == "beside", "beside")
        self.side.styles.width, self.side.styles.height = side
        line = ["│"] * side.height if tabs.layout == "beside" else ["─" * width]
        self._divider.fit([Row([(text, self.look.palette.border)]) for text in line])
        control.deck.watch(self.app.app_focus and control.pages.top is None and self._talk.display)
        return self._sync_talk(*(talk if is_split else whole), roomy) if self._talk.display else None

    def _sync_talk(self, width: int, height: int, roomy: bool) -> float | None:
        control, look, roomy = self.control, self.look, roomy and height >= _ROOMY_CHAT
        self._sync_fields()
        for editor in self._fields:
            # In cells: Textual ignores a relative limit when it sizes the parent, and after a resize.
            editor.styles.max_height = max(1, int(height * _FIELD_SHARE))
        pane_width = self.fleet.place(width)
        for widget in (self.bars["footer"], *self._rules):
            widget.display = roomy
        self._rules[1].display &= self.editor is not self.document
        room = max(1, height - (_FIXED_ROWS if roomy else 1) - max(1, self.draft.size.height))
        if control.pages.top is None:
            self._sync_panels(width, room)
        else:
            page = control.pages.top
            self.card.fit([])
            self.bars["panels"].fit([])
            buttons = button_rows(page, control.actions, look, width)[: room // 3]
            listed = self._chooser.rows(page, width, room - len(buttons)) if isinstance(page, Chooser) else []
            self.bars["menu"].fit(self._chord_rows(width, room) or [*listed, *buttons])
        if not (self._instructions.paint(pane_width) or self.fleet.has_the_pane):
            self._sync_pane(pane_width)
        ages_in = self.fleet.draw()
        reader = self.reader
        self.bars["status"].paint(
            [
                self._status.chord_row(self.keyboard.chord)
                if self.keyboard.chord
                else self._status.row(width, following=reader.is_following, walking=reader.walked is not None)
            ]
        )
        self.bars["footer"].paint([bars.footer(control, look, width)])
        for rule in self._rules:
            rule.paint([Row([("─" * width, look.palette.border)])])
        if activity(control, look):
            return SPINNER_SECONDS if control.settings.animation else _CLOCK_SECONDS
        counting = control.deck.is_counting or any(job.is_running for job in control.jobs.background)
        return _COUNTDOWN_SECONDS if counting else ages_in

    def _sync_pane(self, width: int) -> None:
        control, reader, document = self.control, self.reader, self.reading.document
        if self._painter.paint(width):
            return
        reader.show(document, () if self.reading.trail else control.outbox.starting(), control.parked.working)
        if isinstance(page := control.pages.top, Search):
            page.follow(reader)
        if not len(reader.feed):
            self.pane.show_rows(bars.welcome(control, self.look, width))
        elif reader.wants_older(
            self.pane.show(reader.viewport, decorate=reader.decorated, numbering=document.window.first_seq)
        ):
            self.reading.load_older()

    def _repaint_if_moved(self, _: object) -> None:
        # Textual misses a move when it has recomputed its map in between, and leaves the old cells.
        if (
            regions := [child.region for child in (*self._talk.children, self.side, self.fleet)]
        ) != self._regions:
            self._regions = regions
            self.refresh()

    def _draft_clicked(self) -> None:
        self.keyboard.editing()
        self.control.window.changed()

    def _typing(self) -> None:
        self.reader.stop_walking()
        self.pane.clear_selection()

    def _sent(self) -> None:
        if self.control.pages.top is None:
            self.reading.leave_children()
            self.reader.to_end()

    def _wheel(self, rows: int) -> None:
        page = self.control.pages.top
        (self.reader.viewport.scroll if page is None or isinstance(page, Search | Chooser) else page.move)(
            rows
        )

    def _clicked(self, place: Place) -> None:
        self.control.tabs.leave()
        entries = self.reader.feed.entries
        if self.control.pages.last is None and place.item < len(entries):
            entry = entries[place.item]
            # A click on a reply's text is no request to open its thinking.
            if place.block == 1 or (place.block > 1 and not isinstance(entry, AssistantEntry)):
                self._reading_actions.activate(entry, place.block)

    def _chord_rows(self, width: int, room: int) -> list[Row]:
        """A key that is only pressed twice needs no list."""
        following = {} if self.control.tabs.has_keys else self.control.actions.following(self.keyboard.chord)
        return (
            chord_rows(following, self.look, width)[:room] if following.keys() - {self.keyboard.chord} else []
        )

    def _sync_panels(self, width: int, room: int) -> None:
        control, look, document = self.control, self.look, self.reading.document
        style, in_composer = (
            control.actions.keymap.style,
            self.keyboard.in_composer and not self.keyboard.card_has_keys,
        )
        menu = self._chord_rows(width, room) or (
            menu_rows(control.menu, look, style.menu, width, room) if in_composer else []
        )
        self.bars["menu"].fit(menu)
        room -= len(menu) + (max(1, self.answer.size.height) if control.deck.is_writing else 0)
        keys = "/".join(
            key_label(key) for name in ("up", "down") for key in control.actions.keys_of(f"card.page_{name}")
        )
        self.card.show(
            width,
            room - min(3, room // 6),
            style=style.cards,
            focused=self.keyboard.card_has_keys,
            scroll_keys=keys,
        )
        self._fields[self.answer].styles.padding = (0, self.card.left, 0, self.card.left + 2)
        panels = (
            []
            if control.deck.card
            else [*bars.goal_rows(document.goal, look), *bars.todo_rows(document.todo, look)]
        )
        panels += bars.job_rows(control.jobs.background, look) + bars.queue_rows(
            control.outbox.waiting(), look
        )
        panels += [] if control.pages.last else copy_rows(control.remotes.copies, look)
        for row in panels:
            row.fill = look.palette.on_surface
        spare = max(0, room - len(self.card.rows)) // 2
        self.bars["panels"].fit([Row(), *panels][-spare:] if spare else [])

    def _sync_fields(self) -> None:
        control, palette, words, active = self.control, self.look.palette, self.look.words, self.editor
        card = control.deck.card
        self._fields[self.draft].display = active not in (self.filter, self.document)
        for editor in (self.answer, self.filter):
            self._fields[editor].display = active is editor
        on_page = control.pages.top is not None and not control.pages.takes_typing
        elsewhere = (
            on_page
            or control.tabs.has_keys
            or self.keyboard.card_is_choosing
            or self.reader.walked is not None
        )
        for editor, prompt in self._prompts.items():
            lit = editor is active and not elsewhere
            prompt.paint([Row([("❯", palette.accent if lit else palette.border)])])
        usual = "composer.to_parent" if self.reading.trail else "composer.placeholder"
        self.draft.hint(words("composer.read_only" if control.sessions.is_read_only else usual))
        self.answer.hint(card.writing.prompt if card and card.writing else "")
        self.filter.hint(words(page.placeholder) if (page := control.pages.top) and page.placeholder else "")
        if self.app.app_focus and self.focused is not (wanted := None if control.tabs.has_keys else active):
            self.set_focus(wanted, scroll_visible=False)
