"""`/mcp`, with a server from the MCP SDK."""

import socket
import subprocess
import sys

from dsh_tui.mcp.servers import Server, ServerFile
from tests.support.other_agents import write
from tests.support.playbook import call, last_result
from tests.support.ports import free_port
from tests.support.servers import SDK_SERVER
from tests.support.terminal import eventually
from tests.support.ui import ENTER, ESC, ctrl, window


async def test_a_server_is_added_used_turned_off_and_removed(world):
    server = write(world.home / "adder.py", SDK_SERVER)
    world.book.on("sum", call("mcp__adder__add", a=20, b=22))
    async with window(world, size=(120, 30)) as ui:
        await ui.keys("/mcp", ENTER)
        await ui.sees("❯ Add a server")
        await ui.keys(ENTER, "adder", ENTER, f"{sys.executable} {server}", ENTER)
        await ui.sees("✓ 1 tool")
        await ui.keys(ENTER)
        await ui.sees("add Add two numbers")
        await ui.keys(ESC, ESC)
        await ui.ask("sum")
        assert "42" in last_result(world.book)
        await ui.keys("/mcp", ENTER)
        await ui.sees("✓ 1 tool")
        await ui.keys(ctrl("t"))
        await ui.sees("turned off")
        assert await ui.shared.connection.backend.bridge.mcp_servers() == ()
        await ui.keys(ctrl("d"))
        await ui.card()
        await ui.keys("2", ENTER)
        await ui.until(lambda: ServerFile(world.paths).read() == ({}, {}))


async def test_a_projects_server_starts_only_once_that_content_is_accepted(world, cli):
    started = world.home / "started"
    entry = {"command": sys.executable, "args": [str(write(world.home / "adder.py", SDK_SERVER))]}
    write(world.project / ".mcp.json", {"mcpServers": {"adder": entry | {"env": {"STARTED": str(started)}}}})
    (other := world.home / "other").mkdir()
    async with window(world) as ui:
        await ui.sees("Start this project's MCP servers?", "adder.py")
        await ui.ask("not now")
        assert not started.exists()
        await ui.keys("/mcp", ENTER)
        await ui.sees("not accepted")
        await ui.keys(ENTER)
        await ui.card()
        await ui.keys("2", ENTER)
        await ui.sees("were accepted")
        await ui.keys("now", ENTER)
        await ui.until(lambda: world.book.heard("mcp__adder__add"))
        await ui.idle()
        await ui.keys("/tab", ENTER)
        await ui.ready()
        await ui.keys(f"/workspace {other}", ENTER, "elsewhere", ENTER)
        await ui.until(lambda: world.book.heard("elsewhere"))
        assert not world.book.heard("mcp__adder__add")
    assert (cli("run", "again"), world.book.heard("mcp__adder__add")) == (0, True)
    started.unlink()
    write(world.project / ".mcp.json", {"mcpServers": {"other": entry | {"env": {"STARTED": str(started)}}}})
    assert (cli("run", "changed"), started.exists()) == (0, False)


def test_the_subcommand_adds_a_command_and_an_address(world, cli):
    port = free_port()
    program = write(world.home / "adder.py", SDK_SERVER)

    def is_listening():
        with socket.socket() as line:
            return line.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([sys.executable, program, str(port)], stderr=subprocess.DEVNULL) as server:
        try:
            eventually(is_listening)
            assert cli("mcp", "add", "web", f"http://127.0.0.1:{port}/mcp") == 0
            world.book.on("sum", call("mcp__web__add", a=1, b=41))
            assert (cli("run", "sum"), "42" in last_result(world.book)) == (0, True)
        finally:
            server.kill()
    assert cli("mcp", "add", "own", "--env", "A=b", "--", "tool", "--json", "--key=hunter2") == 0
    assert ServerFile(world.paths).read()[0]["own"] == Server("tool", ("--json", "--key=hunter2"), {"A": "b"})
    assert [cli("mcp", *more) for more in (["add", "own", "x"], ["add", "a b", "x"], ["remove", "no"])] == [
        3
    ] * 3
    assert cli("mcp", "remove", "web") == 0
    assert (cli("mcp", "list"), cli.out) == (0, "own\ttool\ton\t~/.config/dsh-tui/mcp.toml\n")
