import pytest

from dsh_tui.document.entries import (
    ApprovalEntry,
    AssistantEntry,
    CompactionEntry,
    ContextEntry,
    Ending,
    GoalEntry,
    Level,
    NoticeEntry,
    Outcome,
    Progress,
    RetryEntry,
    Todo,
    ToolEntry,
    UnfinishedCall,
    UserEntry,
    Verdict,
)
from dsh_tui.projection.fold import RULES, HeldElsewhere, Measured, Notice, fold, replay
from tests.support.frames import SCENES, document, entries, frames, log, through


def tool(doc, name):
    return next(entry for entry in entries(doc, ToolEntry) if entry.name == name)


def last(doc):
    return next(reversed(doc.entries))


def test_every_rule_has_a_recorded_event():
    recorded = {frame["event"]["type"] for scene in SCENES for frame in log(scene)}
    assert set(RULES) <= recorded


def test_a_snapshot_names_the_session_and_its_directory():
    session = replay(frames("chat")[:1]).session
    assert (session.id, session.cwd) == (frames("chat")[0]["header"]["id"], "/work")


def test_a_typed_message_becomes_a_user_entry_with_its_request_id():
    first = entries(document("chat"), UserEntry)[0]
    assert (first.id, first.text) == (f"u{first.seq}", "Say hello")
    assert len(first.request_id) == 36


def test_the_routine_snapshots_stay_hidden():
    assert [type(entry) for entry in document("chat").entries] == [UserEntry, AssistantEntry] * 2


def test_injected_context_is_one_entry_per_kind():
    found = {entry.kind: entry.parts for entry in entries(document("context"), ContextEntry)}
    assert list(found) == ["agent-instructions", "working-directory"]
    assert "Be brief." in found["agent-instructions"][0]
    assert "Be briefer." in found["agent-instructions"][1]


def test_a_turn_runs_from_its_start_to_its_end():
    assert document("chat", '"turn/start"').turn.running
    assert not document("chat", '"turn/end"').turn.running


def test_chunks_grow_a_streaming_reply():
    reply = last(document("chat", "text-delta", 2))
    assert (reply.id, reply.streaming) == ("1:1", True)
    assert (reply.thinking, reply.text) == ("A greeting is due.", "Hello, **wor")


def test_a_reply_names_the_tool_whose_arguments_are_being_written():
    assert last(document("tools", "tool-call-delta", 2)).calls == (
        UnfinishedCall(1, "read", '{"file_path": "notes.txt"}'),
    )


def test_the_committed_message_replaces_the_stream_under_the_same_id():
    [reply] = entries(document("chat", '"turn/end"'), AssistantEntry)
    assert (reply.id, reply.text, reply.streaming, reply.outcome) == ("1:1", "Hello, **world**.", False, None)
    assert reply.usage.output == 8
    timing = reply.timing
    assert 0 < timing.started < timing.first_token < timing.thinking_ended < timing.finished


def test_a_reply_updates_the_context_in_use():
    doc = document("chat")
    assert doc.session.context_used == last(doc).usage.total
    assert doc.session.context_window == 1_000_000


def test_a_failed_attempt_discards_its_text():
    assert last(document("retry", "text-delta")).text == "Half a rep"
    assert entries(document("retry", '"assistant/attempt"'), AssistantEntry) == []


def test_a_retry_announces_its_attempt_wait_and_cause():
    event = through("retry", '"llm/retry"')[-1]["event"]
    retry = last(document("retry", '"llm/retry"'))
    assert (retry.attempt, retry.limit, retry.cause, retry.waiting) == (
        1,
        5,
        "The server is overloaded",
        True,
    )
    assert retry.due == event["time"] + int(event["data"]["delayMs"])


def test_retries_of_one_step_share_an_entry_above_the_reply():
    _, retry, reply = document("retry").entries
    assert isinstance(retry, RetryEntry)
    assert (retry.attempt, retry.waiting, reply.text) == (2, False, "A whole reply.")


def test_a_tool_runs_until_its_result():
    running = tool(document("tools", '"tool/call"'), "read")
    assert (running.id, running.state) == ("tool:1:1:call_1", Progress.RUNNING)
    assert running.arguments == '{"file_path": "notes.txt"}'
    done = tool(document("tools"), "read")
    assert (done.id, done.state, done.meta["totalLines"]) == (running.id, Progress.DONE, 3)
    assert "2: two" in done.output


