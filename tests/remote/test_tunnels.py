"""Tunnels through real OpenSSH."""

import asyncio
import socket

import pytest

from dsh_tui.remote import forwarding, tunnels
from dsh_tui.remote.store import Forward
from dsh_tui.remote.tunnels import clashes
from tests.support.drawing import WORDS
from tests.support.ports import free_port
from tests.support.remote import Doorman, Person, eventually, machines_with, own_server, save


@pytest.fixture(autouse=True)
def hurry(monkeypatch):
    assert (forwarding.PAUSES[0], forwarding.PAUSES[-1]) == (1, 15)
    monkeypatch.setattr(forwarding, "PAUSES", (0.05,))
    monkeypatch.setattr(tunnels, "LOOK_SECONDS", 0.05)
    monkeypatch.setattr("dsh_tui.remote.machines.LOOK_SECONDS", 0.05)


@pytest.fixture
async def shouting():
    """It answers only at the end of its input, which a tunnel has to pass on."""

    async def shout(reader, writer):
        writer.write((await reader.read()).upper())
        writer.close()

    async with await asyncio.start_server(shout, "127.0.0.1", 0) as server:
        yield server.sockets[0].getsockname()[1]


async def through(port, data=b"hello"):
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    writer.write(data)
    writer.write_eof()
    try:
        return await reader.read()
    except ConnectionError:
        return b""
    finally:
        writer.close()


def saved(port, to_port, kind="local", host="far"):
    values = f'host = "{host}"\nkind = "{kind}"\nport = {port}\nto_port = {to_port}\nto_host = "127.0.0.1"'
    return save("tunnels", f"[tunnels.web]\n{values}\nenabled = true\n")


async def becomes(machines, state, **facts):
    def has():
        status = machines.tunnels.status("web")
        return status.state == state and all(getattr(status, name) == value for name, value in facts.items())

    await eventually(has)
    return machines.tunnels.status("web")


@pytest.mark.parametrize("kind", ["local", "remote"])
async def test_a_tunnel_carries_counts_reconnects_and_follows_its_flag(far, shouting, kind):
    path = saved(port := free_port(), shouting, kind)
    async with machines_with() as machines:
        await becomes(machines, "active")
        assert await through(port, b"a" * 3_000_000) == b"A" * 3_000_000
        await becomes(machines, "active", open=0, total=1)
        far.line.is_down = True
        far.line.cut()
        assert (await becomes(machines, "connecting")).cause
        far.line.is_down = False
        await becomes(machines, "active")
        assert await through(port) == b"HELLO"
        assert (await machines.switch_tunnel("web", False, None)).state == "stopped"
        await eventually(lambda: socket.socket().connect_ex(("127.0.0.1", port)))
        path.write_text(path.read_text().replace("enabled = false", "enabled = true"))
        await becomes(machines, "active")


async def test_the_file_is_still_followed_after_it_was_seen_half_saved(far, shouting):
    path = saved(free_port(), shouting)
    text = path.read_text()
    async with machines_with() as machines:
        await becomes(machines, "active")
        path.write_text("")
        await becomes(machines, "stopped")
        path.write_text(text)
        await becomes(machines, "active")


@pytest.mark.parametrize(
    ("kind", "cause"), [("local", "Address already in use"), ("remote", "port is taken")]
)
async def test_a_taken_port_is_a_lasting_error(far, shouting, kind, cause):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        saved(port := taken.getsockname()[1], shouting, kind)
        async with machines_with() as machines:
            assert cause in (await becomes(machines, "error")).cause
            taken.close()
            assert (await machines.switch_tunnel("web", True, None)).state == "active"
            assert await through(port) == b"HELLO"


async def test_a_missing_host_is_an_error_until_it_is_added_and_a_dead_target_is_named(sshd):
    saved(port := free_port(), dead := free_port())
    async with machines_with() as machines:
        assert (await becomes(machines, "error")).cause == "There is no host named far."
        sshd.name_it("far")
        await becomes(machines, "active")
        assert await through(port) == b""
        assert f"did not reach 127.0.0.1:{dead}" in (await becomes(machines, "active", total=1, open=0)).cause


@pytest.mark.server
async def test_one_that_needs_a_password_waits_for_a_login(home):
    async with own_server(home):
        saved(free_port(), 1, host="own")
        async with machines_with() as machines:
            assert "/ssh own" in (await becomes(machines, "error")).cause
            await machines.pool.connect("own", Person(Doorman.password))
            await becomes(machines, "active")


async def test_a_second_window_watches_and_takes_over(far, shouting):
    saved(port := free_port(), shouting)
    async with machines_with() as first:
        await becomes(first, "active")
        async with machines_with() as second:
            await through(port)
            await becomes(second, "active", is_elsewhere=True, total=1)
            assert far.line.calls == 1
            await first.close()
            await becomes(second, "active", is_elsewhere=False)
            assert await through(port) == b"HELLO"


async def test_saving_warns_of_a_duplicate_or_a_busy_port(shouting):
    save("tunnels", '[tunnels.web]\nhost = "far"\nport = 8000\nto_port = 1')
    async with machines_with() as machines:
        found = [
            clashes("new", Forward("far", port, 1, kind), machines.listing, is_running=False)
            for port, kind in ((8000, "local"), (shouting, "local"), (8000, "remote"))
        ]
    assert [one and WORDS.explain(one) for one in found] == [
        "Saved, but the tunnel web uses port 8000 too.",
        f"Saved, but something is listening on 127.0.0.1:{shouting} already.",
        None,
    ]


async def test_a_running_tunnel_ends_with_its_host(far):
    save("hosts", '[hosts.box]\nhost = "far"')
    save("tunnels", f'[tunnels.t]\nhost = "box"\nport = {free_port()}\nto_port = 1\nenabled = true')
    async with machines_with() as machines:
        assert (await machines.tunnels.settle("t", None)).state == "active"
        save("hosts", "")
        await machines.refresh()
        assert (await machines.tunnels.settle("t", None)).cause == "There is no host named box."


async def test_the_configurations_forwards_are_offered_and_a_dynamic_one_speaks_socks(sshd, shouting):
    port = free_port()
    forwards = "LocalForward 8888 localhost:80", "RemoteForward *:9000 [::1]:90", "LocalForward /a /b"
    sshd.name_it("far", *forwards, f"DynamicForward {port}", "RemoteForward 1081")
    async with machines_with() as machines:
        offered = await machines.offered_tunnels()
        assert {name: one.route("here") for name, one in offered.items()} == {
            "far-8888": "here 127.0.0.1:8888 → far localhost:80",
            "far-9000-remote": "far 0.0.0.0:9000 → here [::1]:90",
            f"far-{port}": f"here 127.0.0.1:{port} → far SOCKS",
        }
        assert sshd.line.calls == 0
        machines.store.tunnels.save("web", offered[f"far-{port}"], instead_of="")
        await machines.switch_tunnel("web", True, None)
        assert f"far-{port}" not in await machines.offered_tunnels()
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write(b"\x04\x01" + shouting.to_bytes(2) + socket.inet_aton("127.0.0.1") + b"\0")
        assert (await reader.readexactly(8))[1] == 0x5A
        writer.write(b"hello")
        writer.write_eof()
        assert await reader.read() == b"HELLO"
        writer.close()
