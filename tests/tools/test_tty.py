"""The terminal tools on real shells, called as the bridge calls them."""

import asyncio
import sys

import pytest

from dsh_tui.control.features.terminals.tools.wording import LONGEST_OUTPUT
from dsh_tui.terminal.terminal import Recipe
from tests.support.agent import SECRET, agent_with
from tests.support.shells import shows, text_of, until


@pytest.fixture
async def agent(home, request):
    async with agent_with(home, getattr(request, "param", "bash"), "tty_") as agent:
        yield agent


@pytest.mark.needs("zsh")
@pytest.mark.parametrize("agent", ["bash", "zsh", "sh"], indirect=True)
async def test_expect_matches_unread_output_once_and_never_the_echo(agent):
    (agent.home / ".zshrc").touch()
    await agent("open")
    await until(terminal := agent.terminals.all[0], lambda: text_of(terminal))
    await agent.line("echo READY")
    assert "READY\n[t1: matched" in await agent("expect", sid="t1", pattern="READY")
    assert "no match" in await agent("expect", sid="t1", pattern="READY", timeoutSec=0)
    await agent.line(f"until test -e go; do sleep .05; done; : {'wide ' * 20}; echo MARK")
    assert "no match, as the time is up" in await agent("expect", sid="t1", pattern="MARK", timeoutSec=0.1)
    cancelled, waiting = (asyncio.create_task(agent("expect", sid="t1", pattern="^MARK$")) for _ in range(2))
    await asyncio.sleep(0)
    cancelled.cancel()
    (agent.home / "go").touch()
    assert "MARK\n[t1: matched" in await waiting


async def test_expect_in_a_repl_at_a_prompt_without_a_newline_and_on_a_full_screen(agent):
    await agent("open", command=f"{sys.executable} -q")
    assert "matched" in await agent("expect", sid="t1", pattern=">>> $")
    await agent("send", sid="t1", data="input('Na' + 'me: ') and 'ECHO' and print('\\033[?1049hfull', 6 * 7)")
    assert "no match" in await agent("expect", sid="t1", pattern="ECHO", timeoutSec=0)
    await agent("send", sid="t1", keys=["Enter"])
    assert "no match" in await agent("expect", sid="t1", pattern="ECHO", timeoutSec=0)
    assert "matched" in await agent("expect", sid="t1", pattern="Name: ")
    await agent.line("x")
    assert "matched" in await agent("expect", sid="t1", pattern="full 42")
    assert "full 42\n>>>\n[t1: cursor at row" in await agent("screen", sid="t1")


async def test_capture_never_gives_the_previous_command_and_expect_returns_when_one_ends(agent):
    await agent("open")
    await agent.line("echo first $MY_TOKEN")
    assert "no match, as it ended first; idle at its prompt; last command: exit code 0" in await agent(
        "expect", sid="t1", pattern="hunter", timeoutSec=600
    )
    assert (
        await agent("capture", sid="t1", last=True)
        == "$ echo first $MY_TOKEN\nfirst [secret]\n[t1: exit code 0]"
    )
    agent.terminals.all[0].send("read; seq 100000; false\r")
    assert "still running" in await agent("capture", sid="t1", last=True)
    assert "running a command" in await agent("list")
    # Until then the line editor has the terminal, where Enter is not yet a newline for `read`.
    await until(terminal := agent.terminals.all[0], lambda: terminal.journal.command)
    await agent.line("")
    assert "exit code 1" in await agent("expect", sid="t1", pattern="never", timeoutSec=1e9)
    assert (
        await agent("capture", sid="t1", last=True, lines=2)
        == "$ read; seq 100000; false\n[earlier output left out]\n99999\n100000\n[t1: exit code 1]"
    )
    everything = await agent("capture", sid="t1", lines=10**9)
    assert (len(everything) < LONGEST_OUTPUT + 200, "\n100000\n" in everything) == (True, True)


async def test_run_closes_its_tab_unless_it_is_kept_watched_or_still_running(agent):
    (agent.home / "sub").mkdir()
    assert (
        await agent("run", command="pwd; exit 2", cwd="sub")
        == f"{agent.home}/sub\n[t1 has ended: exit code 2. Its tab is closed.]"
    )
    assert (
        await agent("run", command="kill -TERM $$", keep=True)
        == "[t2 has ended: killed by SIGTERM. Its tab is still open.]"
    )
    assert "[t3 is still running. Nothing was killed.]" in await agent("run", command="cat", timeoutSec=0.05)
    running = asyncio.create_task(agent("run", command="echo begun; cat"))
    await until(agent.terminals.all[0], lambda: len(agent.terminals.all) == 3)
    await shows(watched := agent.terminals.all[-1], "begun")
    running.cancel()
    assert await running == "begun\n[t4 is still running. Nothing was killed.]"
    agent.terminals.watch(watched)
    assert "closes when they leave it" in await agent("close", sid="t4")
    assert (await agent("close", sid="t3"), [one.id for one in agent.terminals.live]) == (
        "Closed t3.",
        ["t4"],
    )
    agent.terminals.watch(None)
    assert [one.id for one in agent.terminals] == ["t2"]


