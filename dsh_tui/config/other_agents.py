"""Where the other agents keep their files. It imports little, as each start looks there."""

import os
from collections.abc import Mapping
from pathlib import Path

from dsh_tui.config.paths import claude_home, expanded

NAMES = {"claude": "Claude Code", "codex": "Codex", "opencode": "opencode"}


def homes(environment: Mapping[str, str]) -> dict[str, Path]:
    home = Path(environment.get("HOME") or Path.home())
    return {
        "claude": claude_home(environment),
        "codex": expanded(environment.get("CODEX_HOME") or home / ".codex"),
        "opencode": expanded(environment.get("XDG_CONFIG_HOME") or home / ".config") / "opencode",
    }


def global_instructions(environment: Mapping[str, str]) -> dict[str, Path]:
    """Blocks. For each agent that has some, the file that it reads in every project."""
    names = {"claude": ["CLAUDE.md"], "codex": ["AGENTS.override.md", "AGENTS.md"], "opencode": ["AGENTS.md"]}
    files = {tool: [home / name for name in names[tool]] for tool, home in homes(environment).items()}
    found = {
        tool: [one for one in paths if os.path.isfile(one) and os.path.getsize(one)]
        for tool, paths in files.items()
    }
    return {tool: paths[0] for tool, paths in found.items() if paths}
