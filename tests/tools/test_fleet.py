"""The fleet's tools, against real OpenSSH and tmux."""

import asyncio
import re
import subprocess

import psutil
import pytest

from dsh_tui.control.features.fleet.tools import access, files
from dsh_tui.fleet import board, ledger
from dsh_tui.fleet.channel import Channel
from tests.support.agent import SECRET, agent_with
from tests.support.ports import free_port
from tests.support.processes import is_gone
from tests.support.remote import eventually, save
from tests.support.sshd import GPUS

ASKING = "workspace-write"
EDIT = "*** Begin Patch\n*** Update File: f\n-old\n+new\n*** End Patch"


@pytest.fixture
async def agent(home):
    async with agent_with(home, prefix="orca_") as agent:
        yield agent


@pytest.fixture
def there(far):
    return {"host": "far", "workdir": str(far.home)}


async def launch(agent, there, session, command, **more):
    log = f"{there['workdir']}/logs/{session}.log"
    return await agent("launch", **there, session=session, command=command, **{"log_path": log} | more)


async def process_in(path):
    await eventually(lambda: path.exists() and path.read_text().endswith("\n"))
    return psutil.Process(int(path.read_text()))


def states(agent):
    return {job.session: (job.state, job.exit_code) for job in agent.fleet.board.hosts["far"].jobs}


async def test_wrong_arguments_are_refused_before_anything_is_dialled(far, agent, there):
    assert "Valid names: far" in await agent("ls", host="127.0.0.1", path="/")
    assert "not an absolute path" in await agent("read", host="far", path="x")
    assert "not an absolute path" in await agent("run", host="far", workdir="", command="true")
    assert "<= 3600" in await agent("run", **there, command="true", timeout_seconds=3601)
    assert "$.session" in await launch(agent, there, "a:b", "true")
    assert "Begin Patch" in await agent("patch", **there, patch="diff --git")
    assert far.line.calls == 0


async def test_files_are_read_searched_and_listed(far, agent):
    (root := far.home / "it's $(here)").mkdir()
    for name in ("a.py", "src/b.py", "src/c.txt", ".git/d.py", "node_modules/e.py"):
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(f"\ufeffone\r\nTwo {name}\r\n三\r\n{SECRET}")
    (root / "blob.py").write_bytes(b"Two\0")
    file, folder = {"host": "far", "path": f"{root}/a.py"}, {"host": "far", "path": str(root)}
    assert await agent("read", **file, max_bytes=18) == "1\tone\n2\tTwo a.py\n[Continue with start_line=3.]"
    assert agent.meta == {
        "host": "far",
        "version": 1,
        "first": 1,
        "count": 2,
        "next_line": 3,
        "total_lines": 4,
    }
    assert (await agent("read", **file, start_line=3, max_bytes=2)).startswith("3\t\n[Line 3 is cut")
    assert (await agent("read", **file, start_line=4)).startswith("4\t[secret]\n")
    assert "has only 4 lines" in await agent("read", **file, start_line=5)
    assert "binary" in await agent("read", host="far", path=f"{root}/blob.py")
    assert "not an ordinary file" in await agent("read", host="far", path="/dev/zero")
    found = await agent("grep", **folder, pattern="^two", ignore_case=True, glob="*.py", context_lines=1)
    assert found == f"{root}/a.py\n1-one\n2:Two a.py\n3-三\n{root}/src/b.py\n1-one\n2:Two src/b.py\n3-三"
    assert "more than max_matches" in await agent("grep", **folder, pattern="Two", max_matches=2)
    assert "Cut short" not in await agent("grep", **folder, pattern="Two", max_matches=3)
    assert "not a valid" in await agent("grep", **folder, pattern="(")
    assert await agent("grep", **folder, pattern="(", fixed_string=True) == "No match."
    assert await agent("ls", **folder, depth=2, glob="**/*.txt") == "src/c.txt\t43"
    assert await agent("ls", **folder, max_entries=2) == ".git/\na.py\t38\n[Cut short at max_entries.]"


async def test_a_search_that_would_never_end_says_that_it_was_cut(far, agent, monkeypatch):
    monkeypatch.setattr("dsh_tui.fleet.calls.GREP_SECONDS", 0.2)
    monkeypatch.setattr(files, "GREP_SECONDS", 0.2)
    (far.home / "f").write_text(f"aa\n{'a' * 99}!")
    found = await agent("grep", host="far", path=f"{far.home}/f", pattern="^(a+)+$")
    assert ("1:aa" in found, "Cut short, as it ran for" in found) == (True, True)


async def test_a_command_has_a_login_shell_its_own_code_and_a_cap(far, agent, there):
    (far.home / ".profile").write_text("export FROM=profile$1; cd /")
    ran = await agent("run", **there, command='echo $FROM "$PWD" $#; cat; echo oh >&2; sleep 5 & exit 3')
    assert (ran, agent.meta["exit_code"]) == (f"profile {far.home} 0\n[stderr]\noh\n[exit code: 3]", 3)
    ran = await agent("run", **there, command="seq 1000000; echo last >&2")
    assert (len(ran) < 100_050, ran[:2], "bytes left out" in ran) == (True, "1\n", True)
    assert ran.endswith("1000000\n[stderr]\nlast\n[exit code: 0]")


