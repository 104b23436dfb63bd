import json
from dataclasses import replace

import pytest

from dsh_tui.document.document import Session, Statistics
from dsh_tui.document.entries import AssistantEntry, Child, Progress, Tally, ToolEntry, UserEntry
from dsh_tui.view.chrome.context_meter import meter
from dsh_tui.view.chrome.speed import Speedometer
from dsh_tui.view.kit.context import Surroundings
from dsh_tui.view.transcript.entries import EntryView
from tests.support.drawing import PALETTE, lines_of, render_context, rows_of, style_of
from tests.support.frames import document, entries


def body(entry, *, expanded=False, working=(), **options):
    if isinstance(entry, ToolEntry):
        entry = replace(entry, started=0)
    return EntryView(render_context(**options)).body(
        entry, Surroundings("/work", frozenset(working)), expanded=expanded
    )


def shown(entry, width=70, **options):
    return [" ".join(line.split()) for line in lines_of(body(entry, **options), width)]


def recorded(scene, name, nth=0):
    return [tool for tool in entries(document(scene), ToolEntry) if tool.name == name][nth]


def made(name, arguments, output="", **meta):
    return ToolEntry("t", "c", name, json.dumps(arguments), Progress.DONE, output, meta=meta, finished=1)


@pytest.mark.parametrize(
    ("scene", "name", "line", "more"),
    [
        ("tools", "read", "read notes.txt 1–3", ["1 one", "2 two", "3 three"]),
        ("tools", "edit", "edit notes.txt +1 −1", ["one", "- two", "+ 2", "three"]),
        ("tools", "write", "write new.py new +1 −0", ["1 print('new')"]),
        ("tools", "grep", "grep t.r 1 match", ["notes.txt", "3 three"]),
        ("tools", "glob", "glob *.txt 1 file", ["notes.txt"]),
        ("tools", "present", "present notes.txt", ["notes.txt"]),
        ("approvals", "bash", "bash echo allowed Run it", ["$ echo allowed", "allowed"]),
        ("todos", "todo_write", "todo_write Write 1/2 done", ["✓ Read", "▸ Write"]),
        ("plan", "ask_user_question", "ask_user_question How big? → Small", ["How big? → Small"]),
        ("plan", "exit_plan_mode", "exit_plan_mode Plan approved", ["Plan", "", "1. Do it"]),
        ("goal", "create_goal", "create_goal Ship it", ["objective: Ship it"]),
        ("subagent", "subagent", "subagent Counter finished", ["Count the files"]),
        ("nested", "run_code", "run_code List files", ["return await tools.glob({pattern: '*'})"]),
    ],
)
def test_a_call_that_went_well_is_one_line_until_expanded(scene, name, line, more):
    tool = recorded(scene, name)
    assert shown(tool) == [f"● {line}"]
    assert [row.removeprefix("│").strip() for row in shown(tool, expanded=True)[1:]][: len(more)] == more


