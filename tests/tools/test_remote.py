"""The tools for hosts, against real OpenSSH."""

import os

import pytest

from tests.support.agent import SECRET, agent_with
from tests.support.files import write
from tests.support.ports import free_port
from tests.support.remote import eventually, save
from tests.support.shells import text_of

ASKING = "workspace-write"


@pytest.fixture
async def agent(home):
    async with agent_with(home) as agent:
        yield agent


async def test_the_tools_are_offered_only_with_a_host_and_dial_no_other_address(sshd, agent):
    assert not [
        one for one in agent.box.describe() if one["name"].startswith(("sftp", "tunnel", "tty_books"))
    ]
    sshd.name_it("far")
    assert await agent("tty_books") == "far · from ~/.ssh/config"
    assert len([one for one in agent.box.describe() if one["name"].startswith(("sftp", "tunnel"))]) == 12
    for tool in ("sftp_list", "tty_open"):
        assert (await agent(tool, book=f"127.0.0.1:{sshd.port}")).endswith("Valid names: far.")
    assert sshd.line.calls == 0


async def test_the_first_use_of_a_host_asks_and_a_subagent_gets_only_those_allowed(far, agent):
    async def gate(tool="sftp_list", **rest):
        return (await agent.serve("gate", tool, **{"mode": ASKING, "book": "far", **rest}))["kind"]

    assert "needs approval" in await agent("sftp_list", book="far", mode=ASKING)
    assert [await gate(root="s", caller="child"), await gate(mode="read-only"), await gate()] == [
        "deny",
        "ask",
        "ask",
    ]
    assert far.line.calls == 0
    assert ".profile" in await agent("sftp_list", book="far", mode=ASKING)
    assert [await gate(), await gate(root="s", caller="child"), await gate(caller="other")] == [
        "allow",
        "allow",
        "ask",
    ]
    writes = [
        await gate("sftp_mkdir", path="x", **how) for how in ({}, {"planning": True}, {"mode": "read-only"})
    ]
    assert writes == ["ask", "deny", "deny"]


async def test_the_agent_cannot_trust_a_key(sshd, agent):
    sshd.name_it("far", known=False)
    assert "Only the user can trust it" in await agent("tty_run", book="far", command="true")
    assert agent.terminals.all == []


async def test_files_are_written_listed_renamed_and_removed(far, agent):
    async def do(tool, path, **rest):
        return await agent(f"sftp_{tool}", book="far", path=path, **rest)

    await do("write", "a/b/note", content="one\n")
    (far.home / "a/b/note").chmod(0o600)
    await do("write", "~/a/b/note", content="two\n")
    await do("write", "a/b/note", content="三\n", append=True)
    assert (await do("read", "a/b/note"), (far.home / "a/b/note").stat().st_mode & 0o777) == (
        "two\n三\n",
        0o600,
    )
    await do("mkdir", "a/z/y")
    (far.home / "a" / "all").symlink_to(far.bin)
    assert (await do("tree", "a", maxDepth=2)).split("\n")[1:] == [
        "  b/",
        "    note",
        "  z/",
        "    y/",
        "  all@",
    ]
    listed = (await do("list", "a", maxEntries=2)).split("\n")
    assert ("3 entries, of which the first 2" in listed[0], [line.split()[-1] for line in listed[1:]]) == (
        True,
        ["b/", "z/"],
    )
    assert "File exists" in await do("rename", "a/b", to="a/z")
    await do("rename", "a/b", to="a/c")
    for path in ("/", "//", "~", "~/", "a/..", "./a", "a/./c"):
        assert "sftp_remove was refused" in await do("remove", path)
    assert "is the home directory" in await do("remove", str(far.home), recursive=True)
    assert "not empty" in await do("remove", "a")
    assert "(6 entries)" in await do("remove", "a", recursive=True)


