"""A disk, a folder or a terminal that fails under a running window."""

import re
import shutil

import pytest

from dsh_tui.demo.model import Reply
from tests.support.files import files_holding
from tests.support.playbook import bash, escalated
from tests.support.processes import is_gone, runtimes_of
from tests.support.terminal import COMMAND, Terminal, eventually


@pytest.mark.needs("bwrap")
def test_a_full_disk_and_a_read_only_settings_folder_are_named_and_no_words_are_lost(world):
    world.configure("")
    world.paths.state.mkdir(parents=True)
    mounts = ["--ro-bind", *[world.paths.config] * 2, "--size", "4096", "--tmpfs", world.paths.state]
    filled = f'cat /dev/zero > "{world.paths.state}/fill"; exec "$0"'
    command = [shutil.which("bwrap"), "--dev-bind", "/", "/", *mounts, "sh", "-c", filled, COMMAND]
    with Terminal(command, world.environment, world.project, (100, 40)) as terminal:
        terminal.sees("DeepSeek-V")
        terminal.say("hello")
        terminal.sees("No space left on device", "1 turn")
        terminal.say("/theme pi")
        terminal.sees("Read-only file system")
        terminal.send("precious")
        terminal.sees("precious")
        terminal.process.children()[0].terminate()
        terminal.exit_code()
        assert "Not sent:\nprecious" in terminal.printed


def test_a_deleted_workspace_is_named_and_the_message_comes_back(world, launch):
    with launch(size=(100, 40)) as terminal:
        terminal.sees("DeepSeek-V")
        terminal.say("hello")
        terminal.sees("1 turn")
        shutil.rmtree(world.project)
        terminal.say("go on")
        terminal.sees("directory does not exist", "❯ go on")
        [dsh] = runtimes_of(terminal.process)
        dsh.kill()
        terminal.send("\x03")
        terminal.say("/workspace ~")
        terminal.until(lambda: terminal.text.endswith("· ~"))


@pytest.mark.parametrize("is_suspended", [False, True])
def test_the_agent_goes_on_while_the_terminal_reads_nothing(world, launch, is_suspended):
    lines = "".join(f"Line {number} {'of many words ' * 5}\n\n" for number in range(300))
    world.book.on(
        "talk", Reply(lines, piece=100, delay=0.02, tools=bash("touch done").tools), Reply("The end.")
    )
    with launch(size=(150, 60)) as terminal:
        terminal.sees("DeepSeek-V")
        terminal.say("talk")
        terminal.sees("Line 1 ")
        if is_suspended:
            terminal.process.suspend()
        eventually((world.project / "done").exists)
        terminal.process.resume()
        terminal.send("typed meanwhile")
        terminal.sees("Line 299", "The end.", "❯ typed meanwhile")
        terminal.send("\x03")
        terminal.say("/undo")
        terminal.sees(
            *(
                ["suspended or stalled", "Leave done", "Also include 1 file"]
                if is_suspended
                else ["Delete done"]
            )
        )


def test_the_draft_of_a_killed_window_comes_back_and_that_of_a_living_one_stays_its_own(world, launch):
    slow = ("--dsh-bin", world.program("exec bash -c 'read -ru $DSH_TUI_BRIDGE_FD'"))
    with launch(*slow) as killed, launch(*slow) as living:
        for terminal, text in ((killed, "long thought"), (living, "still mine")):
            terminal.sees("Ask for a change")
            terminal.send(text)
            terminal.until(
                lambda text=text: any(
                    text in path.read_text() for path in world.paths.state.glob("drafts/*.json")
                )
            )
        killed.process.kill()
        killed.exit_code()
        with launch(*slow) as terminal:
            terminal.sees("Up brings it back")
            terminal.send("\x1b[A")
            terminal.sees("❯ long thought")
            assert files_holding(world.paths.state / "drafts", "still mine")


def test_the_queue_of_a_killed_window_is_back_in_the_composer(world, launch):
    world.book.on("work", Reply("Busy", gate=world.gate()))
    with launch() as killed:
        killed.sees("DeepSeek-V")
        killed.say("work")
        killed.sees("Busy")
        for text in ("first", "second", "third"):
            killed.say(text)
            killed.sees(text)
        killed.until(
            lambda: any(
                "third" in path.read_text().partition('"queued"')[2]
                for path in world.paths.state.glob("drafts/*.json")
            )
        )
        [dsh] = runtimes_of(killed.process)
        killed.process.kill()
        killed.exit_code()
        eventually(lambda: is_gone(dsh))
    with launch("--continue") as terminal:
        terminal.sees("❯ first second third ─", "3 queued messages were not sent")


@pytest.mark.needs("bwrap")
def test_the_history_is_read_from_a_read_only_state_folder(world):
    world.paths.state.mkdir(parents=True)
    world.paths.history.write_text('{"version": 1, "text": "from before"}\n')
    command = [shutil.which("bwrap"), "--dev-bind", "/", "/", "--ro-bind", *[world.paths.state] * 2, COMMAND]
    with Terminal(command, world.environment, world.project, (100, 40)) as terminal:
        terminal.sees("DeepSeek-V")
        terminal.send("\x1b[A")
        terminal.sees("❯ from before")
        terminal.say(" and now")
        terminal.sees("1 turn", "Read-only file system")
        assert terminal.text.count("cannot be saved") == 1


def test_a_decision_rings_where_focus_is_not_reported(world, launch):
    world.book.on("go", escalated("true"))
    with launch() as terminal:
        terminal.sees("DeepSeek-V")
        terminal.say("hello")
        terminal.sees("1 turn")

        def bells():
            return re.sub(r"\x1b\][^\x07]*\x07", "", terminal.output).count("\x07")

        assert bells() == 0
        terminal.say("go")
        terminal.until(lambda: bells() == 1)
