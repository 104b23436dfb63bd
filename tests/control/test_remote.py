"""Hosts, files and tunnels as a person uses them."""

import asyncio
import os

import pytest

from tests.support.files import files_holding, names_in, write
from tests.support.playbook import bash, call
from tests.support.ports import free_port
from tests.support.remote import Doorman, own_server, save
from tests.support.sshd import USER
from tests.support.ui import DOWN, ENTER, ESC, LEFT, TAB, ctrl, pasted, window, window_before_dsh


@pytest.fixture(autouse=True)
def shell(home, monkeypatch):
    monkeypatch.setenv("SHELL", "/bin/bash")


async def click(ui, text):
    y = ui.row_of(text)
    await ui.pilot.click(offset=(ui.lines[y].index(text), y))


async def test_a_tab_asks_about_the_key_keeps_its_output_when_cut_and_reconnects(offline, sshd):
    sshd.name_it("far", known=False)
    async with window_before_dsh(offline) as ui:
        await ui.keys("/ssh far", ENTER)
        await ui.sees("Trust far?", "ssh-ed25519 SHA256:")
        await ui.keys("yes2", ENTER)
        assert (ui.draft, bool(ui.chat.cards.card)) == ("", True)
        await ui.keys("2", ENTER)
        await ui.sees("far$", "CPU")
        await ui.keys("mkdir sub; cd sub; echo out-$((6 * 7))", ENTER)
        await ui.sees("out-42")
        await ui.until(lambda: ui.shared.tabs.current.directory.endswith("sub"))
        sshd.line.cut()
        await ui.sees("out-42", "The connection to far was lost.", "enter reconnect")
        await ui.keys(ENTER, "echo in-${PWD##*/}", ENTER)
        await ui.sees("out-42", "in-sub")
        await ui.keys(ctrl("\\"), "t")
        await ui.sees("Top processes", "Cores", "Ping")


@pytest.mark.server
async def test_a_password_is_masked_taken_as_it_is_and_kept_nowhere(offline):
    def greet(process):
        process.stdout.write("welcome in\r\n")

    async with own_server(offline.home, process_factory=greet), window_before_dsh(offline) as ui:
        await ui.keys("/ssh own", ENTER)
        await ui.sees("own", "me")
        await ui.until(lambda: ui.chat.cards.is_writing_secret)
        await ui.keys(pasted(f"{Doorman.password}\n"))
        await ui.sees("•" * len(Doorman.password))
        await ui.keys(ENTER)
        await ui.sees("welcome in")
    assert not files_holding(offline.home, "sesame")


async def test_a_host_is_added_tested_edited_and_removed_in_the_form(offline, sshd):
    sshd.name_it("other")
    path = offline.paths.config / "hosts.toml"
    async with window_before_dsh(offline) as ui:
        await ui.keys("/ssh", ENTER, ctrl("n"), ENTER)
        await ui.sees("Add a host", "Address is needed.")
        await ui.keys(f"{USER}@127.0.0.1", TAB, TAB, str(free_port()), ctrl("t"))
        await ui.sees("TCP: ")
        await ui.keys(ctrl("u"), str(sshd.port), ESC)
        await ui.keys(ctrl("n"))
        await ui.sees("unsaved changes", str(sshd.port))
        await click(ui, "test the connection")
        await ui.sees("Connected and logged in.")
        await ui.keys(DOWN * 3, "box", DOWN * 2, ENTER, DOWN, "hunter2", ctrl("s"))
        await ui.sees("Secret from cannot be that.")
        await ui.keys(ctrl("u"), ENTER)
        await ui.sees("Hosts", f"box {USER}@127.0.0.1:{sshd.port}")
        assert (
            path.read_text()
            == f'version = 1\n\n[hosts.box]\nhost = "127.0.0.1"\nuser = "{USER}"\nport = {sshd.port}\n'
        )
        await ui.keys("box", ctrl("d"))
        await ui.sees("Remove it from the list?")
        await ui.keys("2", ENTER)
        await ui.until(lambda: "box" not in path.read_text())


async def test_files_are_browsed_copied_renamed_and_deleted(offline, far):
    (far.home / "runs").mkdir()
    (far.home / "a.txt").write_text("far")
    (offline.project / "a.txt").write_text("nearby")
    async with window_before_dsh(offline) as ui:
        await ui.keys("/sftp far", ENTER)
        await ui.sees("runs/", "3 B", "6 B")
        assert ui.row_of("runs/") < ui.row_of("3 B")
        assert ".profile" not in ui.text
        await ui.keys(ctrl("t"))
        await ui.sees(".profile")
        await ui.keys("a.t", ctrl("s"))
        await ui.sees("Replace files?", "a.txt")
        await ui.keys("2", ENTER)
        await ui.sees("1 copied")
        assert (offline.project / "a.txt").read_text() == "far"
        await ui.keys(ctrl("u"), "runs", ENTER)
        await ui.sees("home/runs", "Nothing here.")
        await ui.keys(TAB, "a.t", ctrl("s"))
        await ui.until((far.home / "runs" / "a.txt").exists)
        await ui.loses("Nothing here.")
        await ui.keys(TAB, DOWN, ctrl("e"), ctrl("u"), "b r", ENTER)
        await ui.until((far.home / "runs" / "b r").exists)
        await ui.keys(ctrl("n"), "new", ENTER)
        await ui.sees("new/")
        await ui.keys(LEFT)
        await ui.sees("❯ runs/")
        await ui.keys(ctrl("d"), "y", ENTER)
        await ui.sees("Delete this folder", f"far:{far.home}"[:30])
        assert (far.home / "runs").exists()
        await ui.keys("2", ENTER)
        await ui.loses("runs/")
        assert (sorted(path.name for path in far.home.glob("[!.]*")), ui.draft) == (["a.txt"], "")


