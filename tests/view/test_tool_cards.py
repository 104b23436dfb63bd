import json
import threading
from dataclasses import replace

import pytest

from dsh_tui.document.document import Session, Statistics
from dsh_tui.document.entries import (
    AssistantEntry,
    Child,
    FileChange,
    Progress,
    Tally,
    Timing,
    ToolEntry,
    UnfinishedCall,
    UserEntry,
)
from dsh_tui.projection.unfinished import so_far
from dsh_tui.view.chrome.context_meter import meter
from dsh_tui.view.chrome.speed import Speedometer
from dsh_tui.view.kit.text.patterns import first_match
from dsh_tui.view.transcript.entries import EntryView
from dsh_tui.view.transcript.surroundings import Surroundings
from tests.support.drawing import PALETTE, lines_of, render_context, rows_of, style_of
from tests.support.frames import document, entries


def body(entry, *, expanded=False, working=(), **options):
    if isinstance(entry, ToolEntry):
        entry = replace(entry, started=entry.finished or 1)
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
        ("tools", "read", "Read notes.txt 1–3", ["1 one", "2 two", "3 three"]),
        ("tools", "edit", "Edited notes.txt +1 −1", ["one", "- two", "+ 2", "three"]),
        ("tools", "write", "Wrote new.py new +1 −0", ["1 print('new')"]),
        ("tools", "grep", "Searched for t.r 1 match", ["notes.txt", "3 three"]),
        ("tools", "glob", "Listed *.txt 1 file", ["notes.txt"]),
        ("tools", "present", "Presented notes.txt", ["notes.txt"]),
        ("approvals", "bash", "Run it echo allowed", ["$ echo allowed", "allowed"]),
        ("todos", "todo_write", "To-dos: Write 1/2 done", ["✓ Read", "▸ Write"]),
        ("plan", "ask_user_question", "Asked How big? → Small", ["How big? → Small"]),
        ("plan", "exit_plan_mode", "Proposed a plan Plan approved", ["Plan", "", "1. Do it"]),
        ("goal", "create_goal", "Set the goal Ship it active", ["Ship it"]),
        ("subagent", "subagent", "Agent: Counter finished", ["Count the files"]),
        ("nested", "run_code", "List files", ["return await tools.glob({pattern: '*'})"]),
    ],
)
def test_a_call_that_went_well_is_one_line_at_compact_detail_until_expanded(scene, name, line, more):
    tool = recorded(scene, name)
    assert shown(tool, detail="compact") == [f"● {line}"]
    assert [row.removeprefix("│").strip() for row in shown(tool, expanded=True)[1:]][: len(more)] == more


