"""`dsh-tui host`, `dsh-tui session`, and windows that attach."""

import contextlib
import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import psutil
from deepseek_harness_runtime import bundled_runtime_path

from dsh_tui.demo.model import Reply
from tests.support.checkpoints import sh
from tests.support.playbook import call, escalated
from tests.support.processes import is_gone, runtimes_of
from tests.support.scripts import background_of
from tests.support.terminal import COMMAND, eventually


@contextlib.contextmanager
def stock_web(world):
    command = [bundled_runtime_path(), "--profile", "web", "--no-open", "--port", "0"]
    with subprocess.Popen(
        command, env=world.environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as web:
        try:
            yield next(
                found for line in web.stdout if (found := re.search(r"(http\S+)\?token=(\S+)", line))
            ).groups()
        finally:
            web.terminate()


def test_two_starts_give_one_host_and_a_stale_file_fools_nobody(cli):
    starts = [cli.start("host", "start", "--json") for _ in range(2)]
    first, second = (json.loads(one.communicate()[0]) for one in starts)
    record, host = Path(first["file"]), psutil.Process(first["pid"])
    assert (first, record.stat().st_mode & 0o777, record.parent.stat().st_mode & 0o777) == (
        second,
        0o600,
        0o700,
    )
    assert json.loads(record.read_text())["token"] not in json.dumps(first)
    [runtime] = runtimes_of(host)
    host.kill()
    eventually(lambda: is_gone(runtime))
    record.write_text(json.dumps(json.loads(record.read_text()) | {"pid": os.getpid()}))
    assert cli.json("host", "status", code=3)["status"] == "stopped"
    assert (cli("host", "stop", "--force"), record.exists()) == (0, False)


def test_work_is_handed_over_waited_for_read_and_cancelled(world, cli):
    (plan := world.home / "plan.md").write_text("the plan")
    world.book.on(
        "the plan", Reply("DEVRESULT=OK\nNo.\n", gate=(gate := world.gate()), rest="**DEVRESULT=FAIL**")
    )
    world.book.on("talk", Reply("Half", gate=world.gate()))
    waiting = cli.start(
        "session", "start", "--plan-file", plan, "--title", "Plan", DSH_PERMISSION_MODE="danger-full-access"
    )
    key = waiting.stderr.readline().split()[-1]
    waiting.kill()
    waiting.communicate()
    assert cli.json("session", "wait", key, "--deadline-sec", 0, code=2)["status"] == "running"
    assert (cli("session", "start", "--text", "other"), key in cli.err, cli("host", "stop")) == (3, True, 3)
    assert (world.book.heard("DEVRESULT=FAIL"), world.book.heard("workspace-write")) == (True, True)
    gate.set()
    assert [cli.json("session", "wait", key, code=4)["result"] for _ in range(2)] == ["FAIL"] * 2
    assert (cli("session", "send", key, "--text", "again"), cli.out) == (0, "ok\n")
    assert cli.json("session", "read", key, "--tail", 2)["messages"] == [
        {"role": "user", "text": "again"},
        {"role": "assistant", "text": "ok"},
    ]
    for text in ("talk", "queued"):
        assert cli("session", "send", key, "--text", text, "--no-wait") == 0
    assert [(one["title"], one["status"]) for one in cli.json("session", "list")["sessions"]] == [
        ("Plan", "running")
    ]
    cancelled = cli.json("session", "cancel", key)
    assert (cancelled["result"], cancelled["unsent"], cli("session", "wait", "nope")) == (
        "cancelled",
        ["queued"],
        3,
    )
    cli("session", "send", key, "--text", "talk", "--no-wait")
    [runtime] = runtimes_of(psutil.Process(cli.json("host", "status")["pid"]))
    waiting = cli.start("session", "wait", key, "--json")
    runtime.kill()
    assert (json.loads(waiting.communicate()[0])["result"], waiting.returncode) == ("error", 4)
    for text in ("talk", "my words"):
        cli("session", "send", key, "--text", text, "--no-wait")
    assert cli.json("host", "stop", "--force")["unsent"] == ["my words"]


def test_a_stalled_session_is_attached_to_answered_and_left_running(world, cli, launch, far):
    world.book.on(
        "deploy",
        call("orca_run", host="far", workdir="/", command="true"),
        Reply("Half", gate=(gate := world.gate()), rest=" and whole."),
    )
    stalled = cli.json("session", "start", "--text", "deploy", "--stall-sec", 2, code=5)
    assert (stalled["waiting_for"], f"dsh-tui --attach --resume {stalled['session']}" in cli.err) == (
        "approval",
        True,
    )
    with launch("--browse") as terminal:
        terminal.sees("waiting for you in the background")
        terminal.say("")
        terminal.sees("⇄ background", "Allow this command on far?", "for 7 days")
        terminal.choose("4")
        terminal.sees("Half", "runs without asking")
        terminal.say("later")
        terminal.sees("queued")
        terminal.send("in passing\r\x04\x04")
        assert (terminal.exit_code(), "in passing" in terminal.printed) == (0, False)
    with launch("--attach") as terminal:
        terminal.sees("Half", "later", "in passing")
        gate.set()
        terminal.sees("Half and whole.", "ok")
        terminal.quit()
    # Once it is idle and nobody holds it, it is free for any other DSH.
    eventually(lambda: cli("run", "--resume", stalled["session"], "mine") == 0)


def test_a_stock_dsh_web_is_shared_and_a_decision_closes_everywhere(world, launch):
    world.book.on("install", escalated("true"), Reply("Installed."))
    with stock_web(world) as (url, token):
        with (
            launch("--attach", f"{url}?token={token}", "install") as first,
            launch("--attach", DSH_WEB_URL=url) as second,
        ):
            first.sees("Allow this command")
            second.sees("Token for")
            second.say(token)
            second.sees("Allow this command")
            second.choose("1")
            first.until(lambda: "Installed." in first.text and "Allow this command" not in first.text)
            first.say("/mcp")
            first.sees("not available while attached")
            assert token not in first.output + second.output
        for wrong, said in (
            (f"{url}?token=x", "did not accept the token"),
            ("http://example.invalid/?token=x", "Plain HTTP"),
        ):
            with launch("--attach", wrong) as terminal:
                assert (terminal.exit_code(), said in terminal.output) == (3, True)


def test_stock_dsh_resumes_a_session_that_has_used_our_tools_and_messages(world, launch, far):
    job = {"host": "far", "workdir": str(far.home), "log_path": f"{far.home}/log", "notify": True}
    tools = [
        call("tty_run", command="echo tab"),
        call("sftp_list", book="far"),
        call("orca_launch", **job, session="a", command="true"),
    ]
    world.book.on("everything", *tools, Reply("All used."))
    (world.project / "AGENTS.md").write_text("Be brief.")
    with launch("--permission", "danger-full-access", "everything", size=(100, 50)) as terminal:
        terminal.sees("A job on a host ended", "2 turns")
        for line, shown in (
            ("!echo mine", "3 turns"),
            ("/rename Used", "dsh Used"),
            ("/rate good", "Rating saved"),
        ):
            terminal.say(line)
            terminal.sees(shown)
        terminal.quit()
    with (
        stock_web(world) as (url, token),
        launch("--attach", f"{url}?token={token}", size=(100, 50)) as terminal,
    ):
        terminal.sees("All used.", "DeepSeek-V")
        terminal.say("and now")
        terminal.sees("4 turns")
        assert (world.book.heard("and now"), world.book.heard("has ended: succeeded")) == (True, True)


def test_a_host_on_another_machine_is_reached_over_ssh_and_again_after_a_cut(world, launch, far):
    there = world.environment | {"HOME": str(far.home), "DSH_HOME": str(far.home / ".dsh")}
    far.program("dsh-tui", f'exec env {shlex.join(map("=".join, there.items()))} {COMMAND} "$@"')
    (far.home / "app").mkdir()
    (far.home / "app" / "only-there.py").touch()
    world.book.on("talk", Reply("Half", gate=(gate := world.gate()), rest=" and whole."))
    with (
        background_of(there, far.home),
        launch(
            "--attach", "ssh://far", "--workspace", "~/app", size=(100, 30), DSH_PERMISSION_MODE="read-only"
        ) as terminal,
    ):
        terminal.sees("⇄ far", "DeepSeek-V", "read-only")
        terminal.send("talk @only")
        terminal.sees("only-there.py")
        terminal.send("\t")
        terminal.sees("@only-there.py")
        terminal.say("")
        terminal.sees("Half")
        far.line.cut()
        gate.set()
        terminal.sees("Half and whole.")
        sh(far.home / "app", "git init -q; echo 'x = 1' > only-there.py")
        terminal.say("/diff")
        terminal.sees("1 + x = 1")
        terminal.send("s")
        terminal.sees("Staged.")
        terminal.send("q")
        sh(far.home / "app", "git config user.name A; git config user.email a@b")
        terminal.say("/commit Made there")
        terminal.sees("user.email")
        terminal.choose("2")
        terminal.sees("Commit the staged file?")
        terminal.send("\r")
        terminal.sees("1 file changed")
        assert sh(far.home / "app", "git log --format=%s") == "Made there\n"
        terminal.quit()
        assert "--attach ssh://far --resume" in terminal.printed
