"""Jobs through real Slurm, on a host without tmux."""

import re

import pytest

from dsh_tui.fleet.helper import slurm as helper
from dsh_tui.fleet.helper.base import save
from tests.support.agent import agent_with
from tests.support.remote import eventually
from tests.support.remote import save as save_settings

WAITS = "until [ -e go ]; do sleep 0.05; done"


@pytest.fixture
async def agent(home):
    async with agent_with(home, prefix="orca_") as agent:
        yield agent


async def launch(agent, name, command, host="cluster", **more):
    place = {"host": host, "workdir": "~", "log_path": f"~/100%j/{name}.log"}
    return await agent("launch", **place, session=name, command=command, **more)


def jobs_of(agent):
    return {job.session: job for job in agent.fleet.board.hosts["cluster"].jobs}


def until_states(agent, **states):
    return eventually(lambda: {name: job.state for name, job in jobs_of(agent).items()} == states)


async def test_jobs_queue_run_and_end_with_the_resources_that_they_asked_for(far, slurm, agent):
    announced = []
    agent.fleet.board.job_ended.subscribe(lambda _, job: announced.append(job.session))
    shown = 'echo cpus=$SLURM_CPUS_PER_TASK gpus=$CUDA_VISIBLE_DEVICES memory=$SLURM_MEM_PER_NODE "it\'s"'
    told = await launch(agent, "first", f"{shown}\n#SBATCH --partition=closed\n{WAITS}", gpus=1, memory="1G")
    assert re.search(r"queued as Slurm job \d+", told)
    await launch(agent, "second", "sh -c 'exit 9' | cat", gpus=1)
    await launch(agent, "third", "true", partition="closed")
    await until_states(agent, first="running", second="queued", third="queued")
    assert "session third exists" in await launch(agent, "third", "true", append_log=True)
    await eventually(lambda: "cpus" in (far.home / "100%j" / "first.log").read_text())
    await eventually(lambda: "PartitionDown" in slurm("squeue", "--format=%r"))
    told = await agent("status", host="cluster")
    assert "| cpus=2 gpus=0 memory=1024 it's" in told
    assert re.search(r"third: queued for \S+ \(PartitionDown, Slurm job \d+\)", told)
    assert "third: cancelled" in await agent("stop", host="cluster", session="third")
    (far.home / "go").touch()
    await until_states(agent, first="succeeded", second="failed", third="cancelled")
    assert (jobs_of(agent)["second"].exit_code, sorted(announced)) == (9, ["first", "second", "third"])
    before = slurm.asked()
    await agent("status", host="cluster")
    assert slurm.asked() == before


async def test_a_job_that_slurm_ends_is_told_apart_even_once_it_is_forgotten(far, slurm, agent):
    agent.fleet.polls = False
    await launch(agent, "slow", f"touch slow; {WAITS}")
    slow = agent.meta["job"]["slurm_id"]
    await launch(agent, "other", f"touch other; {WAITS}")
    await eventually(lambda: (far.home / "slow").exists() and (far.home / "other").exists())
    slurm("scancel", agent.meta["job"]["slurm_id"])
    slurm("scontrol", "update", f"JobId={slow}", "EndTime=now+1")
    await eventually(lambda: not slurm("squeue", "--noheader"))
    for _ in ("as the controller has it", "as the log has it"):
        before = slurm.asked()
        told = await agent("status", host="cluster")
        assert "slow: timed_out" in told
        assert "other: cancelled" in told
        assert slurm.asked() == before + 1
        for record in far.home.glob(".local/state/dsh-tui/slurm-jobs/*/ended.json"):
            record.unlink()
        far.program("squeue", f"echo >> {far.home}/squeue-calls")


async def test_a_monitor_does_not_hold_the_node_and_a_command_in_the_background_does(far, slurm, agent):
    await launch(agent, "watched", "sleep 600 & true")
    await launch(agent, "behind", f"sh -c '{WAITS}; exit 4' &")
    await until_states(agent, watched="succeeded", behind="running")
    assert "background processes end with the job" in (far.home / "100%j" / "watched.log").read_text()
    (far.home / "go").touch()
    await until_states(agent, watched="succeeded", behind="failed")


async def test_an_array_is_one_job(far, slurm, agent):
    save_settings("hosts", 'hosts.cluster = {host = "far", scheduler = "slurm", sbatch = "--array=0-1"}')
    await launch(agent, "sweep", f"touch task$SLURM_ARRAY_TASK_ID; [ $SLURM_ARRAY_TASK_ID = 1 ] || {WAITS}")
    await eventually(lambda: len(list(far.home.glob("task?"))) == 2)
    await eventually(lambda: slurm("squeue", "--noheader", "--format=%T") == "RUNNING\n")
    assert "sweep: running" in await agent("status", host="cluster")
    assert "sweep: cancelled" in await agent("stop", host="cluster", session="sweep")


async def test_what_cannot_be_submitted_is_refused_and_leaves_nothing(far, slurm, agent):
    assert "invalid partition" in await launch(agent, "job", "true", partition="nowhere")
    assert "$.time" in await launch(agent, "job", "true", time="2h")
    assert "has no scheduler" in await launch(agent, "job", "true", "far", gpus=1)
    assert (list(far.home.glob("100*/*")), "No job." in await agent("status", host="cluster")) == ([], True)
    asked = await agent.serve("gate", "run", "workspace-write", host="cluster", workdir="~", command="ls")
    assert "on the cluster's login node" in asked["reason"]


@pytest.mark.parametrize(
    ("marks", "listed", "state"),
    [
        ({}, "", "cancelled"),
        ({"started": ""}, "", "unknown"),
        ({"started": "", "exit": "0"}, "", "succeeded"),
        ({"started": "", "exit": "143"}, "PENDING", "queued"),
        ({"started": ""}, "OUT_OF_MEMORY", "failed"),
        ({"started": ""}, "SUSPENDED", "running"),
    ],
)
def test_a_state_follows_from_the_controller_and_the_jobs_own_marks(
    tmp_path, monkeypatch, marks, listed, state
):
    monkeypatch.setattr(helper, "_ask", lambda *_: f"dsh-tui|{listed}|None|n1|7|job\n" if listed else "")
    save(tmp_path / "job.json", {"slurm_id": "7", "session": "job", "log_path": str(tmp_path / "log")})
    for name, text in marks.items():
        (tmp_path / name).write_text(text)
    assert [job["state"] for job in helper.jobs_in([tmp_path])] == [state]
