"""One chat, put together: a composer, cards and pages around one session at a time."""

from dsh_tui.control.cards.decisions import DecisionCards
from dsh_tui.control.cards.queue import CardQueue
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.chat.facts import SessionFacts
from dsh_tui.control.chat.first_run import FirstRun
from dsh_tui.control.chat.navigator import SubagentNavigator
from dsh_tui.control.chat.side_questions import SideQuestions
from dsh_tui.control.chat.switcher import SessionSwitcher
from dsh_tui.control.core.actions import Action, Actions
from dsh_tui.control.core.draft import Draft
from dsh_tui.control.core.interfaces import Fields, Transcript
from dsh_tui.control.core.key_owner import EVERYWHERE
from dsh_tui.control.input.card_keys import register_card_keys
from dsh_tui.control.input.commands import Commands
from dsh_tui.control.input.composer import Composer
from dsh_tui.control.input.custom_commands import CustomCommands
from dsh_tui.control.input.entry_keys import EntryActions
from dsh_tui.control.input.focus import KeyFocus
from dsh_tui.control.input.keyboard import Keyboard
from dsh_tui.control.input.menu import Menu
from dsh_tui.control.input.message_keys import MessageKeys
from dsh_tui.control.input.page_keys import register_page_keys
from dsh_tui.control.input.shell import LocalShell
from dsh_tui.control.input.vim_keys import VimKeys
from dsh_tui.control.machines.tab_opener import TabOpener
from dsh_tui.control.pages.page import Pages
from dsh_tui.control.session.targets import Launch, Target
from dsh_tui.control.window.shared import Shared


class Chat:
    """It only builds its parts and connects them. A feature is given the parts that it uses."""

    def __init__(self, shared: Shared, launch: Launch, fields: Fields, transcript: Transcript) -> None:
        services = shared.services
        connection = shared.connection
        preferences = shared.preferences
        history = shared.history
        self.fields = fields
        self.draft = Draft(services, fields.draft)
        self.cards = CardQueue(services, self.draft, fields.answer)
        self.pages = Pages(services, fields.query, self.cards, lambda: preferences.keymap)
        self.dialogs = Dialogs(self.cards, self.pages, services.words, history.add)

        switcher = SessionSwitcher(services, connection, shared.sessions, self.draft, launch)
        self.current = CurrentSession(services, switcher, self.draft, self.pages, self.dialogs, launch)
        self.navigator = SubagentNavigator(services, connection, self.current)
        self.facts = SessionFacts(services, connection, self.current, shared.models)
        self.first_run = FirstRun(services, connection, shared.models, self.cards)
        self.side_questions = SideQuestions(services, connection.backend, shared.models, self.current)
        self.tab_opener = TabOpener(services, shared.tabs, self.current, self.draft)
        self.decisions = DecisionCards(
            services,
            self.cards,
            history,
            lambda: preferences.settings.approval_timeout,
            shared.tools.remember,
            has_local_files=not launch.machine,
        )

        self.focus = KeyFocus(fields, self.pages, self.cards, shared.tabs, transcript, self.navigator)
        self.actions = Actions(lambda: preferences.keymap, lambda: self.focus.owner, self._states)
        self.shell = LocalShell(
            services, shared.connection, self.current, lambda: preferences.settings.shell_output == "wait"
        )
        custom = CustomCommands(services, self.current, self.dialogs, self.shell)
        self.commands = Commands(self.actions, services.words, self.current, shared.pictures, custom)
        self.menu = Menu(services, fields.draft, self.commands, connection, self.current)
        composer = Composer(
            services,
            self.draft,
            self.focus,
            self.current,
            self.commands,
            history,
            self.shell,
            shared.pictures,
            self.first_run,
            self.cards,
        )
        self.vim = VimKeys(fields.draft, self.focus, lambda: preferences.settings.editor == "vim")
        self.keyboard = Keyboard(
            services, self.actions, self.focus, self.pages, self.cards, shared.tabs, composer, self.vim
        )
        messages = MessageKeys(
            services,
            self.actions,
            preferences,
            self.focus,
            composer,
            self.menu,
            self.current,
            history,
            self.cards,
            self.shell,
        )
        self.entries = EntryActions(self.actions, self.pages, transcript, self.navigator)
        register_page_keys(self.actions, self.pages, services.words)
        register_card_keys(self.actions, self.cards, self.focus, fields.draft, services.words)
        self.actions.add(Action("tab.toggle", self.tab_opener.toggle, scope=EVERYWHERE))

        self._shared = shared
        self._switcher = switcher
        self._transcript = transcript
        switcher.changed.subscribe(lambda: self.decisions.show(switcher.session))
        switcher.turn_ended.subscribe(lambda: self.facts.look_at_branch(has_worked=True))
        composer.accepted.subscribe(self.dialogs.withdraw)
        messages.sent.subscribe(self._show_the_end)
        messages.sent.subscribe(self.vim.start_inserting)
        self.keyboard.settled.subscribe(self.menu.update)

    def begin(self) -> None:
        """Do what the command line has asked of it. Its features must be registered by now."""
        launch = self.current.launch
        if launch.target is None and not self.current.is_opening:
            self.current.pick()
        if launch.prompt.strip():
            self._shared.history.add(launch.prompt)
            self.current.outbox.send(launch.prompt)
        with self._shared.services.on_behalf_of(self):
            self._shared.services.start(self._shared.connection.on_each(self._switcher.serve))

    def open(self, target: Target) -> None:
        """In a chat that is new, or has been closed."""
        self._switcher.reopen(target)

    def close(self) -> None:
        """Its session goes on if it has work. Whatever was being written goes into the history."""
        self.pages.close_all()
        for card in [card for card in self.cards.all if not card.is_from_agent]:
            self.cards.remove(card.key)
        self.shell.interrupt()
        self._switcher.close()
        if (draft := self.fields.draft.value).strip():
            self._shared.history.add(draft)
        self.fields.draft.set_value("")

    def _states(self) -> set[str]:
        is_empty = self.focus.at_draft and self.fields.draft.is_empty
        return {"busy" if self.current.is_busy else "idle", "empty" if is_empty else "draft"}

    def _show_the_end(self) -> None:
        if self.pages.top is None:
            self.navigator.leave_children()
            self._transcript.to_end()
