"""Opening, leaving and sharing sessions on the real runtime."""

import shutil
from pathlib import Path

import pytest

from dsh_tui.demo.model import Reply
from dsh_tui.document.entries import UserEntry
from tests.support.files import files_holding
from tests.support.frames import entries
from tests.support.playbook import TITLE, call
from tests.support.ui import DOWN, ENTER, TAB, ctrl, pasted, window

pytestmark = pytest.mark.shares_dsh

OLD_SESSION = Path(__file__).parent.parent / "old_session"


async def test_continue_finds_the_newest_session_with_words_in_this_directory(world):
    (elsewhere := world.home / "elsewhere").mkdir()
    async with window(world, "--continue") as ui:
        await ui.sees("This directory has no earlier session")
        await ui.ask("the one")
        wanted = ui.session_id
        await ui.keys("/new", ENTER)
        await ui.loses("the one")
    async with window(world, f"--workspace {elsewhere}") as ui:
        await ui.ask("another directory")
    async with window(world, "-c 'and more'") as ui:
        await ui.sees("▌ the one", "▌ and more")
        assert ui.session_id == wanted


async def test_new_fork_and_resume(world):
    async with window(world, size=(80, 30)) as ui:
        await ui.keys("/clone", ENTER)
        await ui.sees("no finished turn to fork from")
        await ui.ready()
        await ui.ask("apples")
        first = ui.session_id
        await ui.keys("/clone", ENTER, "pears", ENTER)
        await ui.sees("▌ apples", "This is a fork.", "▌ pears")
        await ui.idle()
        await ui.keys("/new", ENTER, "plums", ENTER)
        await ui.loses("apples")
        await ui.sees("▌ plums")
        await ui.idle()
        await ui.keys("/resume", ENTER)
        await ui.sees("Resume a session", "1/3", "open · 1 turn · just now")
        await ui.keys("no such [/x]")
        await ui.sees("No sessions match.")
        await ui.keys(ctrl("u"), "SCRIPTED", DOWN, DOWN, ENTER)
        await ui.sees("▌ apples")
        assert (ui.session_id, "pears" in ui.text) == (first, False)


async def test_the_picker_opens_at_launch_and_can_list_every_directory(world):
    (elsewhere := world.home / "elsewhere").mkdir()
    async with window(world, f"--workspace {elsewhere}") as ui:
        await ui.ask("over there")
    async with window(world, "--browse") as ui:
        await ui.sees("No sessions match.")
        await ui.keys(TAB)
        await ui.sees("all directories", "~/elsewhere")
        await ui.keys(ENTER)
        await ui.sees("▌ over there", "· ~/elsewhere")


@pytest.mark.own_dsh
async def test_a_session_in_another_window_is_read_only_until_that_one_leaves_it(world):
    async with window(world) as first:
        await first.ask("shared")
        await first.sees(TITLE)
        async with window(world, f"--resume {first.session_id}") as second:
            await second.sees("▌ shared", "open in another window", "Fork it", "read-only view")
            await second.keys("mine", ENTER)
            assert (second.draft, second.current.outbox.texts()) == ("mine", [])
            held = first.session_id
            await first.keys("/new", ENTER)
            await first.until(lambda: first.session_id != held and first.current.outbox.is_open)
            await second.keys("3")
            await second.loses("read-only view")
            await second.ask("", "▌ mine")
            assert second.session_id == held


@pytest.mark.own_dsh
async def test_a_turn_running_in_another_window_is_named_and_can_be_forked_from(world):
    world.book.on("slow", call("glob", pattern="*"), Reply("Still going", gate=world.gate()))
    async with window(world) as first:
        await first.ask("done")
        await first.keys("slow", ENTER)
        await first.sees("Still going")
        async with window(world, "--continue 'my turn'") as second:
            await second.sees("still running in the other window", "Fork it")
            await second.until(lambda: second.draft == "my turn")
            await second.keys(TAB, "1")
            await second.sees("This is a fork.")
            assert "slow" not in second.text
            await second.ask("", "▌ my turn")
            assert [entry.text for entry in entries(second.current.document, UserEntry)] == [
                "done",
                "my turn",
            ]