@pytest.mark.parametrize("end", ["timeout", "cancel", "cut"])
async def test_the_whole_group_ends_with_its_call(far, agent, there, end, monkeypatch):
    heard = ""
    deliver = Channel._deliver

    def listen(channel, line):
        nonlocal heard
        heard += line.decode()
        deliver(channel, line)

    monkeypatch.setattr(Channel, "_deliver", listen)
    command = "echo begun; timeout 600 bash -c 'trap \"\" TERM; sleep 600 & echo $! > pid; wait'"
    call = asyncio.create_task(
        agent("run", **there, command=command, timeout_seconds=2 if end == "timeout" else 600)
    )
    child = await process_in(far.home / "pid")
    if end == "cancel":
        call.cancel()
    elif end == "cut":
        await eventually(lambda: "begun" in heard)
        far.line.cut()
        assert re.search("was lost.*until then:\nbegun", await call)
    else:
        # The shell may live long enough to report its child's end.
        assert re.match(r"begun\n(\[stderr\]\n(.*\n)+)?\[timed out after 2 s", await call)
    await eventually(lambda: is_gone(child))
    assert await agent("run", **there, command="true") == "[exit code: 0]"


async def test_jobs_outlive_the_connection_and_keep_their_own_exit_codes(far, agent, there):
    far.program("nvidia-smi", f"echo '{GPUS}'")
    ended = []
    agent.fleet.board.job_ended.subscribe(lambda host, job: ended.append(job.session))
    await launch(agent, there, "good", "echo fine")
    await launch(agent, there, "bad", "printf '1%%\\r2%%\\n'; until [ -e go ]; do sleep 0.05; done; exit 7;")
    assert "session bad exists" in await launch(agent, there, "bad", "true", log_path=f"{far.home}/other")
    assert "good.log exists" in await launch(
        agent, there, "again", "true", log_path=f"{far.home}/logs/good.log"
    )
    await eventually(lambda: ended == ["good"])
    far.line.is_down = True
    far.line.cut()
    await eventually(lambda: states(agent)["bad"] == ("unknown", None))
    far.line.is_down = False
    await eventually(lambda: states(agent)["bad"] == ("running", None))
    asked = await agent.serve("gate", "launch", ASKING, **there, session="bad", command="true", log_path="/l")
    assert "session bad exists" in asked["reason"]
    told = await agent("status", host="far")
    assert (
        "GPU 0: NVIDIA A100-SXM4-80GB, 87% busy, 60.0 of 80.0 GiB, 64 °C\nGPU 1: NVIDIA A100-SXM4-80GB\n"
        in told
    )
    assert (
        told.index("bad: running") < told.index("  | 2%\n") < told.index("good: succeeded with exit code 0")
    )
    await eventually(lambda: states(agent)["bad"] == ("running", None))
    (far.home / "go").touch()
    await eventually(lambda: ended == ["good", "bad"])
    assert states(agent)["bad"] == ("failed", 7)
    assert "1 more are past job_limit" in await agent("status", host="far", job_limit=1)
    assert "No job." in await agent("status", host="far", workdir="/usr")


async def test_only_our_own_job_of_exactly_that_name_is_stopped(far, agent, there):
    tmux = ["tmux", "new-session", "-d", "-s", "theirs", "sleep 600"]
    await agent("run", **there, command=subprocess.list2cmdline(tmux))
    await launch(agent, there, "exp-2", "trap '' TERM; sleep 600 & echo $! > pid; echo $PPID > keeper; wait")
    child = await process_in(far.home / "pid")
    for name in ("exp", "theirs"):
        assert "No job named" in await agent("stop", host="far", session=name)
    assert "exists" in await launch(agent, there, "theirs", "true")
    asked = await agent.serve("gate", "stop", ASKING, host="far", session="exp-2", grace_seconds=0)
    assert asked["reason"].startswith("Stop the job exp-2 on far. It has run for ")
    assert "stopped with exit code 137" in await agent(
        "stop", mode=ASKING, host="far", session="exp-2", grace_seconds=0
    )
    await eventually(lambda: is_gone(child))
    await launch(
        agent, there, "tidy", "bash -c 'trap \"exit 5\" TERM; echo $$ > tidy; sleep 600 & wait'; exit 9"
    )
    await process_in(far.home / "tidy")
    assert "stopped with exit code 5" in await agent("stop", host="far", session="tidy")
    await launch(agent, there, "lost", "echo $PPID > lost; sleep 600 & echo $! > orphan; wait")
    (await process_in(far.home / "lost")).kill()
    await eventually(lambda: states(agent).get("lost") == ("unknown", None))
    (await process_in(far.home / "orphan")).kill()


