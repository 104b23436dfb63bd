"""A project's `.mcp.json`."""

import hashlib
import json
import os
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from dsh_tui.config.accepted import Accepted
from dsh_tui.config.command_files import read_text
from dsh_tui.config.files import Explained, Problem
from dsh_tui.config.paths import Paths, home_relative, project_folders
from dsh_tui.config.worktrees import project_of
from dsh_tui.mcp.servers import Server, check_name, foreign_server

_DECLINED = "declined "


@dataclass(slots=True)
class ProjectServers:
    file: Path
    project: Path
    digest: str = ""
    servers: dict[str, Server] = field(default_factory=dict)
    problems: dict[str, Problem] = field(default_factory=dict)
    """By server. The file's own has no name."""
    is_accepted: bool = False
    is_declined: bool = False


class ProjectFiles:
    """Its methods block."""

    def __init__(self, paths: Paths) -> None:
        self._accepted = Accepted(paths.state / "accepted-mcp.json")

    def read(self, directory: str | Path) -> ProjectServers | None:
        files = (folder / ".mcp.json" for folder in project_folders(directory))
        if (file := next(filter(os.path.lexists, files), None)) is None:
            return None
        found = ProjectServers(file, project_of(directory))
        try:
            text = read_text(file)
            entries = dict(json.loads(text)["mcpServers"])
        except Explained as error:
            found.problems[""] = error.problem
            return found
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            found.problems[""] = Problem("file.unreadable", {"file": home_relative(file), "cause": error})
            return found
        for name, entry in entries.items():
            try:
                check_name(name)
                server = foreign_server(entry)
                found.servers[name] = replace(
                    server, cwd=server.cwd or str(file.parent), project=str(found.project)
                )
            except Explained as error:
                found.problems[name] = error.problem
        found.digest = hashlib.sha256(text.encode()).hexdigest()
        found.is_accepted = self._accepted.has(found.project, found.digest)
        found.is_declined = self._accepted.has(found.project, _DECLINED + found.digest)
        return found

    def answer(self, found: ProjectServers, *, accepts: bool) -> None:
        """Raises Explained."""
        self._accepted.forget(found.project)
        self._accepted.add(found.project, found.digest if accepts else _DECLINED + found.digest)
