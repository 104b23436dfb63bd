"""The main job, through the installed command in a real terminal."""

import re

import pytest

from dsh_tui.demo.model import Reply
from tests.support.playbook import TITLE, ask, bash, call, escalated, question
from tests.support.terminal import ALTERNATE_ON


@pytest.mark.needs("bwrap")
def test_ask_edit_approve_answer_interrupt_quit_and_come_back(world, launch):
    (world.project / "greeting.txt").write_text("hello\n")
    world.book.on(
        "change the greeting",
        call("read", file_path="greeting.txt"),
        ask(question("to", "Change it to what?", "Goodbye", "Welcome")),
        call("edit", file_path="greeting.txt", old_string="hello", new_string="welcome"),
        bash("cp greeting.txt copy.txt"),
        escalated("cp greeting.txt ~/published.txt", why="Publishes it."),
        Reply("The greeting is **changed**."),
    )
    world.book.on("tell a story", Reply("Once upon a", gate=world.gate()))
    with launch() as tui:
        tui.sees("Ask for a change")
        tui.say("change the greeting")
        tui.sees("Change it to what?")
        tui.choose("2")
        tui.sees("Publishes it.", "$ cp greeting.txt ~/published.txt")
        tui.choose("1")
        tui.sees("The greeting is changed.", TITLE)
        tui.say("tell a story")
        tui.sees("Once upon a")
        tui.send("\x1b")
        tui.sees("Interrupted.")
        tui.quit()
        printed = tui.printed
    for path in (world.project / "greeting.txt", world.project / "copy.txt", world.home / "published.txt"):
        assert path.read_text() == "welcome\n"
    assert "▌ change the greeting" in printed
    assert "The greeting is changed." in printed
    [session] = re.findall(r"dsh-tui --resume (\S+)", printed)

    for flags in (["--continue"], ["--resume", session]):
        with launch(*flags) as tui:
            tui.sees("The greeting is changed.", "Once upon a", "Interrupted.")
            tui.quit()
            assert session in tui.printed


def test_only_the_last_500_lines_are_printed_and_nothing_in_them_steers_the_terminal(world, launch):
    hostile = "\x1b]0;OWNED\x07\x1b]52;c;T1dORUQ=\x07\x9b2J"
    world.book.on("count", Reply("".join(f"- item {n}{hostile}\n" for n in range(700)), piece=5000))
    with launch(f"count {hostile}") as tui:
        tui.sees("item 699", "1 turn")
        tui.quit()
        items = re.findall(r"item (\d+)", tui.printed)
        assert 490 < len(items) <= 500
        assert items[-1] == "699"
        assert not re.search("OWNED|T1dORUQ|\x9b", tui.output)


def test_an_unknown_session_is_one_line_and_a_failure(launch):
    with launch("--resume", "nope") as tui:
        assert tui.exit_code() == 3
        assert tui.printed == "dsh-tui: There is no session nope.\n"


def test_a_missing_directory_is_one_line_and_a_failure(launch):
    with launch("--workspace", "gone") as tui:
        assert tui.exit_code() == 3
        assert tui.output == "dsh-tui: The directory gone does not exist.\r\n"


def test_the_first_run_leads_to_the_demo(world, launch):
    del world.environment["DEEPSEEK_API_KEY"]
    with launch() as tui:
        tui.sees("Try the demo")
        tui.choose("3")
        tui.sees("The model is scripted.")
        tui.quit()
        assert tui.output.count(ALTERNATE_ON) == 2
