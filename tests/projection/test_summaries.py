"""The summaries that scripts read are those of the first release."""

import json

import pytest

from dsh_tui.document.entries import ToolEntry
from dsh_tui.projection.summaries import summary_of


@pytest.mark.parametrize(
    ("name", "arguments", "output", "summary"),
    [
        ("bash", {"command": "make", "description": "Build"}, "", "make"),
        ("job_output", {"job_id": "bash-1"}, "", "bash-1"),
        ("job_kill", {"job_id": "bash-1", "reason": "stuck"}, "", "bash-1 stuck"),
        ("job_list", {}, "(no jobs)", "(no jobs)"),
        ("interrupt_agent", {"agent_id": "a1"}, "", "a1"),
        ("schedule_delete", {"id": "s1"}, "", "s1"),
        ("run_code", {"code": "1", "description": "Count"}, "", "Count"),
        ("update_goal", {"goal_id": "g", "action": "complete"}, "", "complete"),
        ("get_goal", {}, '{"goal": {"objective": "Ship"}}', "Ship"),
        ("working_directory", {}, "/work", ""),
    ],
)
def test_a_summary(name, arguments, output, summary):
    assert summary_of(ToolEntry("t", "c", name, json.dumps(arguments), output=output)) == summary
