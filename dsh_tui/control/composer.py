"""What Enter does with the draft: a message, a command of ours or of DSH's, a skill or a shell line."""

from functools import partial

from dsh_tui.control.actions import Action, Declined
from dsh_tui.control.commands import parse_command
from dsh_tui.control.controller import Controller
from dsh_tui.control.shell import parse_shell
from dsh_tui.document.entries import Level
from dsh_tui.foreign import LONGEST_MESSAGE
from dsh_tui.runtime.api import Api

_TAKES_NO_KEY = "providers.list"
_ABOUT_THE_SESSION = ("session.", "reply.", "tab.new", "host.files")


def submit(control: Controller, *, steer: bool) -> None:
    draft, words, sessions = control.fields.draft, control.words, control.sessions
    text = draft.value
    if len(text) > LONGEST_MESSAGE:
        control.window.notify(words("error.too_long", size=len(text), limit=LONGEST_MESSAGE), Level.ERROR)
        return
    if control.onboarding.wants(text):
        draft.set_value("")
        control.onboarding.store(text.strip())
        return
    shell, (name, arguments) = parse_shell(text), parse_command(text) or ("", "")
    action = control.actions.for_command(name)
    is_local = action or (shell and not shell.shared)
    if not text.strip() or (shell and not shell.command) or not (is_local or control.can_write()):
        return
    if shell and not control.has_the_files():
        return
    if action and action.id == _TAKES_NO_KEY and arguments:
        # Whatever follows /login is likely to be a key.
        control.window.secrets.add(arguments)
        control.window.flash(words("provider.not_here"))
        text = f"/{name}"
    control.ask.withdraw()
    control.history.stop_browsing()
    control.history.add(text.rstrip() if name else text)
    draft.set_value("")
    if shell:
        control.in_turn(
            text,
            lambda: control.shell.run(
                shell, sessions.directory, sessions.current.apply if sessions.current else sessions.show
            ),
        )
    elif action:
        _run_ours(control, action, text.rstrip())
    elif name:
        send_command(control, f"/{name} {arguments}".strip())
    else:
        control.outbox.send(text, steer=steer)
        if control.deck.card and control.document.turn.running:
            control.window.flash(words("hint.card_still_waits"))


def send_command(control: Controller, line: str, *, typed: bool = True) -> None:
    """One of DSH's, or a skill."""
    if control.can_write():
        control.outbox.perform(line, partial(_execute, control, line), typed=typed)


def _run_ours(control: Controller, action: Action, text: str) -> None:
    line, _, rest = (text, "", "") if action.takes_lines else text.partition("\n")
    name, arguments = parse_command(line) or ("", "")

    def run() -> None:
        if not arguments:
            action.run()
        elif action.run_with is None:
            raise Declined(control.words("command.no_arguments", name=name))
        else:
            action.run_with(arguments)

    if rest:
        control.give_back(rest.lstrip("\n"))
    try:
        if action.id.startswith(_ABOUT_THE_SESSION):
            control.in_turn(line, run)
        else:
            run()
    except Declined as error:
        control.window.notify(str(error), Level.ERROR)
        control.give_back(line)


async def _execute(control: Controller, line: str, api: Api, session_id: str) -> str | None:
    name = line.split()[0].removeprefix("/")
    if (result := await api.execute(session_id, line, await control.attachments.of(line))) is None:
        if any(skill.name == name for skill in await api.skills(session_id)):
            return line
        raise Declined(control.commands.unknown(name))
    if result.kind == "error":
        # DSH has logged why.
        raise Declined
    return None
