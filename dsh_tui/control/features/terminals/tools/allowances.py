"""The terminals in which a session may type without asking, for /rules."""

from functools import partial

from dsh_tui.config.catalog import Catalog
from dsh_tui.rules.requests import Allowance
from dsh_tui.terminal.terminal import Terminal
from dsh_tui.terminal.terminals import Terminals
from dsh_tui.tools.toolbox import Allowances


def allowances_in(terminals: Terminals, words: Catalog, session_id: str) -> Allowances:
    async def revoke(terminal: Terminal) -> None:
        terminal.trusted_by.discard(session_id)

    def described(terminal: Terminal) -> Allowance:
        text = words("allowance.terminal", id=terminal.id, title=terminal.title[:40])
        return Allowance(f"terminal {terminal.id}", text, words("rule_source.session"))

    return {described(one): partial(revoke, one) for one in terminals.all if session_id in one.trusted_by}