def test_an_error_result_fails_the_tool():
    failed = [entry for entry in entries(document("tools"), ToolEntry) if entry.state is Progress.FAILED]
    assert [entry.error_code for entry in failed] == ["FS_NOT_FOUND"]


def test_a_repeated_call_id_gives_separate_entries():
    calls = entries(document("repeated_ids"), ToolEntry)
    assert [(call.call_id, call.state) for call in calls] == [("call_0", Progress.DONE)] * 2


def test_a_running_command_knows_its_job():
    assert tool(document("tools", "job/registered"), "bash").job_id.startswith("bash-")


def test_only_a_job_that_ended_with_zero_exited_cleanly():
    assert tool(document("approvals"), "bash").exited_cleanly
    assert not tool(document("tools"), "bash").exited_cleanly


def test_presented_files_belong_to_their_call():
    assert tool(document("tools"), "present").presented == ("/work/notes.txt",)


def test_a_nested_call_is_a_tool_under_its_sub_call_id():
    running = document("nested", "ptc-dispatch-start").running_tool("call_1:ptc:1")
    assert (running.name, running.arguments, running.nested) == ("glob", '{"pattern": "*"}', True)
    assert tool(document("nested"), "glob").output == "No files found"


def test_a_subagent_belongs_to_the_call_that_started_it():
    started = tool(document("subagent"), "subagent")
    [child] = started.children
    assert child.label == "Counter"
    assert child.session_id in started.output


def test_a_workflow_lists_its_agents_and_how_they_ended():
    assert [child.outcome for child in tool(document("workflow", "agent-start"), "workflow").children] == [""]
    [child] = tool(document("workflow"), "workflow").children
    assert (child.label, child.outcome) == ("Greeter", "completed")


def test_the_wait_for_approval_is_not_the_tools_time():
    decided = through("approvals", "approval/decided")[-1]["event"]["time"]
    assert tool(document("approvals", "approval/asked"), "bash").started == 0
    assert tool(document("approvals"), "bash").started == decided


def test_an_approval_waits_and_then_holds_its_verdict():
    asked = last(document("approvals", "approval/asked"))
    assert (asked.tool, asked.verdict) == ("bash", Verdict.WAITING)
    assert (asked.access, asked.reason) == ("danger-full-access", "Needs the network.")
    verdicts = [entry.verdict for entry in entries(document("approvals"), ApprovalEntry)]
    assert verdicts == [Verdict.ALLOWED, Verdict.REJECTED, Verdict.WITHDRAWN]


@pytest.mark.parametrize(
    ("scene", "text", "ending"),
    [
        ("interrupted", "Starting to", Ending.INTERRUPTED),
        ("token_limit", "It was a dark and", Ending.TOKEN_LIMIT),
    ],
)
def test_a_turn_that_stops_early_says_so_on_its_last_reply(scene, text, ending):
    reply = last(document(scene))
    assert (reply.text, reply.outcome) == (text, Outcome(ending))


@pytest.mark.parametrize(
    ("scene", "outcome"),
    [
        ("failed", Outcome(Ending.FAILED, "no such model", "INVALID_REQUEST")),
        ("blocked", Outcome(Ending.BLOCKED)),
        ("interrupted_tool", Outcome(Ending.INTERRUPTED)),
        ("crashed", Outcome(Ending.CRASHED)),
        ("forked", Outcome(Ending.FORKED)),
    ],
)
def test_a_turn_that_does_not_end_on_a_reply_says_so_in_a_notice(scene, outcome):
    notice = last(document(scene))
    assert isinstance(notice, NoticeEntry)
    assert notice.outcome == outcome


@pytest.mark.parametrize("scene", ["interrupted_tool", "crashed", "forked"])
def test_a_call_that_was_cut_off_is_stopped_rather_than_failed(scene):
    assert tool(document(scene), "bash").state is Progress.STOPPED


def test_a_call_whose_turn_ended_without_a_result_stops():
    doc = replay(frame for frame in log("interrupted_tool") if frame["event"]["type"] != "tool/result")
    assert tool(doc, "bash").state is Progress.STOPPED
    assert doc.unsettled == ()


def test_the_inbox_follows_its_splices_and_outlives_an_interrupt():
    assert [item.text for item in document("interrupted", "inbox/spliced").session.waiting] == ["Stall"]
    assert document("interrupted", '"user/message"').session.waiting == ()
    waiting = document("interrupted").session.waiting
    assert [item.text for item in waiting] == ["A steering message", "A queued message"]