async def test_wrong_calls_say_why_and_write_nothing(agent):
    await shows(mine := agent.terminals.start(Recipe(agent.home, f"echo {'a' * 60}!; cat")), "!")
    for name, args, error in [
        (
            "send",
            {"sid": "t1", "data": "typed", "keys": ["Retrun"]},
            "no key 'Retrun', so nothing was written. Valid keys: Enter, Tab",
        ),
        ("send", {"sid": "t9", "data": "x"}, "There is no terminal t9. Open ones: t1."),
        ("send", {"sid": "t1", "text": "x"}, "unknown field `text`"),
        ("close", {"sid": "t1"}, "the user's tab"),
        ("run", {"command": "true", "cwd": "gone"}, "does not exist"),
        ("capture", {"sid": "t1", "lines": 0}, "Expected `int` >= 1"),
        ("expect", {"sid": "t1", "pattern": "("}, "not a valid regular expression"),
        ("expect", {"sid": "t1", "pattern": "(a|aa)+$"}, "takes too long"),
    ]:
        assert error in await agent(name, **args)
    assert "typed" not in text_of(mine)


async def test_a_hidden_tab_leaves_every_listing_and_refuses_even_a_call_that_waits(agent):
    mine = agent.terminals.start(Recipe(agent.home, "cat # private"))
    waiting = asyncio.create_task(agent("expect", sid="t1", pattern="word"))
    await asyncio.sleep(0)
    agent.terminals.hide(mine, True)
    mine.send("word\r")
    calls = {"send": {"data": "x"}, "capture": {}, "screen": {}, "close": {}}
    assert {await waiting, *[await agent(name, sid="t1", **args) for name, args in calls.items()]} == {
        "Error: The user has hidden t1 from you."
    }
    for listing in (await agent("list"), agent.box.context(), await agent("screen", sid="t7")):
        assert not {"t1", "t1.", "private"} & set(listing.split())
    assert "1 more hidden" in agent.box.context()


async def test_a_call_runs_only_as_the_gate_decided_and_a_grant_is_for_one_terminal_and_session(agent):
    for _ in range(2):
        agent.terminals.start(Recipe(agent.home, "cat"))

    async def kinds(*steps, sid="t1", caller="s"):
        return [
            (await agent.serve(method, "send", mode, caller, sid=sid, data="x"))["kind"]
            for method, mode in steps
        ]

    ask, call = ("gate", "workspace-write"), ("call", "workspace-write")
    assert await kinds(ask, call, call) == ["ask", "allow", "deny"]
    assert await kinds(ask, ("call", "read-only")) == ["ask", "deny"]
    assert await kinds(ask, ("gate", "danger-full-access"), call, ask) == ["ask", "allow", "deny", "ask"]
    await agent.box.asked_about("s", "c").grant.give()
    assert await kinds(ask, ("gate", "read-only")) == ["allow", "deny"]
    assert await kinds(ask, sid="t2") + await kinds(ask, caller="other") == ["ask", "ask"]
    assert (await agent.serve("gate", "run", "workspace-write", command="true"))["kind"] == "ask"
    assert agent.box.asked_about("s", "c").grant is None


@pytest.mark.needs("zsh")
@pytest.mark.parametrize("agent", ["bash", "zsh"], indirect=True)
async def test_expect_sees_a_background_job_and_output_that_ends_like_an_answer(agent):
    (agent.home / ".zshrc").touch()
    await agent("open")
    await agent.line("(until test -e go; do sleep .05; done; echo LISTENING) &")
    assert "it ended first" in await agent("expect", sid="t1", pattern="LISTENING")
    await until(terminal := agent.terminals.all[0], lambda: terminal.journal._is_untouched)
    (agent.home / "go").touch()
    assert "matched" in await agent("expect", sid="t1", pattern="LISTENING")
    await agent.line("read -s x; echo Ready; echo $x; echo TWO; echo http://x/?token=abc")
    await until(terminal, lambda: terminal.program.hides_typing)
    await agent.line("y")
    for pattern in ("Ready", "^y$", "TWO"):
        assert "matched" in await agent("expect", sid="t1", pattern=pattern)


async def test_no_part_of_a_secret_shows_where_text_wraps_or_is_cut(agent):
    terminal = agent.terminals.start(
        Recipe(agent.home, f": {'x' * 65} {SECRET}; printf %070d 0; echo $MY_TOKEN end; cat")
    )
    await shows(terminal, "end")
    told = [
        agent.box.context(),
        await agent("list"),
        await agent("screen", sid="t1"),
        await agent("capture", sid="t1"),
    ]
    assert [text for text in told if "hunter" in text] == []


async def test_nothing_is_typed_behind_a_line_that_the_person_has_begun(agent):
    await agent("open")
    await until(terminal := agent.terminals.all[0], lambda: text_of(terminal))
    terminal.type("touch ")
    await shows(terminal, "touch")
    assert "unfinished line" in await agent.line("ls")
    terminal.type("\x15")
    await until(terminal, lambda: "touch" not in text_of(terminal))
    sending = asyncio.create_task(agent.line("ls"))
    revision = terminal.revision
    await until(terminal, lambda: terminal.revision != revision)
    sending.cancel()
    assert (await sending).startswith("Sent.")
