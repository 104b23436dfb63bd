"""The subcommands for someone who has just arrived."""

import json

from tests.support.other_agents import move_in_from_all, write
from tests.support.terminal import eventually


def test_import_changes_nothing_without_a_yes(world, cli):
    move_in_from_all(world.home, world.project)
    assert (cli("import"), "--yes" in cli.err, "+ Skills: pdf-tools" in cli.out) == (3, True, True)
    assert (cli("import", "--dry-run", "--yes"), world.paths.config.exists()) == (0, False)
    items = cli.json("import", "codex", "--yes")["items"]
    assert {(one["tool"], one["state"]) for one in items} == {("codex", "taken")}
    assert (cli("import", "codex"), cli.out.splitlines()[-1]) == (0, "There is nothing new to take over.")


def test_the_doctor_proves_a_background_session_and_leaves_nothing(world, cli):
    found = cli.json("doctor", "--pipeline")
    assert [one["status"] for one in found["checks"]] == ["ok"] * 4
    assert (world.session_logs(), cli("host", "status")) == ([], 3)
    broken = cli.json("doctor", "--pipeline", "--dsh-bin", world.program("exit 9"), code=3)
    assert (broken["ok"], broken["checks"][0]["status"]) == (False, "failed")


def test_the_background_host_runs_the_hook(world, cli):
    heard = write(world.home / "heard", "")
    world.configure(f'hook = "cat >> {heard}"')
    session_id = cli.json("session", "start", "--text", "hi")["session"]
    eventually(heard.read_text)
    assert json.loads(heard.read_text())["session"] == session_id


def test_a_wrong_flag_gets_the_error_object(cli):
    for arguments in (["run", "--json"], ["run", "--stream-json"], ["--json"], ["session", "list", "--json"]):
        assert (cli(*arguments, "--nonsense"), json.loads(cli.out)["status"]) == (3, "error")
