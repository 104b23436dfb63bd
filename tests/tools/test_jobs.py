"""What a job's state says of its processes, its set-up and its log, against real OpenSSH and tmux."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from dsh_tui.config.paths import Paths
from dsh_tui.fleet.fleet import Fleet
from dsh_tui.fleet.helper.logs import figures
from tests.support.agent import agent_with
from tests.support.remote import eventually, machines_with, save
from tests.support.sshd import GPUS
from tests.support.terminal import Terminal

RELEASED = Path(__file__).parents[1] / "old_fleet"
WAITS = "until [ -e go ]; do sleep 0.05; done"


@pytest.fixture
async def agent(home):
    async with agent_with(home, prefix="orca_") as agent:
        yield agent


async def launch(agent, name, command, host="far"):
    return await agent(
        "launch", host=host, workdir="~", session=name, command=command, log_path=f"~/{name}.log"
    )


async def ended(agent, name, host="far"):
    def found():
        return [job for job in agent.fleet.board.hosts[host].jobs if job.session == name and job.ended]

    await eventually(found)
    return found()[0]


@pytest.mark.parametrize(
    ("command", "code", "said"),
    [
        ("sh -c 'exit 9' | tee copy", 9, "stage 1 of 2 in the pipeline exited with 9"),
        ("sleep 600 & trap 'kill $!' EXIT; echo trained; sh -c 'exit 3'", 3, "trained"),
        ("yes | head -1 # a comment", 0, "y"),
        ("false | true && echo went on", 0, "went on"),
        ("nohup sh -c 'sleep 0.2; exit 4' &", 4, "a background process exited with 4"),
        ("set -eu; sleep 600 & kill $!; cat <<END\ndone\nEND", 0, "done"),
    ],
)
async def test_a_jobs_code_is_that_of_the_part_that_failed(far, agent, command, code, said):
    await launch(agent, "job", command)
    job = await ended(agent, "job")
    assert (job.exit_code, said in (far.home / "job.log").read_text()) == (code, True)


async def test_a_job_runs_while_its_own_processes_live_and_they_can_be_stopped(far, agent):
    with (far.home / ".profile").open("a") as profile:
        profile.write(f"sh -c 'cd; {WAITS}' >/dev/null 2>&1 &\n")
    await launch(agent, "short", "true")
    await launch(agent, "orphan", f"(nohup sh -c 'trap \"\" TERM; echo $$ > pid; {WAITS}' &)")
    assert (await ended(agent, "short")).state == "succeeded"
    await eventually((far.home / "pid").exists)
    assert "orphan: running" in await agent("status", host="far")
    assert "it had to be killed" in await agent("stop", host="far", session="orphan", grace_seconds=0)
    assert (agent.meta["job"]["state"], agent.meta["job"]["killed"]) == ("stopped", True)
    (far.home / "go").touch()


async def test_ctrl_c_in_tmux_ends_only_the_viewer(far, agent):
    await launch(agent, "job", f"echo epoch-1; {WAITS}")
    environment = {**os.environ, "TMUX_TMPDIR": str(far.sockets)}
    with Terminal(["tmux", "attach", "-t", "job"], environment, far.home) as viewer:
        viewer.sees("epoch-1")
        viewer.send("\x03")
        assert viewer.exit_code() == 0
    (far.home / "go").touch()
    assert (await ended(agent, "job")).state == "succeeded"


async def test_the_set_up_line_comes_before_each_command_with_condas_part_of_bashrc(far, agent):
    conda = "# >>> conda initialize >>>\nconda() { export ENV=$2; [ $2 = x ]; }\n# <<< conda initialize <<<"
    (far.home / ".bashrc").write_text(f'[ -z "$PS1" ] && return\n{conda}\n')
    save(
        "hosts",
        'hosts.box = {host = "far", setup = "conda activate x; cd /"}\n'
        'hosts.bad = {host = "far", setup = "conda activate y"}',
    )
    assert await agent("run", host="box", workdir="~", command="echo $ENV") == "x\n[exit code: 0]"
    assert (await agent("run", host="box", workdir="~", command="pwd")).startswith(f"{far.home}\n")
    await launch(agent, "job", "echo $ENV", "box")
    assert (await ended(agent, "job", "box")).tail == ("x",)
    refused = await agent("run", host="bad", workdir="~", command="echo ran")
    assert refused == "[stderr]\n[dsh-tui: the host's set-up line exited with 1]\n[exit code: 1]"
    agent._prefix = ""
    assert (await agent("tty_run", book="box", command="echo in-$ENV")).startswith("in-x\n")
    assert "set-up line has not run" in await agent("tty_open", book="box")


async def test_the_end_of_a_long_file_is_read_with_its_numbers(far, agent):
    (far.home / "log").write_text("".join(f"line {number}\n" for number in range(1, 300_001)))
    assert (
        await agent("read", host="far", path="~/log", last_lines=2)
        == "299999\tline 299999\n300000\tline 300000"
    )
    assert await agent("read", host="far", path="~/log", last_lines=99, max_bytes=30) == "300000\tline 300000"
    assert (await agent("read", host="far", path="~/log", start_line=200_000)).startswith(
        "200000\tline 200000\n"
    )
    assert agent.meta["total_lines"] == 300_000


async def test_a_gpu_is_held_by_a_job_or_by_a_users_program(far, agent):
    await launch(agent, "train", f"exec sh -c 'echo $$ > pid; {WAITS}'")
    await eventually(lambda: (far.home / "pid").exists() and (far.home / "pid").read_text())
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other:  # noqa: ASYNC220
        apps = f"echo GPU-a, $(cat {far.home}/pid); echo GPU-b, {other.pid}"
        cases = f"*compute-apps*) {apps};; *uuid*) echo GPU-a, 0; echo GPU-b, 1;; *) echo '{GPUS}';;"
        far.program("nvidia-smi", f"case $1 in {cases} esac")
        told = await agent("status", host="far")
    assert ("64 °C, held by train\n" in told, " (cat)\n" in told) == (True, True)
    (far.home / "go").touch()


async def test_a_session_knows_which_of_its_jobs_still_run(far, agent):
    await launch(agent, "short", "true")
    await launch(agent, "long", WAITS)
    await ended(agent, "short")
    assert [(one["name"], one["state"]) for one in await agent.fleet.active_jobs_of("s")] == [
        ("long", "running")
    ]
    assert await agent.fleet.active_jobs_of("another") == []
    far.line.is_down = True
    far.line.cut()
    assert [one["state"] for one in await agent.fleet.active_jobs_of("s")] == ["unknown"]
    (far.home / "go").touch()


@pytest.mark.parametrize(
    ("line", "names"),
    [
        ("epoch {n} loss 0.{n}", ["loss"]),
        ("{{'lr': 5e-05, 'eval_acc': 0.9, 'loss': 0.{n}, 'epoch': 0.{n}}}", ["loss", "eval_acc", "lr"]),
        ("\r 4%|#| 4/99 [00:01<00:09, 9.5it/s, train/loss=0.{n}]", ["train/loss"]),
        ("2026-01-02 10:11:12.{n} INFO version 1.2.{n} on 10.0.0.{n}, took 0.{n}s", []),
    ],
)
@pytest.mark.parametrize("count", [5, 50_000])
def test_figures_are_found_from_a_logs_start_to_its_end(tmp_path, line, names, count):
    (log := tmp_path / "log").write_text("".join(line.format(n=n) + "\n" for n in [9] * count + [1] * count))
    found = figures(str(log))
    assert list(found) == names
    assert [(found[name][0], found[name][-1]) for name in names[:1]] == [(0.9, 0.1)] * len(names[:1])


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["step 1: train loss 0.17, val loss 2.99"] * 3, {"train loss": [0.17] * 3, "val loss": [2.99] * 3}),
        (["loss 0.3", "loss NaN", "loss inf"], {"loss": [0.3, None, None]}),
        (["lm loss: 1.5E-01 | grad norm: 1.2"] * 3, {"loss": [0.15] * 3, "grad norm": [1.2] * 3}),
    ],
)
def test_figures_as_well_known_trainers_write_them(tmp_path, lines, expected):
    (log := tmp_path / "log").write_text("\n".join(lines))
    assert figures(str(log)) == expected


async def test_a_job_that_came_and_went_between_two_probes_is_announced(home, far, agent):
    announced = []
    await launch(agent, "first", "true")
    await ended(agent, "first")
    agent.fleet.board.job_ended.subscribe(lambda _, job: announced.append(job.session))
    async with agent_with(home, prefix="orca_") as other:
        await launch(other, "quiet", "exit 5")
        await ended(other, "quiet")
    agent.fleet.board.refresh()
    await ended(agent, "quiet")
    assert announced == ["quiet"]


async def test_what_the_first_release_stored_still_opens(far, agent):
    paths = Paths.of_user()
    for name, folder in (
        ("hosts.toml", paths.config),
        ("tunnels.toml", paths.config),
        ("fleet.json", paths.state),
    ):
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(RELEASED / name, folder)
    agent.machines.runs_tunnels = agent.fleet.polls = False
    records = far.home / ".local/state/dsh-tui/fleet" / os.uname().nodename / "jobs"
    shutil.copytree(RELEASED / "job", records / "0123456789abcdef")
    await agent.fleet.refresh()
    listing, entries = agent.machines.listing, agent.fleet.ledger.entries
    assert (listing.problems, listing.hosts["gpu"].port, listing.tunnels["notebook"].to_port) == (
        (),
        2222,
        8889,
    )
    assert (entries.grants[0].workdir, entries.watches[0].session_id) == ("/data", "session-1")
    assert "old: failed with exit code 3" in await agent("status", host="far")


async def test_a_fleet_follows_the_hosts_that_were_read_before_it_began(far):
    save("hosts", '[hosts.box]\nhost = "far"')
    async with machines_with() as machines:
        await machines.refresh()
        await (fleet := Fleet(machines)).refresh()
        followed = list(fleet.board.hosts)
        await fleet.close()
    assert followed == ["box"]
