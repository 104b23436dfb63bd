"""What a tool call would do, whole, for the person who has to approve it."""

import json
from dataclasses import dataclass

from dsh_tui.document.entries import ToolEntry
from dsh_tui.projection.card_model import ChangedFile
from dsh_tui.projection.diff import Diff, diff_lines
from dsh_tui.projection.patch import changed_file
from dsh_tui.projection.wire import Node

# The card's heading already says these.
_IN_THE_REASON = ("description", "justification", "sandbox_permissions")
SHELLS = {"bash": "bash", "pwsh": "powershell", "tty_run": "bash", "tty_open": "bash"}
_ON_A_HOST = ("orca_run", "orca_launch")


@dataclass(frozen=True, slots=True)
class Preview:
    command: str = ""
    language: str = ""
    diff: Diff | None = None
    files: tuple[ChangedFile, ...] = ()
    content: str = ""
    """Of a file, whose path is the language."""
    arguments: str = ""
    """Every argument that the command or the diff does not show."""


def overwritten_path(tool: ToolEntry) -> str:
    """The file whose present content `preview` needs, if any."""
    return Node.parse(tool.arguments)["file_path"].text if tool.name == "write" else ""


def _as_whole_lines(old: str, new: str) -> tuple[str, str]:
    """An edit's texts are fragments, so how one ends says nothing of the file's end."""
    if old.endswith("\n") == new.endswith("\n") or not new:
        return old, new
    return f"{old}\n", f"{new}\n"


def preview(tool: ToolEntry, present: str = "", rehearsed: object = None) -> Preview:
    """`rehearsed` has the files that a dry run says it would change."""
    arguments = Node.parse(tool.arguments)

    def rest(*shown: str) -> str:
        return describe_arguments(arguments, (*shown, *_IN_THE_REASON))

    match tool.name, arguments.raw:
        case name, {"command": str(command)} if name in SHELLS:
            return Preview(command, SHELLS[name], arguments=rest("command"))
        case "edit", {"file_path": str(path), "old_string": str(old), "new_string": str(new)}:
            diff = Diff(path, diff_lines(*_as_whole_lines(old, new)))
            return Preview(diff=diff, arguments=rest("file_path", "old_string", "new_string"))
        case "write", {"file_path": str(path), "content": str(content)}:
            return Preview(
                diff=Diff(path, diff_lines(present, content, 1)), arguments=rest("file_path", "content")
            )
        case "sftp_write", {"path": str(path), "content": str(content)}:
            # Not as a diff, which would claim that nothing is removed.
            return Preview(
                arguments=f"path: {path}\n{rest('path', 'content', 'book')}".strip(),
                content=content,
                language=path,
            )
        case name, {"command": str(command)} if name in _ON_A_HOST:
            return Preview(command, "bash", arguments=rest("command", "host", "workdir", "session"))
        case "orca_patch", {"patch": str(patch)}:
            files = tuple(map(changed_file, Node(rehearsed)))
            return Preview(files=files) if files else Preview(language="a.diff", content=patch)
        case "orca_stop" | "orca_rollback", dict():
            return Preview(arguments=rest("host", "session", "patch_id", "force"))
        case "sftp_copy" | "sftp_sync", dict():
            # The reason has both paths, the local one in full.
            return Preview()
        case name, dict() if name.startswith(("sftp_", "orca_")):
            return Preview(arguments=rest("book", "host"))
        case "tty_send", dict():
            # The reason has every byte, with the keys' own.
            return Preview(arguments=rest("data", "keys", "sid"))
    return Preview(arguments=describe_arguments(arguments) or tool.arguments)


def describe_arguments(arguments: Node, without: tuple[str, ...] = ()) -> str:
    """One `name: value` for each argument, with strings as they are."""
    return "\n".join(
        f"{name}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for name, value in arguments.fields.items()
        if name not in without
    )
