"""/instructions and /init, and the command that prints the same list."""

import asyncio
import json

import pytest

from dsh_tui.cli.main import subcommand
from tests.support.drawing import WORDS
from tests.support.playbook import call
from tests.support.ui import CTRL_END, DOWN, ENTER, ESC, LEFT, UP, ctrl, window

pytestmark = pytest.mark.shares_dsh


async def test_a_file_is_created_edited_and_reaches_the_running_session(world):
    file = world.project / "AGENTS.md"
    (sub := world.project / "sub").mkdir()
    (sub / "CLAUDE.md").write_text("below")
    (sub / "f").touch()
    world.book.on("peek", call("read", file_path="sub/f"))
    async with window(world) as ui:
        await ui.ask("peek")
        await ui.keys("/init", ENTER)
        await ui.sees("## Commands")
        await ui.keys(CTRL_END, "Be brief?", ENTER, "r k", ctrl("s"))
        await ui.sees("Saved.")
        assert file.read_text().endswith("-\nBe brief?\nr k")
        file.write_text("from outside\n")
        await ui.sees("from outside", "this is the new version")
        await ui.keys("mine ")
        file.write_text("theirs\n")
        await ui.keys(ctrl("s"))
        await ui.sees("Which version stays?")
        await ui.keys("2", ENTER)
        await ui.until(lambda: file.read_text() == "mine from outside\n")
        await ui.keys("more", ESC)
        await ui.sees("Save your changes?")
        await ui.keys(ESC, ctrl("r"), ESC, "/quit", ENTER)
        await ui.sees("Quit without saving these files?")
        await ui.keys(ESC, "/instructions", ENTER)
        await ui.sees("changes that are not saved", "<1%", "sub/CLAUDE.md")
        await ui.keys(ENTER)
        await ui.sees("mine morefrom")
        await ui.keys(ESC, "3", ENTER, ESC, "again", ENTER)
        await ui.until(lambda: world.book.heard("mine from outside"))
        assert not ui.app.window.unsent.unsaved_files


@pytest.mark.own_dsh
async def test_pausing_scopes_the_budget_and_links(world):
    (world.home / ".dsh").mkdir()
    (world.home / ".dsh" / "AGENTS.md").write_text("g" * 40_000)
    (world.project / "AGENTS.md").write_text("p" * 40_000)
    (world.home / "private").write_bytes(b"caf\xe9")
    (world.project / "CLAUDE.md").symlink_to(world.home / "private")
    async with window(world, size=(100, 30)) as ui:
        await ui.ask("hello")
        await ui.keys("/instructions", ENTER)
        await ui.sees("Left out", "not UTF-8", "reads: 1 of 3", "workspace and global")
        await ui.keys(LEFT, DOWN, " ")
        await ui.sees("Paused", "custom", "this session began without it")
        await ui.keys(DOWN, ENTER)
        await ui.sees("link to a file elsewhere", "home/private")
        await ui.keys(ESC, ctrl("o"), DOWN, ENTER)
        await ui.sees("~/.dsh/AGENTS.md → AGENTS.md.disabled ~/project/AGENTS.md.disabled → AGENTS.md 1.")
        await ui.keys("1", ENTER)
        await ui.sees("workspace only")
        ui.edits_with(lambda text: "short")
        await ui.keys(UP, ctrl("e"))
        await ui.sees("5 B")


@pytest.mark.own_dsh
async def test_the_command_prints_the_list_as_json(world, capsys):
    for name, text in {"AGENTS.md": "same", "CLAUDE.md": "same\n", "AGENTS.local.md.disabled": "x"}.items():
        (world.project / name).write_text(text)
    flags = ["--json", "--workspace", str(world.project)]
    await asyncio.to_thread(subcommand, "instructions", flags, world.environment, world.paths, WORDS)
    listed = [("AGENTS.md", 4, "active"), ("CLAUDE.md", 5, "duplicate"), ("AGENTS.local.md", 1, "paused")]
    files = [
        {"path": str(world.project / name), "bytes": size, "state": state} for name, size, state in listed
    ]
    assert json.loads(capsys.readouterr().out) == {"budget": 65_536, "used": 308, "files": files}