@pytest.mark.parametrize(
    ("tool", "line"),
    [
        (made("mcp__github__get_issue", {"title": "Crash"}), "github › get_issue Crash"),
        (made("skill", {"name": "review"}), "skill review"),
        (made("job_kill", {"job_id": "bash-1", "reason": "stuck"}), "job_kill bash-1 stuck"),
        (
            made("schedule_create", {"prompt": "RenderContext", "title": "Check CI"}),
            "schedule_create Check CI",
        ),
        (
            made("web_fetch", {"url": "https://example.com"}, "text", statusCode=200),
            "web_fetch https://example.com",
        ),
        (made("bash", {"command": "cd a\nmake"}), "bash cd a ⏎ make"),
        (
            replace(made("bash", {"command": "cat log"}, "[exit code: 1]"), exited_cleanly=True),
            "bash cat log",
        ),
        (made("get_goal", {}, '{"goal": {"objective": "Ship"}}'), "get_goal Ship"),
        (made("job_list", {}, "(no jobs)"), "job_list (no jobs)"),
        (made("pwsh", {"command": "dir"}, "x"), "pwsh dir"),
        (made("bash", {"command": "make"}, "started background job bash-1"), "bash make in the background"),
        (made("bash", {"command": "make"}, "[exit code: 1]\nwas only printed"), "bash make"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_summary_suits_its_tool(tool, line):
    assert shown(tool) == [f"● {line}"]


def test_a_failed_command_opens_with_its_colours_its_stderr_dimmed_and_its_exit_code():
    tool = recorded("tools", "bash")
    head, *rest = shown(tool, 100)
    assert (head.endswith("✗ exit 3"), rest) == (True, ["│ red", "│ oops"])
    assert style_of(body(tool), "oops", 30).color == PALETTE.muted.color
    assert style_of(body(tool), "printf", 100) == PALETTE.syntax["Name.Builtin"]


def test_long_output_shows_its_tail_and_how_much_is_left_out():
    tool = made(
        "bash", {"command": "x"}, "".join(f"{n}\n" for n in range(40)) + "[killed by signal: SIGKILL]"
    )
    assert shown(tool) == ["● bash x ✗ SIGKILL", "│ … 34 more lines", *(f"│ {n}" for n in range(34, 40))]


def test_a_rejected_call_did_not_fail():
    assert shown(recorded("approvals", "bash", 1)) == ["○ bash echo rejected Run it not run"]


def test_paths_are_links_and_hits_are_marked():
    assert style_of(body(made("read", {"file_path": "a b\x1b.py"})), "a b").link == "file:///work/a%20b%1B.py"
    assert style_of(body(recorded("tools", "grep"), expanded=True), "thr").bold


def test_a_pattern_that_would_hang_a_backtracking_engine_only_goes_unmarked():
    files = [{"path": "a", "matches": [{"lineNumber": 1, "line": "a" * 60 + "!"}]}]
    tool = made("grep", {"pattern": "(a|aa)+$"}, shape="matches", files=files, total=1)
    assert shown(tool, 90, expanded=True)[-1] == "│ 1 " + "a" * 60 + "!"


def test_a_search_shows_its_answer_and_numbered_sources():
    sources = [{"url": "https://a.example", "title": "A"}, {"url": "javascript:x"}]
    tool = made("web_search", {"queries": ["cats"]}, answer="They **purr**.", sources=sources)
    assert shown(tool, expanded=True) == [
        "● web_search cats 2 sources",
        "│ They purr.",
        "│ 1. A https://a.example",
        "│ 2. javascript:x",
    ]
    assert style_of(body(tool, expanded=True), "javascript").link is None


@pytest.mark.parametrize("name", ["read", "edit", "write", "grep", "glob", "web_search"])
@pytest.mark.parametrize(
    "meta",
    [
        {},
        {
            "lines": 3,
            "diffs": [1],
            "files": [{}],
            "paths": [None],
            "sources": "x",
            "shape": "matches",
            "offset": "a",
        },
    ],
    ids=["missing", "malformed"],
)
def test_without_usable_meta_the_raw_text_is_shown(name, meta):
    assert (
        shown(made(name, {"file_path": "a", "pattern": "a"}, "the raw text", **meta), expanded=True)[-1]
        == "│ the raw text"
    )


@pytest.mark.parametrize(
    ("layout", "window", "split"),
    [("auto", 109, False), ("auto", 110, True), ("unified", 200, False), ("split", 60, True)],
)
def test_a_diff_goes_side_by_side_from_110_columns(layout, window, split):
    rows = shown(recorded("tools", "edit"), window - 1, expanded=True, diff_layout=layout)
    assert ("│ - two │+ 2" in rows) == split


def test_subagents_show_their_live_state():
    tool = replace(
        recorded("workflow", "workflow"), children=(Child("a", "One"), Child("b", "Two", outcome="failed"))
    )
    assert shown(tool, working=["a"]) == ["○ workflow greet", "│ One working…", "│ Two failed"]


def test_a_turns_last_reply_has_its_figures_and_files():
    tally = Tally(
        1000, 4100, first_token_ms=400, tokens=116, writing_ms=2000, pace=(0, 5, 10), files=("/work/a.py",)
    )
    reply = AssistantEntry("1:1", "Done.", tally=tally)
    assert shown(reply, 90)[-1] == "00:00 · 3.1s · first token 0.4s · 58 tok/s ▁▄▇ · ✎ a.py"
    assert shown(reply, 90, now=86_400 * 2)[-1].startswith("1970-01-01 00:00 · ")


def test_the_figures_come_from_the_log():
    replies = entries(document("tools"), AssistantEntry)
    tally = replies[-1].tally
    assert tally.files == ("/work/notes.txt", "/work/new.py")
    assert tally.tokens == sum(reply.usage.output for reply in replies)
    assert tally.first_token_ms == replies[0].timing.first_token - replies[0].timing.started
    assert [reply.tally for reply in replies[:-1]] == [None] * 7


def test_a_message_of_more_than_forty_lines_starts_folded():
    def message(lines):
        return UserEntry("u1", "\n".join(map(str, range(lines))))

    assert len(shown(message(40))) == 40
    assert shown(message(41))[-2:] == ["▌ 9", "▌ … 31 more lines"]
    assert len(shown(message(41), expanded=True)) == 41


@pytest.mark.parametrize(
    ("used", "drawn", "role"),
    [(50, "█▓▓▒▒░░░░░", "accent"), (60, "█▓▓▒▒▒░░░░", "warning"), (80, "█▓▓▒▒▒▒▒░░", "error")],
)
def test_the_context_bar_is_split_and_warns(used, drawn, role):
    session = Session(
        context_used=used, context_window=100, statistics=Statistics(system_tokens=10, tool_tokens=20)
    )
    spans = meter(session, PALETTE, 10)
    assert ("".join(text for text, _ in spans), spans[2][1]) == (drawn, getattr(PALETTE, role))


def test_the_speed_gauge_follows_the_stream_and_starts_over_with_each_reply():
    gauge = Speedometer()
    for tokens, now in ((10, 0), (20, 0.2), (60, 0.5), (70, 1.0)):
        gauge.sample(tokens, now)
    assert list(gauge.rates) == [100, 20]
    gauge.sample(0, 1.1)
    assert not gauge.rates


def test_a_long_path_keeps_its_end():
    [row] = shown(made("read", {"file_path": "deep/" * 20 + "name.py"}))
    assert (row[:8], row[-13:]) == ("● read …", "/deep/name.py")


def test_a_copy_of_a_side_by_side_diff_is_its_new_side():
    rows = rows_of(body(recorded("tools", "edit"), expanded=True), 120)[1:]
    assert [row.copy_text(0, None) for row in rows if row.copied] == ["one", "2", "three"]