async def test_a_copy_shows_its_progress_outlasts_the_page_and_can_be_stopped(offline, far):
    with (far.home / "huge").open("wb") as file:
        file.truncate(50_000_000_000)
    async with window_before_dsh(offline) as ui:
        await ui.keys("/sftp far", ENTER)
        await ui.sees("huge", "50 GB")
        await ui.keys("huge", ctrl("s"), ESC)
        await ui.sees("huge → here", "% / 50 GB", "B/s")
        await ui.keys("/sftp far", ENTER, ctrl("k"))
        await ui.until(lambda: not ui.part_of("remote", "copies").waiting)
        assert not (offline.project / "huge").exists()


async def test_a_tunnel_is_saved_with_a_warning_and_switched(offline, far):
    async with window_before_dsh(offline) as ui:
        await ui.until(lambda: ui.shared.remotes.is_loaded and ui.shared.remotes.machines.listing.names)
        await ui.keys("/tunnels", ENTER, ctrl("n"), DOWN * 2, str(far.port), ENTER)
        await ui.sees("something is listening", "error", "Address already in use")
        await ui.keys(ENTER, DOWN * 2, ctrl("u"), str(free_port()), ENTER)
        await ui.sees("active", "0 open")
        await ui.keys(" ")
        await ui.sees("stopped")
        assert "enabled = false" in (offline.paths.config / "tunnels.toml").read_text()


async def test_the_agent_gets_the_tools_once_there_is_a_host_but_never_its_secret(world, sshd):
    def offered():
        return "sftp_list" in str(world.book.requests[-1].body["tools"])

    world.environment["DOOR"] = "sesame-sesame"
    looks = [call("sftp_list", book="box"), call("sftp_read", book="box", path=".profile")]
    world.book.on("look", *looks, bash("echo door-${DOOR-unset}-${#DOOR}"))
    async with window(world) as ui:
        await ui.ask("hello")
        assert not offered()
        sshd.name_it("far")
        save("hosts", '[hosts.box]\nhost = "far"\nsecret = "env:DOOR"')
        await ui.keys("look", ENTER)
        await ui.card()
        await ui.sees("Allow listing files on box?", "first use of box")
        await ui.keys("1", ENTER)
        await ui.sees("[box] Listed", "[box] Read .profile")
        await ui.idle()
        assert world.book.heard("door-unset-0")
        save("hosts", "")
        (world.home / ".ssh" / "config").unlink()
        await ui.keys("once-more", ENTER)
        await ui.until(lambda: world.book.heard("once-more"))
        assert not offered()


@pytest.mark.server
async def test_a_password_typed_at_a_prompt_that_came_by_itself_or_too_early_stays_out_of_the_composer(
    offline,
):
    async with own_server(offline.home), window_before_dsh(offline) as ui:
        remotes = ui.shared.remotes
        login = asyncio.create_task(remotes.machines.pool.connect("own", remotes.asker()))
        await ui.card()
        await ui.keys("2?wrong", ENTER, "again")
        await ui.sees("That was refused.")
        await ui.keys(ctrl("u"), Doorman.password, ENTER)
        await login
        assert (ui.draft, ui.current.is_busy, ui.chat.cards.card) == ("", False, None)


async def test_a_sync_is_previewed_keeps_what_is_newer_and_is_remembered(offline, far):
    write(offline.project, {"a.py": "here", "b.py": "b", "c.ckpt": ""})
    write(far.home / "code", {"a.py": "newer there"})
    os.utime(far.home / "code" / "a.py", (2e9, 2e9))
    async with window_before_dsh(offline) as ui:
        await ui.until(lambda: ui.shared.remotes.is_loaded and ui.shared.remotes.machines.listing.names)
        await ui.keys("/sync far:code", ENTER, DOWN * 4, "*.ckpt", ENTER)
        await ui.sees("Sync these files?", "! a.py NEWER at the target + b.py", "replace the newer ones too")
        await ui.keys("1", ENTER)
        await ui.sees("1 file synced", "Left alone, as newer at the target: a.py")
        assert names_in(far.home / "code") == ["a.py", "b.py"]
        await ui.keys("/sync", ENTER)
        await ui.sees("code", "*.ckpt")
        await ui.keys(ESC, "/sftp far", ENTER)
        await ui.sees("code/", "c.ckpt")
        await ui.keys(TAB, "*.p?")
        assert [one.name for one in ui.chat.pages.top.side.entries] == ["a.py", "b.py"]


async def test_top_takes_a_host_and_a_configured_forward_is_started_from_the_list(offline, sshd):
    sshd.name_it("far", f"LocalForward {free_port()} localhost:80")
    async with window_before_dsh(offline) as ui:
        await ui.keys("/top far", ENTER)
        await ui.sees("far", "Ping", "Up ", "connections")
        await ui.keys(ESC, "/tunnels", ENTER)
        await ui.sees("from your SSH configuration")
        await ui.keys(ENTER)
        await ui.sees("active")
