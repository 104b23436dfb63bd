"""A terminal's state and its last command, as text for the person."""

from dsh_tui.config.catalog import Catalog
from dsh_tui.config.paths import home_relative
from dsh_tui.foreign import clean
from dsh_tui.terminal.journal import State
from dsh_tui.terminal.terminal import Owner, Terminal
from dsh_tui.terminal.terminals import signal_name

_QUOTED_LINES = 200


def ending_of(code: int | None, words: Catalog) -> str:
    if code is None:
        return words("tabs.ended")
    return words("tabs.exited", code=code) if code >= 0 else words("tabs.killed", name=signal_name(code))


def place_of(terminal: Terminal) -> str:
    host = terminal.recipe.host
    return f"{host}:{terminal.directory}" if host else home_relative(terminal.directory)


def state_of(terminal: Terminal, words: Catalog) -> list[str]:
    if terminal.lost or terminal.is_connecting:
        state = words("tabs.lost" if terminal.lost else "tabs.connecting")
    else:
        state = (
            ending_of(terminal.code, words) if terminal.has_ended else words(f"tab_state.{terminal.state}")
        )
    facts = (
        state,
        words("tabs.agents") * (terminal.recipe.owner is Owner.AGENT),
        words("tabs.trusted") * bool(terminal.trusted_by),
        words("tabs.hidden") * terminal.is_hidden,
        words("tabs.kept") * bool(terminal.recipe.persist and not terminal.has_ended),
    )
    return list(filter(None, facts))


def latest_in(terminal: Terminal, words: Catalog) -> str:
    """The last command with its output, or the screen while there is none."""
    if (last := terminal.journal.last) is None or terminal.state is State.RUNNING:
        return terminal.screen_text().strip("\n")
    lines = last.output.split("\n")
    cut = words("shell.cut") * (len(lines) > _QUOTED_LINES)
    ending = f"[{ending_of(last.code, words)}]" * bool(last.code)
    return clean(
        "\n".join(filter(None, (f"$ {last.command}", cut, "\n".join(lines[-_QUOTED_LINES:]), ending)))
    )
