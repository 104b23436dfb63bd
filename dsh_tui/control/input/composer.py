"""What Enter does with the draft: a message, a command of ours or of DSH's, a skill or a shell line."""

from functools import partial

from dsh_tui.control.cards.queue import CardQueue
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.first_run import FirstRun
from dsh_tui.control.core.actions import Action, Declined
from dsh_tui.control.core.draft import Draft
from dsh_tui.control.core.history import History
from dsh_tui.control.core.services import Services
from dsh_tui.control.input.attachments import Attachments
from dsh_tui.control.input.commands import Commands, parse_command
from dsh_tui.control.input.focus import KeyFocus
from dsh_tui.control.input.shell import LocalShell, ShellLine, parse_shell
from dsh_tui.document.entries import Level
from dsh_tui.sanitize import LONGEST_MESSAGE
from dsh_tui.signals import Signal


class Composer:
    def __init__(
        self,
        services: Services,
        draft: Draft,
        focus: KeyFocus,
        current: CurrentSession,
        commands: Commands,
        history: History,
        shell: LocalShell,
        pictures: Attachments,
        first_run: FirstRun,
        cards: CardQueue,
    ) -> None:
        self._services = services
        self._words = services.words
        self._draft = draft
        self._focus = focus
        self._current = current
        self._commands = commands
        self._history = history
        self._shell = shell
        self._pictures = pictures
        self._first_run = first_run
        self._cards = cards
        self.accepted = Signal[[]]()
        """The draft is about to be acted on."""

    @property
    def takes_pictures(self) -> bool:
        """To a shell line or a command of ours, a path is a path."""
        line = self._draft.field.command_prefix
        return self._focus.at_draft and not (self._commands.action_in(line) or parse_shell(line))

    def paste(self, text: str) -> None:
        """Into whichever field has the keys."""
        if self._focus.at_draft and self._first_run.wants(text):
            self._cards.drop_digits()
            self._first_run.ask_for_key()
        field = self._focus.editing()
        limits = self._current.document.session.image_limits
        if not (
            self.takes_pictures and self._pictures.take_paste(text, self._current.directory, field, limits)
        ):
            field.paste(text)

    def paste_picture(self) -> None:
        self._pictures.take_clipboard(self._focus.editing(), self._current.document.session.image_limits)

    def submit(self, *, steer: bool) -> None:
        text = self._draft.field.value
        if (undone := self._draft.undone) and text.startswith(undone):
            action = self._commands.action_in(text.removeprefix(undone).lstrip())
            if action and action.follows_undo:
                self._draft.field.set_value(undone)
                self._services.attempt(action.run)
                return
        if len(text) > LONGEST_MESSAGE:
            self._services.notify(
                self._words("error.too_long", size=len(text), limit=LONGEST_MESSAGE), Level.ERROR
            )
            return
        if self._first_run.wants(text):
            self._draft.field.set_value("")
            self._first_run.store(text.strip())
            return
        shell = parse_shell(text)
        name, arguments = self._commands.parse(text) or ("", "")
        action = self._commands.action_in(text)
        if not self._can_submit(text, shell, action):
            return
        if action and action.takes_no_secret and arguments:
            self._services.secrets.add(arguments)
            self._services.flash(self._words("provider.not_here"))
            text = f"/{name}"
        self.accepted.emit()
        self._history.stop_browsing()
        self._history.add(text.rstrip() if name else text)
        self._draft.field.set_value("")
        if shell:
            self._current.in_turn(text, partial(self._shell.run, shell))
        elif action:
            self._run_ours(action, text.rstrip())
        elif name:
            self._commands.send(f"/{name} {arguments}".strip())
        else:
            self._current.outbox.send(self._shell.with_waiting_output(text), steer=steer)
            if self._cards.card and self._current.document.turn.running:
                self._services.flash(self._words("hint.card_still_waits"))

    def _can_submit(self, text: str, shell: ShellLine | None, action: Action | None) -> bool:
        """If the session is the reason, this says so."""
        if not text.strip() or (shell and not shell.command):
            return False
        is_local = action or (shell and not shell.shared)
        if not (is_local or self._current.can_write()):
            return False
        return shell is None or self._shell.can_run()

    def _run_ours(self, action: Action, text: str) -> None:
        line, _, rest = (text, "", "") if action.takes_lines else text.partition("\n")
        name, arguments = parse_command(line) or ("", "")

        def run() -> None:
            if not arguments:
                action.run()
            elif action.run_with is None:
                raise Declined(self._words("command.no_arguments", name=name))
            else:
                action.run_with(arguments)

        self._draft.restore(rest.lstrip("\n"))
        try:
            if action.waits_for_session:
                self._current.in_turn(line, run)
            else:
                run()
        except Declined as error:
            self._services.notify(str(error), Level.ERROR)
            self._draft.restore(line)
