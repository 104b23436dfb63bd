"""Scrollback mode, judged by the history of a real tmux."""

import random
import re
from collections import Counter

import pytest

from dsh_tui.demo.model import Reply
from tests.support.playbook import ask, bash, call, escalated, question
from tests.support.terminal import eventually
from tests.support.tmux import tmux_with

pytestmark = pytest.mark.needs("tmux")


TWO_QUESTIONS = ask(question("a", "First?", "yes", "no"), question("b", "Second?", "yes", "no"))


def reply(first, last):
    shapes = (
        "Text w{0}w {1}\n\n",
        "- item w{0}w\n\n",
        "```py\nx = 'w{0}w'\n```\n\n",
        "| a | b |\n|-|-|\n| w{0}w | c |\n\n",
    )
    return "".join(
        shapes[number % 4].format(number, "filler " * (number % 20)) for number in range(first, last)
    )


def marks(tmux):
    return [int(one) for one in re.findall(r"w(\d+)w", tmux.history)]


def test_each_line_is_in_the_history_once_through_streaming_resizes_and_pages(world):
    gate, chance = world.gate(), random.Random(0)
    world.book.on("talk", Reply(reply(0, 120), delay=0.01, gate=gate, rest=reply(120, 150)))
    world.book.on("install", escalated("echo hi"), Reply("w150w"))
    world.book.on("half", Reply("w151w", gate=world.gate()))
    with tmux_with(world, "--regular") as tmux:
        tmux.sees("DeepSeek-V")
        tmux.say("talk")
        for number in range(10, 110, 10):
            eventually(lambda number=number: number in marks(tmux))
            tmux("resize-window", "-x", str(chance.randint(45, 130)), "-y", str(chance.randint(16, 40)))
        assert tmux("display", "-p", "#{alternate_on} #{mouse_any_flag}") == "0 0\n"
        tmux.say("/tips")
        eventually(lambda: tmux("display", "-p", "#{alternate_on}") == "1\n")
        gate.set()
        tmux("resize-window", "-x", "70", "-y", "24", ";", "send-keys", "Escape")
        tmux.sees("w149w", "1 turn")
        tmux.say("install")
        tmux.sees("1–5 choose")
        tmux("send-keys", "1")
        tmux.sees("w150w", "2 turns")
        tmux.say("half")
        tmux.sees("w151w")
        tmux("send-keys", "C-d", "C-d")
        tmux.sees("Interrupted", "--resume")
        assert marks(tmux) == list(range(152))
        lines = Counter(
            re.findall(
                r"before it|Ask for a change|▌ talk|● Run it|Allow this command|Writing",
                tmux.history,
            )
        )
        assert lines == {"before it": 1, "▌ talk": 1, "● Run it": 1}
        assert len(re.findall(r"(?m)^  [\d.]+s(?: · ~\$[\d.]+)? *$", tmux.history)) == 3


def test_the_full_screen_writes_its_transcript_to_the_scrollback(world):
    world.book.on("talk", Reply(reply(0, 60)))
    with tmux_with(world, "--fullscreen", "talk", DSH_TUI_REGULAR="1") as tmux:
        tmux.sees("1 turn")
        assert 0 not in marks(tmux)
        tmux.say("/scrollback")
        tmux.sees("Enter goes back")
        assert marks(tmux) == list(range(60))
        tmux("send-keys", "Enter")
        tmux.sees("Ask for a change")


def test_a_screen_reader_gets_only_added_lines_with_every_state_in_words(world, launch):
    world.book.on(
        "go", bash("echo oops; exit 3"), escalated("true"), TWO_QUESTIONS, Reply("a | b\n-|-\n1 | 2")
    )
    with launch("--screen-reader") as tui:
        tui.sees("Ready.")
        start = len(tui.output)
        tui.send("go\r")
        tui.sees(
            "You: go", "Failed: exit 3", "Warning: Allow this command with full access?", "1. Allow once"
        )
        tui.choose("1")
        tui.sees("First?", "esc dismiss")
        tui.send("1")
        tui.sees("Second?")
        tui.until(lambda: "choose" in tui.text.rpartition("Second?")[2])
        tui.send("1")
        tui.sees("Agent:", "1 | 2", "Turn finished in")
        tui.send("/settings\r")
        tui.sees("Selected: Language")
        tui.send("\x1b[B")
        tui.sees("Selected: Theme")
        said = re.sub(r"\x1b\[\?(?:7|2026)[hl]|\x1b\[5n|\x1b\][^\x07]*\x07", "", tui.output[start:])
    assert not re.findall("[\x1b\u2500-\u25ff\u2800-\u28ff].{0,20}|\r(?![\r\n])", said)
    assert said.count("Allow this command") == 1
    assert said.count("2. no") == 2


def test_the_cursor_is_at_the_caret_and_a_clone_prints_nothing_again(world):
    world.book.on("talk", Reply("w1w"))
    world.book.on("more", Reply("w2w"))
    with tmux_with(world, "--regular") as tmux:
        tmux.sees("DeepSeek-V")
        tmux.say("talk")
        tmux.sees("1 turn")
        tmux("send-keys", "-l", "你好")

        def is_at_caret():
            column, row = map(int, tmux("display", "-p", "#{cursor_x} #{cursor_y}").split())
            return (column, tmux("capture-pane", "-p").splitlines()[row].strip()) == (6, "❯ 你好")

        for width in (50, 110, 70):
            tmux("resize-window", "-x", str(width))
            eventually(
                lambda width=width: "─" * width in tmux("capture-pane", "-p").splitlines() and is_at_caret()
            )
        tmux("send-keys", "C-u")
        tmux.say("/clone")
        tmux.say("more")
        tmux.sees("w2w", "2 turns")
        assert (marks(tmux), "你好" in tmux.history) == ([1, 2], False)


def test_a_long_card_is_printed_whole_and_in_order(world):
    content = "".join(f"w{number}w\n" for number in range(400))
    world.book.on("go", call("write", file_path="long.txt", content=content), Reply("w400w"))
    with tmux_with(world, "--regular", "--detail", "full") as tmux:
        tmux.sees("DeepSeek-V")
        tmux.say("go")
        tmux.sees("w400w", "1 turn")
        assert marks(tmux) == list(range(401))


def test_quick_resizes_lose_no_line_while_there_is_a_draft(world):
    """Of resizes that follow each other closely, tmux tells the program late."""
    start = world.gate()
    world.book.on("talk", Reply("Soon.\n\n", gate=start, rest=reply(0, 60), delay=0.02))
    with tmux_with(world, "--regular") as tmux:
        tmux.sees("DeepSeek-V")
        tmux.say("talk")
        tmux.sees("Soon.")
        tmux("send-keys", "-l", "draft")
        tmux.sees("❯ draft")
        start.set()
        for number in range(5, 55, 10):
            eventually(lambda number=number: number in marks(tmux))
            tmux("resize-window", "-x", "120", "-y", "40")
            eventually(lambda: "─" * 119 in tmux("capture-pane", "-p"))
            tmux("resize-window", "-x", "60", "-y", "40")
        tmux.sees("w59w", "1 turn")
        assert marks(tmux) == list(range(60))
