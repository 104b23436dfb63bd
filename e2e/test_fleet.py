"""`dsh-tui fleet`, as a script runs it."""

import json
import os

from tests.support.files import names_in, write
from tests.support.scripts import Cli

WAITS = "until [ -e go ]; do sleep 0.05; done"


def test_a_project_is_synced_launched_followed_and_its_results_fetched(home, far):
    write(
        project := home / "project",
        {"train.sh": f"printf '1%%\\r\\033[2J99%%\\n'; {WAITS}; echo \"$1\" | tee out; exit 3"},
    )
    cli = Cli(dict(os.environ), project)
    assert (
        cli("fleet", "sync", "-n", ".", "far:code"),
        "+ train.sh" in cli.out,
        names_in(far.home / "code"),
    ) == (0, True, [])
    assert cli.json("fleet", "sync", ".", "far:code")["copied"] == ["train.sh"]
    assert cli("fleet", "launch", "far", "exp", "--workdir", "code", "--", "sh", "train.sh", "a $b") == 0
    assert cli.json("fleet", "wait", "far", "exp", "--deadline-sec", "0.1", code=2)["status"] == "running"
    assert (cli("fleet", "list"), cli.out.split("\t")[:3]) == (0, ["far", "exp", "running"])
    with cli.start("fleet", "logs", "far", "exp", "--follow") as following:
        assert following.stdout.readline() == "99%\n"
        far.line.cut()
        (far.home / "code" / "go").touch()
        assert (following.stdout.read(), following.wait()) == ("a $b\n", 4)
    ended = cli.json("fleet", "wait", "far", "exp", code=4)
    assert (ended["result"], ended["job"]["exit_code"]) == ("failed", 3)
    assert cli.json("fleet", "logs", "far", "exp")["lines"] == ["99%", "a $b"]
    assert (cli("fleet", "sync", "far:code", ".", "--only", "out"), names_in(project)) == (
        0,
        ["out", "train.sh"],
    )
    for wrong, said in (
        (["wait", "far", "other"], "No job named other"),
        (["list", "elsewhere"], "The hosts are: far"),
        (["launch", "far", "a:b", "--", "true"], "A job's name"),
        (["launch", "far", "job"], "after --"),
        (["launch", "far", "job", "--time", "2h", "--", "true"], "HH:MM:SS"),
        (["launch", "far", "job", "--gpus=-1", "--", "true"], "--gpus"),
        (["sync", ".", "other"], "HOST:FOLDER"),
    ):
        assert (cli("fleet", *wrong), said in cli.err) == (3, True), cli.err


def test_the_same_commands_work_through_slurm(home, far, slurm):
    cli = Cli(dict(os.environ), home)
    assert cli("fleet", "launch", "cluster", "held", "--json", "--partition", "closed", "--", "true") == 0
    assert json.loads(cli.out)["job"]["state"] == "queued"
    assert cli("fleet", "launch", "cluster", "quick", "--cpus", "1", "--", "echo $SLURM_CPUS_PER_TASK") == 0
    assert (cli("fleet", "logs", "cluster", "quick", "--follow"), cli.out) == (0, "Welcome\n1\n")
    assert (cli("fleet", "list", "cluster"), "held\tqueued\tPartitionDown" in cli.out) == (0, True)
    assert cli.json("fleet", "stop", "cluster", "held")["result"] == "cancelled"
