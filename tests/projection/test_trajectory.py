import pytest

from dsh_tui.projection.trajectory import fork_point, injected, matching, placed, record_of
from tests.support.frames import log


def records(scene):
    return placed(map(record_of, log(scene)))


@pytest.mark.parametrize(
    ("scene", "query", "expected"),
    [
        ("tools", "tool:GREP", [("tool/call", "grep"), ("tool/result", "grep")]),
        ("tools", "err:", [("tool/result", "bash"), ("tool/result", "read")]),
        ("tools", "err: missing.txt", [("tool/result", "read")]),
        ("approvals", "turn:2 kind:approval/", [("approval/asked", "bash"), ("approval/decided", "")]),
        ("failed", "err:", [("assistant/attempt", ""), ("turn/end", "")]),
    ],
)
def test_the_filter(scene, query, expected):
    assert [(record.type, record.tool) for record in matching(records(scene), query)] == expected


def test_injected_context_includes_what_the_transcript_hides():
    kinds = injected(records("context"))
    assert {"runtime-context", "time-context", "system-prompt"} < set(kinds)
    assert "Be brief." in kinds["agent-instructions"][0]


def test_a_fork_cuts_at_the_end_of_a_step_or_a_turn():
    events = [frame["event"] for frame in log("approvals")]

    def seqs(kind):
        return [event["seq"] for event in events if event["type"] == kind]

    typed = [
        event["seq"]
        for event in events
        if event["type"] == "user/message" and "rpcId" in event["data"]["source"]
    ]
    assert fork_point(log("approvals"), typed[0], before=True) is None
    assert fork_point(log("approvals"), typed[1], before=True) == seqs("turn/end")[0]
    assert fork_point(log("approvals"), seqs("tool/result")[0], before=False) == seqs("step/end")[0]
    assert fork_point(log("approvals"), seqs("assistant/message")[1], before=False) == seqs("turn/end")[0]