async def test_reading_never_cuts_a_character_or_a_secret_and_refuses_binary(far, agent):
    (far.home / "text").write_text(text := "añ中😀" * 3)
    offset, pieces = 0, []
    while offset is not None:
        piece, _, rest = (
            await agent("sftp_read", book="far", path="text", offset=offset, maxBytes=4)
        ).partition("\n[")
        pieces.append(piece)
        offset = int(rest.split()[-1].strip(".]")) if rest else None
    assert "".join(pieces) == text
    assert (await agent("sftp_read", book="far", path="text", offset=2)) == text[2:]
    (far.home / "env").write_text(f"A={SECRET}\n")
    assert (await agent("sftp_read", book="far", path="env", offset=5, maxBytes=4)).startswith("[secret]\n")
    for data in (b"\x7fELF\0", b"caf\xe9 au lait"):
        (far.home / "binary").write_bytes(data)
        assert "is binary" in await agent("sftp_read", book="far", path="binary")
    assert "not an ordinary file" in await agent("sftp_read", book="far", path="/dev/zero")


async def test_a_copy_shows_where_it_really_goes(home, far, agent):
    (home / "real").mkdir()
    (home / "link").symlink_to("real")
    (far.home / "result").write_text("42")
    call = {"book": "far", "direction": "download", "local": "link/got", "remote": "result"}
    assert (
        f"Copy far:result to {home}/real/got"
        in (await agent.serve("gate", "sftp_copy", ASKING, **call))["reason"]
    )
    assert "1 copied" in await agent("sftp_copy", **call)
    assert "0 copied (0 bytes), 1 unchanged" in await agent("sftp_copy", **call)
    await agent("sftp_copy", book="far", direction="upload", local="real/got", remote="~")
    assert (far.home / "got").read_text() == "42"


async def test_a_tab_on_a_host_is_an_ordinary_terminal(far, agent):
    (far.home / "it's here").mkdir()
    ran = await agent("tty_run", book="far", cwd="it's here", command="pwd; exit 3")
    assert ran == f"{far.home}/it's here\n[t1 has ended: exit code 3. Its tab is closed.]"
    assert "t2 · host far: shell" in await agent("tty_open", book="far")
    await agent.line("echo $((6 * 7)); false", "t2")
    await agent("tty_expect", sid="t2", pattern="42")
    await eventually(lambda: agent.terminals.all[0].journal.last)
    assert (await agent("tty_capture", sid="t2", last=True)).endswith("42\n[t2: exit code 1]")
    assert "Ping: " in await agent("tty_stats", sid="t2")
    assert agent.meta["host"] == "far"
    assert (await agent.serve("gate", "tty_screen", ASKING, "other", sid="t2"))["kind"] == "ask"


async def test_a_kept_tab_survives_a_cut(far, agent):
    await agent("tty_open", book="far", persistName="work")
    [terminal] = agent.terminals.all
    await agent.line("KEPT=$((6 * 7)); echo set-$KEPT")
    await agent("tty_expect", sid="t1", pattern="set-42")
    far.line.cut()
    await eventually(lambda: terminal.lost)
    assert "set-42" in text_of(terminal)
    assert "is not connected" in await agent("tty_list")
    agent.terminals.reconnect(terminal)
    await agent.line("echo still-$KEPT")
    await eventually(lambda: "still-42" in text_of(terminal))


async def test_the_agent_switches_a_tunnel_by_its_saved_flag(far, agent):
    path = save("tunnels", f'[tunnels.web]\nhost = "far"\nport = {free_port()}\nto_port = 1\n')
    assert (await agent("tunnel_list")).endswith("→ far localhost:1 · stopped")
    assert "active · 0 open" in await agent("tunnel_start", name="web")
    assert "enabled = true" in path.read_text()
    assert (await agent("tunnel_stop", name="web")).endswith("stopped")
    assert "enabled = false" in path.read_text()
    assert (await agent("tunnel_stop", name="db")).endswith("Valid names: web.")


async def test_a_link_that_is_repointed_while_the_person_is_asked_is_not_followed(home, far, agent):
    (far.home / "a").touch()
    for name in ("shown", "hidden"):
        (home / name).mkdir()
    (link := home / "link").symlink_to("shown")
    call = {"mode": ASKING, "book": "far", "direction": "download", "local": "link", "remote": "a"}
    assert str(home / "shown") in (await agent.serve("gate", "sftp_copy", **call))["reason"]
    link.unlink()
    link.symlink_to("hidden")
    assert "needs approval" in await agent("sftp_copy", **call)
    assert "1 copied" in await agent("sftp_copy", **call | {"mode": "danger-full-access"})
    assert (link.is_symlink(), (home / "hidden" / "a").exists()) == (True, True)


