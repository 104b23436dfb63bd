"""`dsh-tui run`."""

import json
import shutil
import signal
from pathlib import Path

import psutil
import pytest

from dsh_tui.demo.model import Reply
from tests.support.playbook import ask, call, escalated, question
from tests.support.processes import is_gone
from tests.support.terminal import COMMAND, Terminal, eventually


def test_stdout_has_only_the_answer_and_continue_finds_the_session_at_once(world, cli, far):
    steps = [
        call("write", file_path="a.txt", content="x"),
        escalated("true"),
        ask(question("q", "Which?", "A")),
    ]
    world.book.on("work", *steps, Reply("Done \x1b[31mnow."))
    assert cli("run", "work", stdin="\ufeffpiped\r\ntext", PYTHONPROFILEIMPORTTIME="1") == 0
    assert (cli.out, cli.err.count("Rejected, with nobody to ask"), " textual" in cli.err) == (
        "Done now.\n",
        2,
        False,
    )
    assert world.book.heard(r"work\n\npiped\ntext")
    world.book.on(
        "more",
        call("write", file_path="b.txt", content="x"),
        call("orca_run", host="far", workdir="/", command="echo $((6*7))"),
        Reply("Yes."),
    )
    found = cli.json("run", "--continue", "--permission", "danger-full-access", "--effort", "low", "more")
    assert (found["result"], found["text"], found["changed_files"]) == (
        "completed",
        "Yes.",
        [str(world.project / "b.txt")],
    )
    assert (
        found["usage"]["output"] > 0,
        world.book.heard("piped"),
        world.book.heard("42\\n[exit code: 0]"),
    ) == (True,) * 3
    assert "tty_open" not in [tool["name"] for tool in world.book.requests[-1].body["tools"]]


def test_the_turn_is_over_only_when_its_subagents_are(world, cli):
    world.book.on(
        "delegate", call("subagent", description="Dig", prompt="dig deep"), Reply("Sent."), Reply("Got it.")
    )
    world.book.on("dig deep", Reply("Found", gate=(gate := world.gate())))
    with cli.start("run", "--stream-json", "delegate") as process:
        process.stdin.close()
        events = []
        for line in process.stdout:
            events.append(json.loads(line))
            if events[-1].get("text") == "Sent.":
                gate.set()
    assert [event["type"] for event in events] == [
        "session",
        "tool_call",
        "tool_result",
        "text",
        "text",
        "result",
    ]
    assert (process.returncode, events[-1]["text"]) == (0, "Got it.")


@pytest.mark.parametrize(("how", "code"), [("interrupt", 130), ("--stall-sec", 5), ("--deadline-sec", 2)])
def test_a_turn_that_is_cut_short_is_cancelled_and_leaves_no_process(world, cli, how, code):
    world.book.on("talk", Reply("Half", gate=world.gate()))
    with cli.start("run", "--stream-json", "talk", *[how, 1] * (how != "interrupt")) as process:
        process.stdin.close()
        process.stdout.readline()
        children = psutil.Process(process.pid).children(recursive=True)
        if how == "interrupt":
            assert "Half" in process.stdout.readline()
            process.send_signal(signal.SIGINT)
        last = json.loads(process.stdout.readlines()[-1])
    assert (process.returncode, last["result"]) == (code, "cancelled")
    eventually(lambda: all(map(is_gone, children)))


def test_a_failure_and_a_slip_have_their_own_codes(world, cli):
    world.book.on("break", Reply("no such thing", status=400))
    assert (cli("run", "break"), cli.out, "no such thing" in cli.err) == (4, "", True)
    assert cli.json("run", "--resume", "nope", "hi", code=3)["status"] == "error"
    assert [
        cli("run"),
        cli("run", "--wrong"),
        cli("run", stdin="a\0b"),
        cli("run", stdin="x" * 9_000_000),
    ] == [3] * 4


@pytest.mark.needs("fish", "zsh")
@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_a_shell_completes_subcommands_and_flags(world, cli, shell):
    assert cli("--completion", shell) == 0
    (script := world.home / "completion").write_text(cli.out)
    start = {"bash": ["--norc"], "zsh": ["-f"], "fish": ["--no-config"]}[shell]
    environment = world.environment | {"PATH": f"{Path(COMMAND).parent}:{world.environment['PATH']}"}
    with Terminal([shutil.which(shell), *start], environment, world.project) as terminal:
        terminal.say(
            "autoload compinit; compinit -u; " * (shell == "zsh") + f"source {script}; echo loade''d"
        )
        terminal.sees("loaded")
        terminal.send("dsh-tui sess\t")
        terminal.sees("dsh-tui session")
        terminal.send("send --ste\t")
        terminal.sees("send --steer")


def test_a_wrong_flag_is_reported_as_json_too(cli):
    assert cli("session", "wait", "some", "--json", "--nonsense") == 3
    found = json.loads(cli.out)
    assert "--nonsense" in found.pop("error")
    assert found == {"version": 1, "session": None, "status": "error", "result": None}
