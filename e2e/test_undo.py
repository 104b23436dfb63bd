"""Checkpoints without a window: in `run`, on the background host, and from a window that attaches."""

from dsh_tui.demo.model import Reply
from tests.support.checkpoints import sh, tree_of
from tests.support.playbook import bash, call


def test_a_run_names_every_changed_file_and_a_script_undoes_it(world, cli):
    project = world.project
    sh(project, "echo a > a; echo b > b")
    delegate = call("subagent", description="Dig", prompt="dig deep")
    world.book.on("work", bash("rm a; echo 2 > b; touch tmp"), bash("rm tmp"), delegate, Reply("Sent."))
    world.book.on("dig deep", call("write", file_path="c", content="c"), Reply("Dug."))
    world.book.on("talk", Reply("Half", gate=world.gate()))
    found = cli.json("run", "work")
    session = found["session"]
    assert (found["changed_files"], found["not_recorded"]) == ([str(project / name) for name in "abc"], None)
    sh(project, "echo mine > b")
    undone = cli.json("session", "undo", session, code=4)
    assert undone["restored"] == [
        {"path": str(project / "a"), "action": "recreate"},
        {"path": str(project / "c"), "action": "delete"},
    ]
    assert undone["left"] == [{"path": str(project / "b"), "reason": "changed"}]
    assert (cli("session", "undo", session), cli.out) == (4, f"Leave\t{project}/b\tchanged since\n")
    assert sh(project, "cat *") == "a\nmine\n"
    assert cli.json("session", "send", session, "--text", "hello")["changed_files"] == []
    assert world.book.heard("brought back: ")
    assert cli.json("session", "undo", session)["restored"] == []
    cli("session", "send", session, "--text", "talk", "--no-wait")
    assert "still at work" in cli.json("session", "undo", session, code=3)["error"]


def test_the_background_host_records_and_an_attached_window_undoes(world, cli, launch):
    world.book.on("work", bash("echo a > a.txt"), Reply("Worked."))
    found = cli.json("session", "start", "--text", "work")
    assert found["changed_files"] == [str(world.project / "a.txt")]
    window = launch("--attach", "--resume", found["session"])
    window.sees("created a.txt")
    window.sees("1 file +1 −0")
    window.say("/undo")
    window.sees("Delete a.txt")
    window.choose("1")
    window.sees("Reverted a.txt.")
    assert tree_of(world.project) == {}