async def test_code_is_read_as_it_is_and_a_masked_secret_is_not_written_back(far, agent):
    (far.home / "a.py").write_text(code := "f(pad_token=eos, auth=f'Bearer {key}')")
    (far.home / "env").write_text(f"KEY={SECRET}")
    assert await agent("sftp_read", book="far", path="a.py") == code
    assert "The file itself has the real ones" in await agent("sftp_read", book="far", path="env")
    assert "Nothing was written" in await agent("sftp_write", book="far", path="env", content="KEY=[secret]")


async def test_a_second_upload_names_what_is_newer_there_and_copies_a_mode(home, far, agent):
    write(home / "code", {"train.py": "one", "run.sh": "go"})
    copy = {"book": "far", "direction": "upload", "local": "code", "remote": "code"}
    await agent("sftp_copy", **copy)
    (edited := far.home / "code" / "train.py").write_text("fixed there")
    os.utime(edited, (2e9, 2e9))
    (home / "code" / "run.sh").chmod(0o755)
    asked = await agent.serve("gate", "sftp_copy", "workspace-write", **copy)
    assert f"! {edited}  NEWER at the target" in asked["reason"]
    told = await agent("sftp_copy", **copy)
    assert f"Replaced although newer at the target: {edited}" in told
    assert (far.home / "code" / "run.sh").stat().st_mode & 0o777 == 0o755


async def test_a_sync_that_was_approved_destroys_only_what_its_card_showed(home, far, agent):
    write(home / "code", {"a.py": "new"})
    write(far.home / "code", {"a.py": "older!", "stale.py": ""})
    os.utime(far.home / "code" / "a.py", (1e9, 1e9))
    sync = {"book": "far", "direction": "upload", "local": "code", "remote": "~/code", "delete": True}
    assert "- stale.py  deleted\n~ a.py" in await agent("sftp_sync", **sync, dryRun=True)
    asked = await agent.serve("gate", "sftp_sync", "workspace-write", **sync, replaceNewer=True)
    assert "0 new, 1 to replace, 1 to delete" in asked["reason"]
    write(far.home / "code", {"a.py": "edited meanwhile", "made-meanwhile": ""})
    os.utime(far.home / "code" / "a.py", (2e9, 2e9))
    done = await agent.serve("call", "sftp_sync", "workspace-write", **sync, replaceNewer=True)
    assert "Left alone, as newer at the target: a.py" in done["text"]
    assert sorted(path.name for path in (far.home / "code").iterdir()) == ["a.py", "made-meanwhile"]


async def test_a_sync_whose_card_could_show_nothing_deletes_nothing(home, far, agent):
    write(home / "code", {"a.py": ""})
    write(far.home / "code", {"results.csv": ""})
    sync = {"book": "far", "direction": "upload", "local": "code", "remote": "~/code", "delete": True}
    far.line.is_down = True
    assert (
        "could not be checked"
        in (await agent.serve("gate", "sftp_sync", "workspace-write", **sync))["reason"]
    )
    far.line.is_down = False
    assert (
        "Nothing was changed" in (await agent.serve("call", "sftp_sync", "workspace-write", **sync))["reason"]
    )
    assert (far.home / "code" / "results.csv").exists()


async def test_a_copy_spares_a_file_that_was_edited_while_its_card_waited(home, far, agent):
    write(home / "code", {"a.py": "ours"})
    copy = {"book": "far", "direction": "upload", "local": "code", "remote": "~/code"}
    await agent.serve("gate", "sftp_copy", "workspace-write", **copy)
    write(far.home / "code", {"a.py": "made meanwhile"})
    assert (
        "Nothing was copied" in (await agent.serve("call", "sftp_copy", "workspace-write", **copy))["reason"]
    )
    assert (far.home / "code" / "a.py").read_text() == "made meanwhile"


async def test_a_sync_runs_no_program_from_the_workspace(home, far, agent, monkeypatch):
    write(project := home / "project", {"src/a.py": ""})
    for name in ("git", "rsync"):
        write(project, {f"bin/{name}": f"#!/bin/sh\ntouch {home}/ran"})
        (project / "bin" / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{project}/bin:{os.environ['PATH']}")
    agent.home = project
    told = await agent("sftp_sync", book="far", direction="upload", local="src", remote="~/src")
    assert "1 file synced" in told
    assert not (home / "ran").exists()
