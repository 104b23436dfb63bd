"""A terminal's state and its last command, as text for the person."""

from dsh_tui.config.catalog import Catalog
from dsh_tui.config.paths import home_relative
from dsh_tui.config.settings import Settings
from dsh_tui.sanitize import clean
from dsh_tui.terminal.journal import Finished, State
from dsh_tui.terminal.terminal import Owner, Terminal
from dsh_tui.terminal.terminals import signal_name

_QUOTED_LINES = 200
# Ctrl+C and a closed pipe, as a shell tells them and as a signal.
_NO_FAILURE = (None, 0, 130, 141, -2, -13)


def ending_of(code: int | None, words: Catalog) -> str:
    if code is None:
        return words("tabs.ended")
    return words("tabs.exited", code=code) if code >= 0 else words("tabs.killed", name=signal_name(code))


def place_of(terminal: Terminal) -> str:
    host = terminal.recipe.host
    return f"{host}:{terminal.directory}" if host else home_relative(terminal.directory)


def state_of(terminal: Terminal, words: Catalog) -> list[str]:
    if terminal.lost:
        facts = [words("tabs.lost")]
    elif terminal.is_connecting:
        facts = [words("tabs.connecting")]
    elif terminal.has_ended:
        facts = [ending_of(terminal.code, words)]
    else:
        facts = [words(f"tab_state.{terminal.state}")]
    if terminal.recipe.owner is Owner.AGENT:
        facts.append(words("tabs.agents"))
    if terminal.trusted_by:
        facts.append(words("tabs.trusted"))
    if terminal.is_hidden:
        facts.append(words("tabs.hidden"))
    if terminal.outlives_window and not terminal.has_ended:
        facts.append(words("tabs.kept"))
    return list(filter(None, facts))


def has_failed(terminal: Terminal) -> bool:
    """Its last command."""
    return terminal.journal.last is not None and terminal.journal.last.code not in _NO_FAILURE


def failure_in(terminal: Terminal, settings: Settings) -> Finished | None:
    """The last command, if it has failed and the person wants to be offered an explanation."""
    last = terminal.journal.last
    failed = has_failed(terminal) and terminal.state is not State.RUNNING
    return last if failed and settings.explain_failure else None


def latest_in(terminal: Terminal, words: Catalog) -> str:
    """The last command with its output, or the screen while there is none."""
    if (last := terminal.journal.last) is None or terminal.state is State.RUNNING:
        return terminal.screen_text().strip("\n")
    lines = last.output.split("\n")
    parts = [f"$ {last.command}"]
    if len(lines) > _QUOTED_LINES:
        parts.append(words("shell.cut"))
    parts.append("\n".join(lines[-_QUOTED_LINES:]))
    if last.code:
        parts.append(f"[{ending_of(last.code, words)}]")
    return clean("\n".join(filter(None, parts)))
