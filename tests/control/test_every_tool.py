"""Every tool of every mode is called for real, and its card has to read as words for a person."""

import re

import pytest
from PIL import Image

from dsh_tui.demo.model import Reply
from dsh_tui.document.entries import ContextEntry, ToolEntry
from dsh_tui.view.transcript.entries import EntryView
from dsh_tui.view.transcript.surroundings import Surroundings
from tests.support.drawing import lines_of
from tests.support.frames import entries
from tests.support.playbook import question
from tests.support.ui import ENTER, window

pytestmark = [pytest.mark.shares_dsh, pytest.mark.needs("bwrap")]

UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
NOT_FOR_PEOPLE = re.compile(
    rf'{UUID}|\{{\s*"|^\W*"\w+":\s|</?[a-z_-]+[ >]|\[(?:sandbox|status|exit)'
    r"|\b[a-z]+-[0-9a-f]{16}|Context from|\\n"
)
SHELL = {"description": "Say it", "command": "echo said"}
AGENT = {"description": "Look around", "prompt": "child"}
CALLS = [
    ("write", {"file_path": "a.txt", "content": "one\n"}),
    ("write", {"file_path": "a.txt", "content": "one\n"}),
    ("write", {"file_path": "/denied.txt", "content": "x"}),
    ("read", {"file_path": "a.txt"}),
    ("read", {"file_path": "empty.txt"}),
    ("read", {"file_path": "."}),
    ("edit", {"file_path": "a.txt", "old_string": "one", "new_string": "two"}),
    ("edit", {"file_path": "a.txt", "old_string": "absent", "new_string": "two"}),
    ("read_image", {"file_path": "dot.png"}),
    *[("glob", {"pattern": "*.none"})] * 4,
    ("grep", {"pattern": "two"}),
    ("grep", {"pattern": "absent"}),
    ("bash", SHELL),
    ("bash", {"description": "Go too far", "command": "touch /denied"}),
    ("bash", {"description": "Serve", "command": "echo up; sleep 3", "run_in_background": True}),
    ("job_list", {}),
    ("job_output", {"job_id": "JOB"}),
    ("job_kill", {"job_id": "JOB"}),
    ("present", {"files": [{"path": "a.txt"}]}),
    ("todo_write", {"todos": [{"content": "First", "status": "completed"}]}),
    ("skill", {"name": "tui"}),
    ("get_goal", {}),
    ("create_goal", {"objective": "Tidy up"}),
    ("get_goal", {}),
    ("update_goal", {"goal_id": "GOAL", "revision": 1, "action": "complete"}),
    ("subagent", AGENT),
    ("list_agents", {}),
    ("send_message", {"agent_id": "AGENT", "message": "Go on"}),
    ("interrupt_agent", {"agent_id": "AGENT"}),
    ("subagent_fork", AGENT),
    ("workflow", {"script": 'return await agent("child")', "meta": {"name": "survey", "description": "Ask"}}),
    (
        "workflow",
        {"script": "return 1", "meta": {"name": "late", "description": "L"}, "run_in_background": True},
    ),
    ("working_directory", {}),
    ("web_fetch", {"url": "ftp:nowhere"}),
    ("web_search", {"queries": []}),
    ("exit_plan_mode", {"plan": "# The plan"}),
    ("ask_user_question", {"questions": [question("q", "Which?", "This", "That")]}),
    ("tty_open", {}),
    ("tty_list", {}),
    ("tty_send", {"sid": "TAB", "data": "echo typed\n"}),
    ("tty_expect", {"sid": "TAB", "pattern": "typed", "timeoutSec": 1}),
    ("tty_capture", {"sid": "TAB"}),
    ("tty_screen", {"sid": "TAB"}),
    ("tty_close", {"sid": "TAB"}),
    ("tty_run", {"command": "echo ran"}),
    (
        "run_code",
        {"description": "Count", "code": 'await tools.read({file_path: "empty.txt"}); return {n: 1}'},
    ),
    ("cordis_inspect_list", {}),
    ("cordis_inspect_query", {"platform": "host", "provider": "none", "method": "none"}),
    ("plugin_manager", {"action": "list_plugins", "limit": 2}),
]
IDS = {
    "JOB": r"started background job (\w+-\w+)",
    "GOAL": rf"(goal-{UUID})",
    "AGENT": rf"subagent ((?:session-)?{UUID})",
    "TAB": r"Opened: (\w+)",
}


class Caller:
    """A model that calls, one after the other, each of the tools that it is offered."""

    def __init__(self):
        self.offered = set()
        self.left = None
        self.is_done = False

    def __call__(self, request):
        if request.is_side_call or any(text.startswith("child") for text, _ in request.newest_first()):
            return Reply("A child's answer.")
        if self.left is None:
            self.offered = {tool["name"] for tool in request.body["tools"]}
            self.left = [(name, arguments) for name, arguments in CALLS if name in self.offered]
        if not self.left:
            self.is_done = True
            return Reply("All called.")
        name, arguments = self.left.pop(0)
        said = str(request.body["messages"])
        found = {mark: next(iter(re.findall(pattern, said)), mark) for mark, pattern in IDS.items()}
        return Reply(tools=[(name, {key: found.get(str(value), value) for key, value in arguments.items()})])


@pytest.mark.parametrize(
    ("mode", "language"), [("standard", "zh"), ("cordis", "en"), ("ptc", "en"), ("minimal", "en")]
)
async def test_no_card_shows_a_tools_name_raw_data_or_a_note_for_the_model(world, mode, language):
    (world.project / "empty.txt").touch()
    Image.new("RGB", (2, 2)).save(world.project / "dot.png")
    world.book.script = caller = Caller()
    async with window(world, f"--lang {language}", size=(120, 40)) as ui:
        await ui.keys(f"/mode {mode}", ENTER, "go", ENTER)
        while True:
            await ui.until(lambda: ui.chat.cards.card or caller.is_done)
            if not ui.chat.cards.card:
                break
            await ui.card()
            await ui.keys("1", ENTER)
        await ui.idle()
        document = ui.current.document
        context = ui.app.context
    calls = entries(document, ToolEntry)
    assert caller.offered <= {tool.name for tool in calls}
    assert [tool.name for tool in calls if any(f'"{mark}"' in tool.arguments for mark in IDS)] == []
    around = Surroundings(str(world.project))
    for entry in (*calls, *entries(document, ContextEntry)):
        closed, opened = (
            lines_of(EntryView(context).body(entry, around, expanded=expanded), 200)
            for expanded in (False, True)
        )
        if isinstance(entry, ToolEntry):
            assert f"did.{entry.name}" in context.words
            assert closed[0].split()[1] != entry.name
            if entry.name in ("run_code", "cordis_inspect_list", "skill"):
                # What these show is code, or documentation that has some.
                opened = opened[-1:]
        for line in (*closed, *opened):
            assert not NOT_FOR_PEOPLE.search(line), (entry, line)