@pytest.mark.own_dsh
async def test_a_session_of_an_older_dsh_is_read_only_and_goes_on_as_a_fork(world):
    shutil.copytree(OLD_SESSION, world.home / ".dsh" / "sessions")
    async with window(world, f"--resume {world.session_logs()[0].parent.name}") as ui:
        await ui.sees("An old answer.", "written by an older DSH")
        await ui.card()
        await ui.keys("1")
        await ui.sees("This is a fork.")
        await ui.ask("something new")
    assert world.book.heard("An old answer.")


@pytest.mark.own_dsh
async def test_the_permission_flag_beats_a_saved_default_before_the_first_prompt(world):
    async with window(world) as ui:
        await ui.ready()
        patch = {"defaultPreset": "danger-full-access"}
        await ui.shared.connection.api.connection.call("settings/update", ns="permission", patch=patch)
    world.book.on("write", call("write", file_path="made", content=""), Reply("Tried."))
    async with window(world, "--permission read-only write") as ui:
        await ui.sees("Tried.", "read-only · ")
        assert "file policy: read-only" in str(world.book.requests[0].body)
    assert not (world.project / "made").exists()


@pytest.mark.own_dsh
async def test_the_model_flag_picks_the_model(world):
    async with window(world) as ui:
        await ui.ready()
        other = ui.shared.models.catalog.names()[-1]
    async with window(world, f"--model {other}") as ui:
        await ui.ask("hello")
    assert (
        f"deepseek-official/{world.book.requests[-1].body['model']}"
        == other
        != "deepseek-official/deepseek-flash"
    )


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--resume nope", "There is no session nope."),
        ("--model a/b", "There is no model a/b. Available: deepseek-official/"),
        ("--permission root", "There is no permission preset root. Available: read-only, "),
    ],
)
async def test_a_wrong_flag_ends_with_its_cause_and_keeps_the_prompt(world, flags, cause):
    async with window(world, f"{flags} 'my prompt'") as ui:
        ended = await ui.exited()
        assert (ended.code, ui.app.window.leaving.unsent) == (3, ["my prompt"])
        assert ended.message.startswith(cause)
    assert world.book.requests == []


@pytest.mark.own_dsh
async def test_a_damaged_session_is_named(world):
    async with window(world) as ui:
        await ui.ask("hello")
        session = ui.session_id
    [log] = world.session_logs()
    data = bytearray(log.read_bytes())
    data[len(data) // 3 : len(data) // 3 + 50] = bytes(50)
    log.write_bytes(data)
    async with window(world, f"--resume {session}") as ui:
        ended = await ui.exited()
        assert ended.code == 3
        assert ended.message.startswith(f"Session {session} cannot be read: ")


@pytest.mark.own_dsh
async def test_the_first_run_takes_a_key_without_showing_it_and_then_sends_what_was_typed(world):
    key = "sk-0123456789abcdef"
    del world.environment["DEEPSEEK_API_KEY"]
    async with window(world, "early") as ui:
        await ui.sees("Welcome to dsh-tui", "Enter a DeepSeek API key", "Try the demo")
        await ui.card()
        await ui.keys("1", ENTER, "not a key", ENTER)
        await ui.sees("That is not an API key")
        await ui.keys(pasted(f"{key}\n"))
        await ui.sees("•" * len(key))
        assert "sk-" not in ui.text
        await ui.keys(ENTER)
        await ui.sees("▌ early", "ok", "DeepSeek-V4.1-Flash")
    assert [path.parent.name for path in files_holding(world.home, key)] == [".dsh"]


@pytest.mark.own_dsh
async def test_the_first_run_offers_the_demo(world):
    del world.environment["DEEPSEEK_API_KEY"]
    async with window(world) as ui:
        await ui.card()
        await ui.keys("3")
        assert (await ui.exited()).demo


@pytest.mark.parametrize(
    "entered", [pasted("sk-0123456789abcdef"), "sk-0123456789abcdef"], ids=["pasted", "typed"]
)
@pytest.mark.own_dsh
async def test_a_key_given_straight_at_the_first_run_is_never_a_message(world, entered):
    del world.environment["DEEPSEEK_API_KEY"]
    async with window(world) as ui:
        await ui.card()
        await ui.keys(entered, ENTER)
        await ui.ready()
    assert (world.book.requests, world.paths.history.exists()) == ([], False)