def test_a_compaction_keeps_the_history_and_hides_its_checkpoint():
    assert last(document("compaction", "compaction/start")).state is Progress.RUNNING
    doc = document("compaction")
    [compaction] = entries(doc, CompactionEntry)
    assert (compaction.state, compaction.summary) == (Progress.DONE, "Little.")
    assert compaction.tokens > 0
    assert [entry.text for entry in entries(doc, UserEntry)] == ["Write a lot", "And a little"]
    assert entries(doc, ContextEntry) == []


def test_a_goal_counts_rounds_is_blocked_and_is_cleared():
    assert document("goal", '"goal/change"').goal == GoalEntry("Ship it", "active", 0, 1)
    assert document("goal", '"turn/end"', 2).goal.rounds == 1
    assert "limit" in document("goal", '"goal/change"', 2).goal.blocked_reason
    assert document("goal").goal is None


def test_a_todo_list_is_replaced_whole():
    assert document("todos").todo.items == (Todo("Read", "completed"), Todo("Write", "in_progress"))


def test_plan_mode_is_entered_and_left():
    assert document("plan", '"plan/mode"').session.planning
    assert not document("plan").session.planning


def test_the_permission_preset_follows_the_log():
    assert document("chat").session.permission == "workspace-write"
    assert document("joined").session.permission == "read-only"


def test_the_newest_title_wins():
    assert document("chat", '"session/title"').session.title == "Say hello"
    assert document("chat").session.title == "Scripted title"


def test_a_command_and_its_answer_are_notices():
    run, done = document("plan", "command/done").entries
    assert (run.text, run.is_command, done.level) == ("/plan", True, Level.INFO)
    assert done.text.startswith("Plan mode on")


def test_the_directory_follows_the_agent():
    assert document("context").session.cwd == "/work/sub"


def test_a_request_names_the_model_and_effort():
    session = document("chat").session
    assert (session.provider, session.model, session.effort) == (
        "deepseek-official",
        "deepseek-flash",
        "high",
    )


def test_a_selection_changes_the_model_before_any_request():
    assert document("model").session.effort == "max"


def test_joining_a_reply_in_flight_shows_its_text_so_far():
    reply = last(replay(frames("joined")[:1]))
    assert (reply.id, reply.thinking, reply.text, reply.streaming) == ("1:1", "Hmm.", "First half, ", True)
    assert document("joined", "second half").entries.get("1:1").text == "First half, second half."


def test_a_window_that_starts_mid_turn_is_running_and_keeps_a_result_without_its_call():
    events = log("tools")
    start = next(index for index, frame in enumerate(events) if frame["event"]["type"] == "tool/result")
    doc = replay(events[start : start + 1])
    [orphan] = doc.entries
    assert (orphan.id, orphan.state) == ("tool:1:1:call_1", Progress.DONE)
    assert doc.turn.running
    assert doc.window.has_older


def test_an_unknown_event_only_moves_the_window():
    doc = document("chat")
    after = fold(doc, {"type": "event", "event": {"type": "new/thing", "seq": 999, "time": 1, "data": {}}})
    assert (after.entries, after.window.last_seq) == (doc.entries, 999)


def test_an_event_that_is_already_folded_is_skipped():
    assert replay(log("context"), document("context")) == document("context")


def test_a_local_notice_stays_below_the_reply_that_it_interrupted():
    before = through("chat", "text-delta")
    doc = replay([*before, Notice("1", "Oops", Level.ERROR), *through("chat", '"turn/end"')[len(before) :]])
    assert [entry.id for entry in doc.entries][1:] == ["1:1", "local:1"]


def test_a_measurement_replaces_the_estimate_of_the_context():
    pressure = {"contextWindow": 100, "pressureTokens": 80, "projectedTokens": 20}
    session = fold(document("chat"), Measured({"contextPressure": pressure})).session
    assert (session.context_used, session.context_window) == (20, 100)


def test_a_turn_running_in_another_window_is_not_called_a_crash():
    assert last(fold(document("crashed"), HeldElsewhere())).outcome == Outcome(Ending.ELSEWHERE)


def test_the_mode_follows_its_selection():
    assert document("minimal").session.mode == "minimal"
