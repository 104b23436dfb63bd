"""`dsh-tui mcp`: adding, listing and removing the servers in `mcp.toml`."""

from msgspec.structs import replace

from dsh_tui.cli.arguments import directory
from dsh_tui.cli.scripts import Script
from dsh_tui.config.files import Explained
from dsh_tui.config.paths import home_relative
from dsh_tui.config.worktrees import project_of
from dsh_tui.exits import Exit
from dsh_tui.headless.outcome import FORMAT_VERSION
from dsh_tui.mcp.project import ProjectFiles
from dsh_tui.mcp.servers import ServerFile, typed_server
from dsh_tui.sanitize import one_line


def main(script: Script) -> Exit:
    return script.carry_out(_run(script))


async def _run(script: Script) -> Exit:
    given = script.given
    words = script.words
    file = ServerFile(script.paths)
    if given.verb == "list":
        _list(script, file)
    elif given.verb == "add":
        server = typed_server([*given.env, *given.server], given.header)
        project = (
            home_relative(project_of(directory(None, words))) if given.here or given.scope == "local" else ""
        )
        file.add(given.name, replace(server, project=project))
        script.answer(words("mcp.added", name=given.name, file=home_relative(file.path)), "added")
    elif any(given.name in names for names in file.read()):
        file.change(given.name, None)
        script.answer(words("mcp.removed", name=given.name), "removed")
    else:
        raise Explained("mcp.unknown", name=given.name, file=home_relative(file.path))
    return Exit()


def _list(script: Script, file: ServerFile) -> None:
    own, problems = file.read()
    rows = [(name, server, "on" if server.enabled else "off", file.path) for name, server in own.items()]
    if found := ProjectFiles(script.paths).read(directory(None, script.words)):
        problems |= found.problems
        state = "on" if found.is_accepted else "not_accepted"
        rows += [(name, server, state, found.file) for name, server in found.servers.items()]
    for name, problem in problems.items():
        script.note(f"{name}: {script.words.explain(problem)}".removeprefix(": "))
    if script.wants_json:
        servers = [
            {
                "name": name,
                "place": server.place,
                "state": state,
                "project": server.project or None,
                "file": str(path),
            }
            for name, server, state, path in rows
        ]
        script.emit({"version": FORMAT_VERSION, "servers": servers})
        return
    for name, server, state, path in rows:
        print(
            "\t".join(
                map(one_line, (name, server.place, script.words(f"mcp_state.{state}"), home_relative(path)))
            )
        )
