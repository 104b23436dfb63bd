"""A terminal's state, in words."""

from dsh_tui.config.catalog import Catalog
from dsh_tui.terminal.terminal import Owner, Terminal
from dsh_tui.terminal.terminals import signal_name


def ending_of(code: int | None, words: Catalog) -> str:
    if code is None:
        return words("tabs.ended")
    return words("tabs.exited", code=code) if code >= 0 else words("tabs.killed", name=signal_name(code))


def state_of(terminal: Terminal, words: Catalog) -> list[str]:
    facts = (
        ending_of(terminal.code, words) if terminal.has_ended else words(f"tab_state.{terminal.state}"),
        words("tabs.agents") * (terminal.recipe.owner is Owner.AGENT),
        words("tabs.hidden") * terminal.is_hidden,
        words("tabs.kept") * bool(terminal.recipe.persist and not terminal.has_ended),
    )
    return list(filter(None, facts))