@pytest.mark.parametrize(
    ("tool", "line"),
    [
        (made("mcp__github__get_issue", {"title": "Crash"}), "github › get_issue Crash"),
        (made("skill", {"name": "review"}), "Loaded the skill review"),
        (made("job_kill", {"job_id": "bash-1", "reason": "stuck"}), "Stopped a job stuck"),
        (
            made("schedule_create", {"prompt": "Look", "title": "Check CI"}),
            "Scheduled Check CI",
        ),
        (
            made("web_fetch", {"url": "https://example.com"}, "text", statusCode=200),
            "Fetched https://example.com",
        ),
        (made("bash", {"command": "cd a\nmake"}), "Ran cd a ⏎ make"),
        (
            replace(made("bash", {"command": "cat log"}, "[exit code: 1]"), exited_cleanly=True),
            "Ran cat log",
        ),
        (made("get_goal", {}, '{"goal": {"objective": "Ship"}}'), "Checked the goal Ship"),
        (made("job_list", {}, "(no jobs)"), "Listed its jobs 0 entries"),
        (made("pwsh", {"command": "dir"}, "x"), "Ran dir"),
        (made("bash", {"command": "make"}, "started background job bash-1"), "Ran make in the background"),
        (made("bash", {"command": "make"}, "[exit code: 1]\nwas only printed"), "Ran make"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_summary_suits_its_tool(tool, line):
    assert shown(tool, detail="compact") == [f"● {line}"]


def test_a_failed_command_opens_with_its_colours_its_stderr_dimmed_and_its_exit_code():
    tool = recorded("tools", "bash")
    head, *rest = shown(tool, 100)
    assert (head.endswith("✗ exit 3"), rest) == (True, ["│ red", "│ oops"])
    assert style_of(body(tool), "oops", 30).color == PALETTE.muted.color
    assert style_of(body(tool, expanded=True), "printf", 100) == PALETTE.syntax["Name.Builtin"]


def test_long_output_shows_its_tail_and_how_much_is_left_out():
    tool = made(
        "bash", {"command": "x"}, "".join(f"{n}\n" for n in range(40)) + "[killed by signal: SIGKILL]"
    )
    assert shown(tool) == ["● Ran x ✗ SIGKILL", "│ 34 … 34 more lines", *(f"│ {n}" for n in range(35, 40))]


def test_nothing_of_the_persons_own_data_is_left_out():
    uuid = "4be7c62e-066a-40e5-a2d6-f6a22b9d2749"
    failed = replace(
        made("mcp__a__b", {"set": {"tags": [], "note": ""}}, f'no job "{uuid}"'), state=Progress.FAILED
    )
    assert shown(failed, expanded=True)[1:] == ["│ set:", "│ tags: []", '│ note: ""', f'│ no job "{uuid}"']
    assert shown(made("run_code", {}, f'{{"id": "{uuid}", "price": 1.10}}'))[1:] == [
        f"│ id: {uuid}",
        "│ price: 1.10",
    ]
    assert shown(made("bash", {"command": "x"}, "[sandbox: mine]\nend"))[1:] == ["│ [sandbox: mine]", "│ end"]


def test_a_rewrite_shows_some_of_what_was_written_and_no_control_character_hides():
    hunk = {"oldText": "old\n" * 99 + "old", "newText": "a\x1b[2J\u202eb\n" * 99 + "new"}
    rows = shown(made("write", {}, path="/work/x", diffs=[hunk]))
    assert rows[1:7] == [*["- old"] * 4, "⋮", "+ a‹U+001B›[2J‹U+202E›b"]


def test_a_long_path_of_wide_characters_keeps_its_name_and_its_fact():
    path = "/work/" + "folder/" * 20 + "最终文件名.py"
    tool = made("write", {"content": "x"}, path=path, operation="create", diffs=[])
    assert shown(tool)[0].endswith("/最终文件名.py new +1 −0")


def test_no_description_crowds_out_the_command():
    tool = made("bash", {"command": "rm -rf ~/work", "description": "Check that nothing stale is left " * 3})
    assert shown(tool)[0].endswith("… rm -rf ~/work")


def test_a_rejected_call_did_not_fail():
    assert shown(recorded("approvals", "bash", 1)) == ["■ Run it echo rejected not run"]


def test_paths_are_links_and_hits_are_marked():
    assert style_of(body(made("read", {"file_path": "a b\x1b.py"})), "a b").link == "file:///work/a%20b%1B.py"
    assert style_of(body(recorded("tools", "grep"), expanded=True), "thr").bold


def test_a_pattern_that_would_hang_a_backtracking_engine_only_goes_unmarked():
    files = [{"path": "a", "matches": [{"lineNumber": 1, "line": "a" * 60 + "!"}]}]
    tool = made("grep", {"pattern": "(a|aa)+$"}, shape="matches", files=files, total=1)
    assert shown(tool, 90, expanded=True)[-1] == "│ 1 " + "a" * 60 + "!"


def test_a_hit_is_found_while_another_thread_is_busy():
    done = threading.Event()

    def spin():
        while not done.is_set():
            pass

    threading.Thread(target=spin).start()
    try:
        assert {first_match("t.r", "one two three") for _ in range(20_000)} == {(8, 11)}
    finally:
        done.set()


def test_a_search_shows_its_answer_and_numbered_sources():
    sources = [{"url": "https://a.example", "title": "A"}, {"url": "javascript:x"}]
    tool = made("web_search", {"queries": ["cats"]}, answer="They **purr**.", sources=sources)
    assert shown(tool, expanded=True) == [
        "● Searched the web for cats 2 sources",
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
    [("auto", 159, False), ("auto", 160, True), ("unified", 200, False), ("split", 60, True)],
)
def test_a_diff_goes_side_by_side_from_160_columns(layout, window, split):
    rows = shown(recorded("tools", "edit"), window - 2, expanded=True, diff_layout=layout)
    assert ("- two │+ 2" in rows) == split


def test_subagents_show_their_live_state():
    tool = replace(
        recorded("workflow", "workflow"), children=(Child("a", "One"), Child("b", "Two", outcome="failed"))
    )
    assert shown(tool, working=["a"]) == [
        "○ Ran the workflow greet",
        "│ One working…",
        "│ Two ✗ failed",
        "│ ok",
    ]


def test_a_turn_is_summed_up_in_one_line_with_its_figures_behind_it():
    files = (FileChange("/work/a.py", 3, 1), FileChange("/work/b.py", 2))
    tally = Tally(1000, 14_100, first_token_ms=400, tokens=116, writing_ms=2000, pace=(0, 5, 10), files=files)
    reply = AssistantEntry("1:1", "Done.", tally=tally)
    assert shown(reply) == ["Done.", "", "13s · 2 files +5 −1 · /diff"]
    assert shown(replace(reply, tally=replace(tally, files=()))) == ["Done.", "", "13s"]
    opened = EntryView(render_context()).body(reply, Surroundings("/work"), expanded=False, figures=True)
    assert lines_of(opened)[3:] == [
        "  │ 00:00 · first token 0.4s · 58 tok/s ▁▄▇",
        "  │ a.py  +3 −1",
        "  │ b.py  +2 −0",
    ]


def test_a_closed_diff_has_its_numbers_one_line_of_context_and_at_most_twelve_rows():
    hunk = {"oldText": "a\nb\nc\nold\nd\ne", "newText": "a\nb\nc\nnew\nd\ne", "oldStart": 37, "newStart": 38}
    edit = made("edit", {}, path="/work/x", diffs=[hunk])
    assert shown(edit) == ["● Edited x +1 −1", "40 c", "40 - old", "41 + new", "42 d"]
    many = shown(made("edit", {}, path="/work/x", diffs=[hunk] * 5))
    assert (len(many), many[-1]) == (14, "… 12 more lines")


def test_a_command_that_went_well_shows_its_last_lines_and_only_a_long_duration():
    tool = made("bash", {"command": "make", "description": "Build it"}, "1\n2\n3\n\n-----\n4\n")
    assert shown(tool) == ["● Build it make", "│ 2 … 1 more line", "│ 3", "│ 4"]
    for took, head in ((1999, "● Build it make"), (61_000, "● Build it make 1m01s")):
        drawn = EntryView(render_context()).body(
            replace(tool, started=1, finished=1 + took), Surroundings(), expanded=False
        )
        assert " ".join(lines_of(drawn)[0].split()) == head


def test_a_result_in_json_reads_as_an_outline():
    tool = made(
        "mcp__a__b", {}, '{"title": "Crash", "labels": ["bug", "ui"], "by": {"name": "x", "bot": null}}'
    )
    assert lines_of(body(tool, expanded=True))[1:] == [
        f"    │ {line}"
        for line in ("title: Crash", "labels:", "  - bug", "  - ui", "by:", "  name: x", "  bot: null")
    ]


@pytest.mark.parametrize("filler", ["", '"x"\n' * 3000], ids=["short", "long"])
def test_a_call_that_is_being_written_shows_its_path_and_its_newest_lines_wherever_it_is_cut(filler):
    content = filler + 'say "好"\nC:\\new\n\tlast'
    whole = json.dumps({"file_path": "/work/a.py", "content": content})
    for cut in range(len(whole) - 36, len(whole) + 1):
        written = so_far(UnfinishedCall(0, "write", whole[:cut]))
        assert "\n".join(written.last_lines)[-40:] in content
        assert not filler or len(written.last_lines) > 6
    reply = AssistantEntry("1:1", streaming=True, calls=(UnfinishedCall(0, "write", whole[:-3]),))
    rows = shown(reply)
    assert rows[0] == f"○ Writing a.py {content.count(chr(10)) + 1:,} lines"
    assert rows[-3:] == ['│ say "好"', "│ C:\\new", "│ las"]


def test_thinking_has_a_clock_and_its_older_lines_are_fainter():
    reply = AssistantEntry("1:1", thinking="one\ntwo\nthree\nfour", streaming=True, timing=Timing(1, 1000))
    assert shown(reply, now=5.0) == ["▸ Thinking… 4s", "│ two", "│ three", "│ four"]
    reds = [style_of(body(reply), text).color.triplet.red for text in ("two", "three", "four")]
    assert reds[0] < reds[1] < reds[2]


def test_the_figures_come_from_the_log():
    replies = entries(document("tools"), AssistantEntry)
    tally = replies[-1].tally
    assert tally.files == (FileChange("/work/notes.txt", 1, 1), FileChange("/work/new.py", 1))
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
    assert (row[:8], row[-13:]) == ("● Read …", "/deep/name.py")


def test_a_copy_of_a_side_by_side_diff_is_its_new_side():
    rows = rows_of(body(recorded("tools", "edit"), expanded=True), 170)[1:]
    assert [row.copy_text(0, None) for row in rows if row.copied] == ["one", "2", "three"]
