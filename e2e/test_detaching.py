"""Walking away from a window whose agent is at work."""

import re
import shlex
import signal

import psutil

from dsh_tui.demo.model import Reply
from tests.support.playbook import bash, call, escalated
from tests.support.processes import is_gone
from tests.support.scripts import background_of
from tests.support.terminal import COMMAND, eventually

WAITS = "touch begun; until [ -e go ]; do sleep 0.05; done"
FULL = ("--permission", "danger-full-access")


def session_in(terminal):
    return re.search(r"--resume (\S+)", terminal.printed)[1]


def test_a_command_and_the_queue_go_on_and_the_host_ends_by_itself(world, launch, cli):
    world.book.on("work", bash(f"{WAITS}; echo x > made"), Reply("Worked."))
    world.book.on("then", Reply("Then too."))
    with launch("work") as terminal:
        terminal.until((world.project / "begun").exists)
        terminal.say("then this")
        terminal.sees("then this")
        terminal.say("/detach")
        assert terminal.exit_code() == 0
        session = session_in(terminal)
        assert ("It goes on in the background" in terminal.printed, "ot sent" in terminal.printed) == (
            True,
            False,
        )
    [detached] = cli.json("host", "status", code=3)["detached"]
    host = psutil.Process(detached["pid"])
    assert detached["running"] == [session]
    with cli.start("session", "read", session[8:16], "--follow") as following:
        assert following.stdout.readline() == "user: work\n"
        (world.project / "go").touch()
        said = [line for line in following.stdout.read().split("\n") if line]
    assert [line.partition(" touch")[0] for line in said] == [
        "tool: bash",
        "assistant: Worked.",
        "user: then this",
        "assistant: Then too.",
    ]
    eventually(lambda: is_gone(host))
    with launch("--continue") as terminal:
        terminal.sees("Then too.", "made")
        terminal.say("more")
        terminal.sees("ok")


def test_a_rule_for_the_session_still_holds_afterwards(world, launch):
    world.book.on("work", bash(WAITS), bash("mkdir forbidden"), bash("touch ended"), Reply("Worked."))
    with launch() as terminal:
        terminal.sees("DeepSeek-V")
        terminal.say("/rules")
        terminal.sees("git commands")
        terminal.send("\x0e")
        terminal.sees("What should the new rule do?")
        terminal.choose("3")
        terminal.sees("Where should it hold?")
        terminal.choose("3")
        terminal.sees("first words")
        terminal.say("mkdir")
        terminal.until(lambda: re.search("deny +mkdir +this session", terminal.text))
        terminal.send("\x1b")
        terminal.until(lambda: "git commands" not in terminal.text)
        terminal.say("work")
        terminal.until((world.project / "begun").exists)
        terminal.say("/detach")
        assert terminal.exit_code() == 0
    (world.project / "go").touch()
    eventually((world.project / "ended").exists)
    assert not (world.project / "forbidden").exists()


def test_quitting_offers_it_and_continue_attaches_to_the_decision_that_waits(world, launch, cli):
    world.book.on("work", bash(f"{WAITS}; echo x > made"), escalated("touch approved"), Reply("Worked."))
    with launch("work") as terminal:
        terminal.until((world.project / "begun").exists)
        terminal.say("/quit")
        terminal.sees("leave it running")
        terminal.say("3")
        assert terminal.exit_code() == 0
    (world.project / "go").touch()
    eventually(lambda: cli.json("session", "list")["sessions"][0]["status"] == "waiting")
    with launch("--continue") as terminal:
        terminal.sees("touch approved", "⇄")
        terminal.choose("1")
        terminal.sees("Worked.")
        terminal.say("/undo")
        terminal.sees("Delete made", "Delete approved", "Delete begun")


def test_a_decision_that_already_waits_survives_it(world, launch, cli):
    world.book.on("work", escalated("touch approved"), Reply("Worked."))
    with launch("work") as terminal:
        terminal.sees("touch approved", "choose")
        terminal.say("/detach")
        assert terminal.exit_code() == 0
    with launch("--attach") as terminal:
        terminal.sees("touch approved")
        terminal.choose("1")
        terminal.sees("Worked.")
    assert (world.project / "approved").exists()


def test_with_the_setting_a_lost_login_stops_neither_the_turn_nor_the_agents_terminal(world, launch, cli):
    world.configure("keep_running = true")
    repl = call("tty_open", command="echo serving-$((6 * 7)); read -r line; echo got-$line; sleep 600")
    world.book.on("work", repl, bash(WAITS), Reply("Worked."))
    world.book.on("look", call("tty_expect", sid="t1", pattern="got-\\w+"), Reply("Looked."))
    with launch(*FULL, "work") as terminal:
        terminal.until((world.project / "begun").exists)
        terminal.sees("⚙ echo serving")
        terminal.process.send_signal(signal.SIGHUP)
        terminal.exit_code()
    (world.project / "go").touch()
    with launch("--continue") as terminal:
        terminal.sees("Worked.", "⚙ echo serving")
        terminal.send("\x1d")
        terminal.sees("serving-42", "t1 · running")
        terminal.say("mine")
        terminal.sees("got-mine")
        terminal.send("\x1d")
        terminal.say("look")
        terminal.sees("Looked.")
        assert world.book.heard("got-mine")
        terminal.quit()
    with launch() as terminal:
        terminal.sees("DeepSeek-V", "⇄")
        assert ("Worked." in terminal.text, "⚙" in terminal.text) == (False, False)


def test_commands_and_instructions_work_on_the_other_machine(world, launch, far):
    there = world.environment | {"HOME": str(far.home), "DSH_HOME": str(far.home / ".dsh")}
    far.program("dsh-tui", f'exec env {shlex.join(map("=".join, there.items()))} {COMMAND} "$@"')
    (app := far.home / "app").mkdir()
    (app / "AGENTS.md").write_bytes(b"Be brief.\r\n")
    with background_of(there, far.home), launch("--attach", "ssh://far", "--workspace", "~/app") as terminal:
        terminal.sees("⇄ far", "DeepSeek-V")
        terminal.say("!!echo in-${PWD##*/}; trap 'touch stopped' INT; sleep 600")
        terminal.sees("in-app")
        terminal.send("\x03")
        terminal.until((app / "stopped").exists)
        terminal.say("!ls")
        terminal.until(lambda: world.book.heard("AGENTS.md\\nstopped"))
        terminal.say("/init")
        terminal.sees("Be brief.", "save")
        terminal.send("More\r\x13")
        terminal.until(lambda: b"More\r\n" in (app / "AGENTS.md").read_bytes())


def test_a_sessions_json_has_its_remote_jobs_and_their_news(world, cli, far):
    place = {"host": "far", "workdir": "~", "log_path": "~/log", "session": "exp", "notify": True}
    world.book.on(
        "train", call("orca_launch", **place, command=f"{WAITS}; echo loss 0.1"), Reply("Launched.")
    )
    started = cli.json("session", "start", *FULL, "--text", "train")
    assert [(one["host"], one["name"], one["state"]) for one in started["remote_jobs"]] == [
        ("far", "exp", "running")
    ]
    (far.home / "go").touch()
    eventually(lambda: world.book.heard("has ended"))
    read = cli.json("session", "read", started["session"])
    [news] = [one["text"] for one in read["messages"] if one["role"] == "job"]
    assert (read["remote_jobs"], "exp on far has ended: succeeded" in news, "loss 0.1" in news) == (
        [],
        True,
        True,
    )
