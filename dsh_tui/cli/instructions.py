"""`dsh-tui instructions`: the list of /instructions, without the interface."""

import json

from dsh_tui.cli.arguments import place_of
from dsh_tui.cli.scripts import Script
from dsh_tui.control.features.instructions.wording import (
    budget_of,
    name_of,
    reach_of,
    rules_of,
    size_of,
    trouble_of,
    unread_of,
)
from dsh_tui.exits import Exit
from dsh_tui.instructions.rules import Rules
from dsh_tui.instructions.survey import survey
from dsh_tui.runtime.backend import LocalBackend
from dsh_tui.runtime.launch import Launcher
from dsh_tui.sanitize import one_line


def main(script: Script) -> Exit:
    return script.carry_out(_list(script))


async def _list(script: Script) -> Exit:
    given = script.given
    environment = script.environment
    words = script.words
    workspace, binary = place_of(given, words)
    rules = await _rules(LocalBackend(Launcher(environment, workspace, binary)), given.mode or "")
    found = survey(workspace, environment, rules)
    if given.json:
        files = [{"path": str(one.path), "bytes": one.size, "state": one.state} for one in found.existing]
        print(json.dumps({"budget": rules.budget, "used": found.used, "files": files}))
        return Exit()
    for file in found.existing:
        facts = (
            name_of(file, found),
            reach_of(file, found, words),
            size_of(file.size),
            trouble_of(file, found, words),
        )
        print(" · ".join(map(one_line, filter(None, facts))))
    print(*map(one_line, unread_of(found, words)), budget_of(found, words), sep="\n")
    return Exit()


async def _rules(host: LocalBackend, mode: str) -> Rules:
    try:
        api = await host.connect()
        try:
            return await rules_of(api, mode)
        finally:
            await api.connection.close()
    finally:
        await host.close()
