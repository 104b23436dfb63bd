"""Going through a ControlMaster of real OpenSSH's, where a login of our own would be refused."""

import asyncio
import subprocess

import pytest

from dsh_tui.remote.sync import Sync, SyncWish
from tests.support.agent import agent_with
from tests.support.files import names_in, write
from tests.support.ports import free_port
from tests.support.remote import eventually, failure_of, save
from tests.support.shells import shows


@pytest.fixture
def master(home, sshd):
    """Returns what ends it."""
    folder = home / ".ssh"
    sshd.name_it("far", f"ControlPath {sshd.sockets}/%n", f"UserKnownHostsFile {folder}/known_hosts")
    ssh = ["ssh", "-F", folder / "config", "-i", folder / "id_ed25519", "far"]
    subprocess.run([*ssh, "-MNf"], check=True, stdin=subprocess.DEVNULL)
    (sshd.folder / "authorized").write_text("")

    def end():
        subprocess.run([*ssh, "-O", "exit"], capture_output=True)

    yield end
    end()


async def test_commands_files_and_a_terminal_need_no_second_login(home, sshd, master):
    async with agent_with(home) as agent:
        ran = await agent("orca_run", host="far", workdir="~", command="echo hello; exit 3")
        assert ran == "hello\n[exit code: 3]"
        write(home / "code", {"a": "x" * 3_000_000})
        link = await agent.machines.pool.connect("far", None)
        await (await Sync.plan(SyncWish(str(home / "code"), "code", True), link, agent.machines.here)).run()
        assert names_in(sshd.home / "code") == ["a"]
        await agent("tty_open", book="far")
        [terminal] = agent.terminals
        await shows(terminal, "far$")
        terminal.resize(61, 17)
        terminal.type("until [ $(tput cols) = 61 ]; do sleep 0.05; done; stty size; exit 5\r")
        await shows(terminal, "17 61")
        await eventually(lambda: terminal.code == 5)
        assert sshd.line.calls == 1
        master()
        await link.closed
        assert "refused" in await failure_of(agent.machines.pool.connect("far", None))


@pytest.mark.parametrize("kind", ["local", "remote"])
async def test_a_tunnel_goes_through_it(home, master, kind):
    async def shout(reader, writer):
        writer.write((await reader.read()).upper())
        writer.close()

    async with await asyncio.start_server(shout, "127.0.0.1", 0) as server, agent_with(home) as agent:
        ports = f"port = {(port := free_port())}\nto_port = {server.sockets[0].getsockname()[1]}"
        save("tunnels", f'[tunnels.web]\nhost = "far"\nkind = "{kind}"\nto_host = "127.0.0.1"\n{ports}')
        for _ in range(2):
            assert "active" in await agent("tunnel_start", name="web")
            reader, writer = await asyncio.open_connection("127.0.0.1", port)
            writer.write(b"hello")
            writer.write_eof()
            assert await reader.read() == b"HELLO"
            writer.close()
            await agent("tunnel_stop", name="web")
