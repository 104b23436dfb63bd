"""The early composer, the warm runtime, and DSH's own options."""

import psutil

from dsh_tui.background import warm
from dsh_tui.demo.model import Reply
from dsh_tui.runtime.launch import Launcher
from tests.support.playbook import bash, last_result
from tests.support.processes import is_gone, runtimes_of
from tests.support.terminal import eventually


def test_keys_are_echoed_before_the_interface_is_imported_and_then_act_in_it(world, launch, tmp_path):
    """Importing Textual waits here until the gate is there."""
    (tmp_path / "sitecustomize.py").write_text(
        "import os, sys, time\n"
        "class Held:\n"
        "    def find_spec(self, name, *_):\n"
        f"        while name == 'textual' and not os.path.exists('{tmp_path}/gate'): time.sleep(0.01)\n"
        "sys.meta_path.insert(0, Held())\n"
    )
    world.environment["PYTHONPATH"] = str(tmp_path)
    world.book.on("early 词", Reply("Heard."))
    with launch() as stopped:
        stopped.sees("Ask for a change")
        stopped.send("\x03")
        stopped.until(lambda: "\x1b[?1049l" in stopped.output)
        assert stopped.exit_code() == 130
    with launch() as terminal:
        terminal.sees("Ask for a change")
        terminal.send("earlx\x7fy 词")
        terminal.sees("❯ early 词")
        terminal.send("\r")
        terminal.send("\x1b[200~one\ntwo")
        terminal.sees("❯ two")
        (tmp_path / "gate").touch()
        terminal.send("\x1b[201~")
        terminal.sees("Heard.", "❯ one two")


def test_our_option_for_node_does_not_reach_a_command(world, cli):
    world.book.on("go", bash('echo "[${NODE_OPTIONS-unset}]"'))
    for given, seen in (({}, "[unset]"), ({"NODE_OPTIONS": "--no-warnings"}, "[--no-warnings]")):
        assert (cli("run", "go", **given), seen in last_result(world.book)) == (0, True)


def test_a_warm_runtime_serves_only_a_window_that_would_have_started_the_same(world, launch, cli):
    world.configure("keep_warm = 5")
    world.book.on("go", bash('echo "pane $TMUX_PANE, $MINE"'), Reply("Done."))

    def kept():
        return cli.json("host", "status", code=3)["warm"]

    def session(**variables):
        """Whether it has started its own, and what a command of its saw."""
        world.environment |= variables
        with launch() as terminal:
            terminal.sees("DeepSeek-V")
            is_cold = bool(runtimes_of(terminal.process))
            terminal.say("go")
            terminal.sees("Done.")
            before = kept()
            terminal.say("/quit")
            assert terminal.exit_code() == 0
        eventually(lambda: kept() not in (None, before))
        return is_cold, last_result(world.book).split("pane ")[1][:5]

    assert session(TMUX_PANE="%1", MINE="a") == (True, "%1, a")
    first = psutil.Process(kept()["pid"])
    assert session(TMUX_PANE="%2") == (False, "%2, a")
    second = psutil.Process(kept()["pid"])
    assert session(MINE="b") == (True, "%2, b")
    third = psutil.Process(kept()["pid"])
    assert (cli("host", "status"), "A warm runtime" in cli.out, cli("host", "stop")) == (3, True, 0)
    eventually(lambda: all(map(is_gone, (first, second, third))))


def test_a_warm_runtime_ends_by_itself(world):
    warm.leave(Launcher(world.environment, world.project), 0.1)
    eventually(lambda: warm.status(world.environment))
    runtime = psutil.Process(warm.status(world.environment).pid)
    eventually(lambda: is_gone(runtime) and not warm.status(world.environment))
