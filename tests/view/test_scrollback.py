"""What is handed to the terminal's scrollback."""

from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from dsh_tui.document.document import ViewDocument
from dsh_tui.document.entries import AssistantEntry, NoticeEntry, Progress, ShellEntry, UserEntry
from dsh_tui.projection.fold import fold, replay
from dsh_tui.view.kit.text.rows import plain_text
from dsh_tui.view.transcript.scrollback import Scrollback
from tests.projection.test_agreement import CHAINABLE, chained
from tests.support.drawing import render_context
from tests.support.effort import rounds


def printed(*states):
    """Each state is a whole document, as a frame may see nothing of what lay between."""
    scrollback, lines = Scrollback(render_context()), []
    for entries in states:
        document = ViewDocument()
        for entry in entries:
            document = document.upsert(entry)
        lines += plain_text(scrollback.advance(document, 79)[0], 80)
    return " ".join(" ".join(lines).split())


def reply(letter, count, **more):
    return AssistantEntry("1:1", "".join(f"{letter}{number}\n\n" for number in range(count)), **more)


def test_a_session_that_opens_behind_an_early_notice_is_printed():
    notice = NoticeEntry("local:1", "careful")
    assert printed([notice], [UserEntry("u1", "hello"), notice]) == "· careful ▌ hello"


def test_a_command_that_goes_on_holds_nothing_back():
    shell, user = ShellEntry("local:1", "serve"), UserEntry("u1", "hello")
    assert printed([shell], [shell, user]) == "▌ hello"
    assert printed([shell], [shell, user], [replace(shell, state=Progress.DONE), user]).startswith(
        "▌ hello ! serve"
    )


def test_another_attempt_is_printed_whole_and_late_thinking_doubles_nothing():
    assert printed([reply("a", 2, streaming=True)], [reply("b", 3)]) == "a0 a1 b0 b1 b2"
    assert printed([reply("a", 2, streaming=True)], [reply("a", 3, thinking="Hm")]) == "a0 a1 a2"


@settings(derandomize=True, max_examples=rounds(30), deadline=None)
@given(
    st.sampled_from([one for one in CHAINABLE if one not in ("retry", "context")]),
    st.randoms(use_true_random=True),
)
def test_printing_as_it_comes_gives_the_lines_of_printing_at_the_end(scene, chance):
    """Except for a failed attempt's text, and for paths after the directory has changed."""

    def lines(rows):
        # A call that is printed early cannot know of the subagents that it gets later.
        return [line[:40].rstrip() for line in plain_text(rows, 120) if line]

    frames, scrollback, document, rows = chained([scene]), Scrollback(render_context()), ViewDocument(), []
    for frame in frames:
        document = fold(document, frame)
        rows += scrollback.advance(document, 119)[0] if chance.random() < 0.5 else []
    rows += scrollback.advance(document, 119)[0]
    assert lines(rows) == lines(Scrollback(render_context()).advance(replay(frames), 119)[0])