async def test_a_patch_is_tried_before_the_person_is_asked_and_applied_only_as_shown(far, agent, there):
    (file := far.home / "f").write_text("olden\n")
    call = {"mode": ASKING, **there, "patch": EDIT, "patch_id": "one"}
    assert "details are withheld" in (await agent.serve("gate", "patch", **call))["reason"]
    await agent("read", host="far", path=str(file))
    assert "1\tolden" in (await agent.serve("gate", "patch", **call))["reason"]
    file.write_text("old\n")
    assert "changed since it was read" in (await agent.serve("gate", "patch", **call))["reason"]
    await agent("read", host="far", path=str(file))
    assert "would apply" in await agent("patch", **call | {"mode": "read-only", "dry_run": True})
    other = call | {"caller": "has-not-read"}
    assert (await agent.serve("gate", "patch", **other))["kind"] == "ask"
    assert agent.box.asked_about("has-not-read", "c").rehearsal.files[0]["diff"] == "@@ -1 +1 @@\n-old\n+new"
    file.write_text("old\nmore\n")
    assert "Conflict" in await agent("patch", **other)
    file.write_text("old\n")
    await agent.serve("gate", "patch", **call)
    assert ("Applied as one" in await agent("patch", **call), file.read_text()) == (True, "new\n")
    assert (await agent.serve("gate", "patch", **call))["kind"] == "allow"
    assert "already_applied" in await agent("patch", **call)
    assert ("Rolled back" in await agent("rollback", host="far", patch_id="one"), file.read_text()) == (
        True,
        "old\n",
    )


async def test_a_dry_run_that_takes_too_long_asks_and_says_so(far, agent, there, monkeypatch):
    monkeypatch.setattr(access, "REHEARSAL_SECONDS", 0.1)
    (far.bin / "python3").unlink()
    far.program("python3", "exec cat")
    answer = await agent.serve("gate", "patch", ASKING, **there, patch=EDIT)
    assert (answer["kind"], "could not be checked first: far did not answer" in answer["reason"]) == (
        "ask",
        True,
    )


async def test_a_grant_is_for_one_action_directory_and_host_and_never_beats_the_mode(
    far, agent, there, monkeypatch
):
    async def verdict(tool="run", mode=ASKING, **other):
        return (await agent.serve("gate", tool, mode, **there | {"command": "true"} | other))["kind"]

    far.name_it("twin")
    assert await verdict() == "ask"
    await agent.box.asked_about("s", "c").grant.give()
    assert [await verdict(caller="new"), await verdict(workdir=f"{far.home}/x/../")] == ["allow"] * 2
    others = [
        verdict(workdir=f"{far.home}/sub"),
        verdict(host="twin"),
        verdict("launch", session="a", log_path="/a"),
    ]
    assert [await one for one in others] == ["ask"] * 3
    assert [await verdict(mode="read-only"), await verdict(planning=True), await verdict(root="r")] == [
        "deny"
    ] * 3
    assert f"orca_run on far in {far.home}, 6d23h left" == await agent("grants", action="list")
    save("hosts", '[hosts.far]\nhost = "far"\nuser = "another"\nfleet = false')
    assert await verdict() == "ask"
    save("hosts", "")
    assert "no such" in await agent("grants", action="revoke", host="twin")
    assert ("Revoked" in await agent("grants", action="revoke"), await verdict()) == (True, "ask")
    monkeypatch.setattr(ledger, "GRANT_SECONDS", 0)
    await agent.box.asked_about("s", "c").grant.give()
    assert await verdict() == "ask"


async def test_a_ledger_that_cannot_be_read_grants_nothing_and_is_left_alone(far, agent, there):
    await agent.fleet.ledger.grant("run", "far", there["workdir"], await agent.machines.pool.account("far"))
    path = agent.machines.paths.state / "fleet.json"
    path.write_text(newer := path.read_text().replace('"version": 1', '"version": 2'))
    assert (await agent.serve("gate", "run", ASKING, **there, command="true"))["kind"] == "ask"
    assert (await agent("run", **there, command="true"), path.read_text()) == ("[exit code: 0]", newer)


async def test_the_board_tells_apart_unprobed_fresh_stale_and_unreachable(far, agent, monkeypatch):
    down = f'down = {{host = "127.0.0.1", port = {free_port()}}}'
    save("hosts", f'[hosts]\nup.host = "far"\n{down}\noff = {{host = "far", fleet = false}}')
    await agent.machines.refresh()
    hosts = agent.fleet.board.hosts
    assert {name: host.freshness for name, host in hosts.items()} == {"up": "never", "down": "never"}
    await eventually(lambda: [host.freshness for host in hosts.values()] == ["fresh", "unreachable"])
    monkeypatch.setattr(board, "STALE_SECONDS", 0)
    assert hosts["up"].freshness == "stale"
    far.line.is_down = True
    far.line.cut()
    agent.fleet.board.refresh()
    await eventually(lambda: hosts["up"].freshness == "unreachable")
    assert hosts["up"].status.cores > 0


async def test_a_host_without_python_says_so(far, agent):
    (far.bin / "python3").unlink()
    far.program("python3", "echo 'python3: command not found' >&2")
    assert "needs Python 3.8 or newer as python3. It said: python3: command not" in await agent(
        "status", host="far"
    )
