"""One chat on the screen: its transcript or page, its card and its composer."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from textual.app import ComposeResult

from dsh_tui.config.keys import key_label
from dsh_tui.control.core.actions import Action
from dsh_tui.control.core.interfaces import OuterTerminal
from dsh_tui.control.core.key_owner import ON_CARD, KeyOwner
from dsh_tui.control.session.targets import Launch
from dsh_tui.control.window.chat import Chat
from dsh_tui.control.window.chats import Chats
from dsh_tui.control.window.shared import Shared
from dsh_tui.view.chrome.buttons import button_rows
from dsh_tui.view.chrome.card import CardView
from dsh_tui.view.chrome.editor_keys import editor_actions
from dsh_tui.view.chrome.fields import Editors
from dsh_tui.view.chrome.footer import footer
from dsh_tui.view.chrome.menus import chord_rows, menu_rows
from dsh_tui.view.chrome.panels import goal_label, goal_rows, queue_rows, todo_rows
from dsh_tui.view.chrome.rules import rule
from dsh_tui.view.chrome.status import SPINNER_SECONDS, StatusLine
from dsh_tui.view.chrome.welcome import Welcome
from dsh_tui.view.extensions import Extensions, SidePanel
from dsh_tui.view.kit.context import RenderContext
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.kit.text.viewport import Place
from dsh_tui.view.kit.widgets.boxes import Box
from dsh_tui.view.kit.widgets.editor import Editor
from dsh_tui.view.kit.widgets.pane import Pane
from dsh_tui.view.kit.widgets.rows import Area, RowView
from dsh_tui.view.pages.standard import add_standard_views
from dsh_tui.view.pages.view import PageView, PageViews
from dsh_tui.view.transcript.keys import TranscriptKeys
from dsh_tui.view.transcript.reader import TranscriptReader

_FIXED_ROWS = 4
"""Status line, two rules and footer."""
_ROOMY_HEIGHT = 9
"""Below this, the rules and the footer give way."""
_TODOS_FROM_HEIGHT = 30
"""Below this, the to-dos and the goal get no rows of their own."""
_COUNTDOWN_SECONDS = 0.25
_CLOCK_SECONDS = 1.0
_TYPING = (KeyOwner.COMPOSER, KeyOwner.CARD_FIELD, KeyOwner.PAGE_FIELD, KeyOwner.TERMINAL_FIELD)


class SessionPane(Box):
    """Each frame calls `place`, `draw` and `report`. Of these, `draw` only reads the chat."""

    def __init__(
        self, shared: Shared, chats: Chats, launch: Launch, context: RenderContext, outer: OuterTerminal
    ) -> None:
        super().__init__()
        self._shared = shared
        self._chats = chats
        self.context = context
        self.editors = Editors(context, lambda: self.chat.cards.is_writing_secret)
        self.pane = Pane(context, outer.copy)
        self.reader = TranscriptReader(
            context, self.pane, lambda: self.chat.navigator, shared.sessions, lambda: self.chat.current
        )
        self.chat: Chat = Chat(shared, launch, self.editors.fields, self.reader)
        self.page_views = PageViews(self.chat.pages, context)
        self.extensions = Extensions()
        self.welcome = Welcome(self.chat, shared, context, self.extensions.welcome)
        self.status = RowView(context, "status")
        self.side = Area(context, "side-panel")
        self.side.display = False
        self._card = CardView(context, self.chat.cards)
        self._status_line = StatusLine(shared, self.chat, context)
        self._transcript_keys = TranscriptKeys(
            shared.services, self.reader, self.chat.entries, prints_for_good=shared.preferences.is_regular
        )
        self._panels = RowView(context, "panels")
        self._menu = RowView(context, "menu")
        self._footer = RowView(context, "footer")
        self._rule_above = RowView(context, "rule-above").add_class("rule")
        self._rule_below = RowView(context, "rule-below").add_class("rule")
        self._side_panel: SidePanel | None = None
        self._has_todo_rows = False
        self._is_welcome_shimmering = False
        self._width = 0
        self._height = 0
        self._pane_width = 0
        self._room = 0
        """The rows that the transcript, the card and the menus share."""

        add_standard_views(self.page_views)
        self._add_actions(outer)
        self.editors.draft.clicked.subscribe(self._draft_clicked)
        self.editors.draft.chip_clicked.subscribe(lambda: self.chat.actions.run("editor.open_paste"))
        self.pane.wheeled.subscribe(self._wheel)
        self.reader.scrollbar.wheeled.subscribe(self._wheel)
        if shared.preferences.is_regular:
            self.reader.scrollbar.display = False
        else:
            # The scrollbar's own gap is the margin.
            self.pane.right_margin = 0
        self.pane.place_clicked.subscribe(self._clicked)
        self.pane.pointed_at.subscribe(self._pointed_at)
        self.side.wheeled.subscribe(self._wheel_side_panel)

    @property
    def editor(self) -> Editor:
        """The one that gets typed text now."""
        return self.editors.of(self.chat.focus.field)

    @property
    def moves_in(self) -> float | None:
        """The seconds until something in it moves by itself, if anything will."""
        if self._is_welcome_shimmering:
            return SPINNER_SECONDS
        if self._status_line.doing:
            return SPINNER_SECONDS if self._shared.preferences.settings.animation else _CLOCK_SECONDS
        if self.chat.cards.is_counting:
            return _COUNTDOWN_SECONDS
        if self.chat.current.session.jobs.any_running:
            return _CLOCK_SECONDS
        return min(filter(None, (panel.ages_in for panel in self.extensions.side_panels)), default=None)

    def compose(self) -> ComposeResult:
        editors = self.editors
        yield Box(
            Box(self.pane, editors.file), self.reader.scrollbar, self.side, id="panes", classes="beside"
        )
        yield self._panels
        yield self._card
        yield editors.boxes[editors.answer]
        yield self._menu
        yield self.status
        yield self._rule_above
        yield editors.boxes[editors.draft]
        yield editors.boxes[editors.query]
        yield self._rule_below
        yield self._footer

    def on_mount(self) -> None:
        self._shared.services.key_echoed.emit()

    def on_mouse_down(self) -> None:
        if self.chat in self._chats:
            self._chats.activate(self.chat)
            self._shared.services.changed()

    def place(self, width: int, height: int, *, roomy: bool) -> None:
        """Bring what is shown up to date, and share out the room."""
        roomy = roomy and height >= _ROOMY_HEIGHT
        self.chat.pages.update()
        self._status_line.measure()
        self.editors.place(self.editor, height)
        self._footer.display = self._rule_above.display = roomy
        self._rule_below.display = roomy and self.editor is not self.editors.file
        self._width = width
        self._height = height
        self._pane_width = width - self._place_side_panel(width)
        self._room = max(1, height - (_FIXED_ROWS if roomy else 1) - max(1, self.editors.draft.size.height))
        is_in_side_panel = self._side_panel is not None and self._side_panel.shows_todos
        self._has_todo_rows = height >= _TODOS_FROM_HEIGHT and not is_in_side_panel
        self._status_line.shows_todos = not (self._has_todo_rows or is_in_side_panel)
        self._is_welcome_shimmering = self.welcome.is_shimmering
        if self.page_views.covering is None:
            self.reader.catch_up()

    def draw(self) -> None:
        context = self.context
        width = self._width
        self._draw_fields()
        if (view := self.page_views.top) is None:
            self._draw_card_and_panels()
        else:
            self._draw_below_page(view)
        self._draw_pane()
        if self._side_panel:
            self.side.paint(self._side_panel.rows(*self.side.size))
        self.status.paint([self._status_line.row(width, following=self.reader.state.is_following)])
        extra = " · ".join(filter(None, (part() for part in self.extensions.footer)))
        settings = self._shared.preferences.settings
        self._footer.paint([footer(self.chat.current, self._shared.models, settings, context, width, extra)])
        document = self.chat.current.document
        label = goal_label(document.goal, context) if self._status_line.shows_todos else []
        self._rule_above.paint([rule(document.session, context.palette, width, label)])
        self._rule_below.paint([rule(document.session, context.palette, width)])

    @property
    def card_rows(self) -> Sequence[Row]:
        return self._card.rows

    def rows_below_transcript(self) -> list[Row]:
        """As last drawn, without the fields and the rules."""
        views = (self._footer, self._panels, self._card, self._menu, self.status)
        return [row for view in views for row in view.rows]

    def report(self) -> None:
        """Tell the chat what the frame has shown."""
        self.page_views.report()
        for panel in self.extensions.side_panels:
            panel.report()
        if self.page_views.covering is None and self.reader.wants_older:
            self.chat.navigator.load_older()
        self.reader.report()

    def _add_actions(self, outer: OuterTerminal) -> None:
        chat = self.chat
        card = self._card
        self._transcript_keys.register(chat.actions)
        chat.actions.add(
            *editor_actions(chat.focus, chat.pages, outer, lambda: self.editor),
            Action("card.page_up", partial(card.page, -1), lambda: card.can_scroll_up),
            Action(
                "card.page_down",
                partial(card.page, 1),
                lambda: card.can_scroll_down and self.reader.state.is_following,
            ),
        )

    def _place_side_panel(self, width: int) -> int:
        """Returns the columns that it takes."""
        wanted = [(panel, own) for panel in self.extensions.side_panels if (own := panel.place(width))]
        self.side.display = bool(wanted)
        if not wanted:
            self._side_panel = None
            return 0
        self._side_panel, own = wanted[0]
        self.side.styles.width = own
        self.side.set_class(self._side_panel.is_on_the_left, "left")
        return own

    def _draw_pane(self) -> None:
        view = self.page_views.covering
        if view is not None or not len(self.reader.state.feed):
            self.reader.scrollbar.hide()
        if view is not None:
            view.draw(self.pane)
        elif len(self.reader.state.feed):
            self.reader.draw()
        else:
            self.pane.show_rows(self.welcome.rows(self._pane_width - 2, self._room))
        # Of a document the pane shows only the head, and the editor stands under that.
        is_editing = view is not None and view.page.is_a_document
        self.editors.file.display = is_editing
        if is_editing or self.pane.styles.max_height is not None:
            # Textual lays the screen out again for every None, changed or not.
            self.pane.styles.max_height = len(self.pane.rows) if is_editing else None

    def _draw_fields(self) -> None:
        chat = self.chat
        editors = self.editors
        words = self.context.words
        card = chat.cards.card
        page = chat.pages.top
        takes_typing = chat.focus.owner in _TYPING or (
            chat.focus.owner is KeyOwner.CARD_CHOICES and not chat.cards.is_choosing
        )
        editors.draw_prompts(self.editor if takes_typing and chat is self._chats.active else None)
        usual = "composer.to_parent" if chat.navigator.trail else "composer.placeholder"
        if page and page.takes_letters:
            usual = "page.takes_no_text"
        editors.draft.hint(words("composer.read_only" if chat.current.is_read_only else usual))
        editors.answer.hint(card.writing.prompt if card and card.writing else "")
        editors.query.hint(words(page.placeholder) if page and page.placeholder else "")

    def _draw_below_page(self, view: PageView[Any]) -> None:
        self._card.fit([])
        self._panels.fit([])
        buttons = button_rows(view.page, self.chat.actions, self.context, self._width)[: self._room // 3]
        self._menu.fit(
            self._chord_rows() or [*view.rows_below(self._width, self._room - len(buttons)), *buttons]
        )

    def _draw_card_and_panels(self) -> None:
        chat = self.chat
        style = chat.actions.keymap.style
        card_has_keys = chat.focus.owner in ON_CARD
        menu = self._chord_rows()
        if not menu and chat.focus.at_draft and not card_has_keys:
            menu = menu_rows(
                chat.menu,
                self.context,
                "spacious" if self.context.in_words else style.menu,
                self._width,
                self._room,
            )
        self._menu.fit(menu)

        room = self._room - len(menu)
        if chat.cards.is_writing:
            room -= max(1, self.editors.answer.size.height)
        keys = [*chat.actions.keys_of("card.page_up"), *chat.actions.keys_of("card.page_down")]
        scroll_keys = "/".join(map(key_label, keys))
        self._card.show(
            self._width,
            room - min(3, room // 6),
            style=style.cards,
            focused=card_has_keys,
            scroll_keys=scroll_keys,
        )
        self.editors.boxes[self.editors.answer].styles.padding = (0, self._card.left, 0, self._card.left + 2)

        spare = max(0, room - len(self._card.rows)) // 2
        rows = self._panel_rows()
        if self._height >= _TODOS_FROM_HEIGHT:
            rows.insert(0, Row())
        self._panels.fit(rows[-spare:] if spare else [])

    def _panel_rows(self) -> list[Row]:
        chat = self.chat
        context = self.context
        if context.in_words:
            # The others count up, and the transcript tells of them too.
            return queue_rows(chat.current.outbox.waiting(), context)
        rows = []
        if chat.cards.card is None and self._has_todo_rows:
            rows += goal_rows(chat.navigator.document.goal, context)
            rows += todo_rows(chat.navigator.document.todo, context)
        for panel in self.extensions.panels:
            rows += panel()
        rows += queue_rows(chat.current.outbox.waiting(), context)
        for row in rows:
            row.fill = context.palette.on_surface
        return rows

    def _chord_rows(self) -> list[Row]:
        """A key that is only pressed twice needs no list."""
        chord = self.chat.keyboard.chord
        if self.chat.focus.owner is KeyOwner.TERMINAL:
            return []
        following = self.chat.actions.following(chord)
        return (
            chord_rows(following, self.context, self._width)[: self._room]
            if following.keys() - {chord}
            else []
        )

    def _draft_clicked(self) -> None:
        self.chat.focus.editing()
        self._shared.services.changed()

    def _wheel(self, rows: int) -> None:
        if (view := self.page_views.top) and view.takes_wheel:
            view.wheel(rows)
        else:
            self.reader.state.viewport.scroll(rows)

    def _wheel_side_panel(self, rows: int) -> None:
        if self._side_panel:
            self._side_panel.wheel(rows)

    def _pointed_at(self, start: Place, end: Place, extends: bool) -> None:
        if view := self.page_views.top:
            view.pointed_at(start, end, extends=extends)

    def _clicked(self, place: Place) -> None:
        self._shared.tabs.leave()
        if self.chat.pages.last is None:
            self._transcript_keys.click(place)
