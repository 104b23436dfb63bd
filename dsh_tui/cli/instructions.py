"""`dsh-tui instructions`: the list of /instructions, without the interface."""

import asyncio
import json
from collections.abc import Mapping, Sequence

from dsh_tui.cli.arguments import Parser, UsageError, add_json, add_place, place_of
from dsh_tui.config.catalog import Catalog
from dsh_tui.config.files import Explained
from dsh_tui.control.instructions.wording import budget_of, name_of, reach_of, rules_of, size_of, trouble_of
from dsh_tui.exits import Exit
from dsh_tui.foreign import one_line
from dsh_tui.instructions.rules import Rules
from dsh_tui.instructions.survey import survey
from dsh_tui.runtime.errors import DshError
from dsh_tui.runtime.host import LocalHost
from dsh_tui.runtime.launch import Launcher


def parser_of(words: Catalog) -> Parser:
    parser = Parser("dsh-tui instructions", words("action.instructions.show"))
    add_json(parser, words)
    add_place(parser, words)
    parser.add_argument("--mode", default="", help=words("help.mode"))
    return parser


def main(argv: Sequence[str], environment: Mapping[str, str], words: Catalog) -> Exit:
    given = parser_of(words).parse_args(argv)
    workspace, binary = place_of(given, words)
    try:
        rules = asyncio.run(_rules(LocalHost(Launcher(environment, workspace, binary)), given.mode))
    except DshError as error:
        raise UsageError(words("error.dsh", cause=error)) from error
    except Explained as error:
        raise UsageError(words.explain(error.problem)) from error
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
    print(budget_of(found, words))
    return Exit()


async def _rules(host: LocalHost, mode: str) -> Rules:
    try:
        api = await host.connect()
        try:
            return await rules_of(api, mode)
        finally:
            await api.connection.close()
    finally:
        await host.close()
