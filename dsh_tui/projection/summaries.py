"""A tool call in a few words, for scripts. Unlike a card, it names ids, and its rules do not change."""

from fnmatch import fnmatchcase

from dsh_tui.document.entries import ToolEntry
from dsh_tui.projection.cards import card_for, first_telling_argument
from dsh_tui.projection.wire import Node

_BY_ARGUMENTS = {
    "skill": ("name",),
    "*_goal": ("action", "objective", "blocked_reason"),
    "job_*": ("job_id", "reason"),
    "schedule_*": ("title", "id"),
    "send_message": ("message",),
}
_BY_ANY_ARGUMENT = ("job_output", "interrupt_agent", "list_agents", "working_directory")


def summary_of(tool: ToolEntry) -> str:
    arguments = Node.parse(tool.arguments)
    if tool.name in _BY_ANY_ARGUMENT:
        return arguments["job_id"].text or first_telling_argument(arguments)
    for pattern, names in _BY_ARGUMENTS.items():
        if fnmatchcase(tool.name, pattern):
            asked = " ".join(filter(None, (arguments[name].text for name in names)))
            answer = Node.parse(tool.output)["goal"]["objective"].text or tool.output.partition("\n")[0]
            return asked or answer or first_telling_argument(arguments)
    card = card_for(tool)
    return card.subject or card.description
