"""What a tool call's card says, as plain data."""

from dataclasses import dataclass

from dsh_tui.document.entries import ToolEntry
from dsh_tui.projection.preview import describe_arguments
from dsh_tui.projection.wire import Node

# The argument that says most about a call, by the names that tools commonly use.
_SUBJECTS = ("command", "pattern", "file_path", "path", "url", "query", "description", "name")


@dataclass(frozen=True, slots=True)
class ToolCard:
    subject: str
    arguments: str
    output: str


def card_for(tool: ToolEntry) -> ToolCard:
    arguments = Node.parse(tool.arguments)
    texts = [
        *(arguments[name].text for name in _SUBJECTS),
        *(Node(value).text for value in arguments.fields.values()),
    ]
    described = describe_arguments(arguments) if isinstance(arguments.raw, dict) else tool.arguments
    return ToolCard(next(filter(None, texts), ""), described, tool.output.rstrip("\n"))
