"""Reading each agent's files. Nothing here writes."""

import json
import os
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dsh_tui.config.command_files import markdown_in, read_text
from dsh_tui.config.files import Explained, Problem, problem
from dsh_tui.git.run import GitError, git_command, git_environment
from dsh_tui.importing.found import Folder, Found, TheirRule, TheirServer, items, table
from dsh_tui.importing.permissions import claude_rule, codex_rules, left_out, tool_rule
from dsh_tui.rules.judging import Source
from dsh_tui.rules.rule import Effect


def read_claude(home: Path, project: Path, environment: Mapping[str, str]) -> Found:
    found = Found(commands=[Folder(home / "commands")], skills=[Folder(home / "skills")])
    record = found.table_in(
        (home if environment.get("CLAUDE_CONFIG_DIR") else home.parent) / ".claude.json", json.loads
    )
    found.servers += [TheirServer(*one) for one in table(record, "mcpServers").items()]
    found.servers += [
        TheirServer(*one, True) for one in table(record, "projects", str(project), "mcpServers").items()
    ]
    files = [(home / "settings.json", Source.USER)]
    if (shared := project / ".claude") != home:
        found.commands.append(Folder(shared / "commands", True))
        found.skills.append(Folder(shared / "skills", True))
        own = shared / "settings.local.json"
        files += [
            (shared / "settings.json", Source.PROJECT),
            (own, Source.PROJECT if _is_tracked(own, project) else Source.HERE),
        ]
    for path, source in files:
        settings = found.table_in(path, json.loads)
        for effect in Effect:
            texts = map(str, items(table(settings, "permissions").get(effect)))
            found.rules += [
                claude_rule(text, effect, source, home if source is Source.USER else None) for text in texts
            ]
        _leave(
            found,
            settings,
            hooks="import.hooks",
            statusLine="import.hooks",
            enabledPlugins="import.no_place",
            env="import.env",
        )
        _leave(found, table(settings, "permissions"), defaultMode="import.a_default")
    _leave_agents(found, home / "agents", shared / "agents")
    return found


def read_codex(home: Path, project: Path, _: Mapping[str, str]) -> Found:
    found = Found(commands=[Folder(home / "prompts")], skills=[Folder(home / "skills")])
    settings = found.table_in(home / "config.toml")
    found.servers += [TheirServer(*one) for one in table(settings, "mcp_servers").items()]
    _leave(found, settings, notify="import.hooks", hooks="import.hooks", approval_policy="import.a_default")
    folders = {project / ".codex": Source.PROJECT} | {home: Source.USER}
    if len(folders) > 1:
        _leave(found, found.table_in(project / ".codex/config.toml"), mcp_servers="import.projects_servers")
    for folder, source in folders.items():
        for path in sorted(folder.glob("rules/*.rules")):
            try:
                found.rules += codex_rules(read_text(path), source)
            except Explained as error:
                found.left.append((path.name, error.problem))
            except (SyntaxError, RecursionError, MemoryError) as error:
                found.left.append((path.name, problem("file.unreadable", path, cause=error)))
    return found


def read_opencode(home: Path, project: Path, _: Mapping[str, str]) -> Found:
    import json5

    found = Found()
    for folder, is_shared in ((home, False), (project / ".opencode", True)):
        found.commands += [Folder(folder / name, is_shared) for name in ("commands", "command")]
        found.skills += [Folder(folder / name, is_shared) for name in ("skills", "skill")]
        _leave_agents(found, folder / "agents", folder / "agent")
    for folder, source in ((home, Source.USER), (project, Source.PROJECT)):
        for name in ("opencode.json", "opencode.jsonc"):
            settings = found.table_in(folder / name, json5.loads)
            found.rules += _opencode_rules(settings, source)
            _leave(
                found,
                settings,
                command="import.inline_commands",
                instructions="import.no_place",
                plugin="import.no_place",
            )
            if source is Source.USER:
                servers = table(settings, "mcp", "servers") or table(settings, "mcp")
                found.servers += [TheirServer(*one) for one in servers.items()]
            else:
                _leave(found, settings, mcp="import.projects_servers")
    return found


def _opencode_rules(settings: dict[str, Any], source: Source) -> list[TheirRule]:
    listed = [
        (one.get("action"), one.get("resource", "*"), one.get("effect"))
        for one in map(table, items(settings.get("permissions")))
    ]
    for tool, given in table(settings, "permission").items():
        listed += [(tool, pattern, effect) for pattern, effect in (table(given) or {"*": given}).items()]
    excepted = {str(tool) for tool, _, effect in listed if effect == Effect.ALLOW}

    def rule(tool: str, pattern: str, effect: Effect) -> TheirRule:
        # There, the last match wins. Here, a rule for everything would beat each that allows.
        is_a_default = pattern == "*" and (
            tool in excepted or (tool in ("bash", "shell") and effect is Effect.ASK)
        )
        if is_a_default and effect is not Effect.ALLOW:
            return left_out(f"{tool} *", effect, source, "import.a_default")
        return tool_rule(f"{tool} {pattern}", effect, source, tool, pattern)

    return [
        rule(str(tool), str(pattern), Effect(effect))
        for tool, pattern, effect in listed
        if effect in list(Effect)
    ]


def _is_tracked(path: Path, project: Path) -> bool:
    """Then it has come with the clone."""
    if not (path.exists() and os.path.lexists(project / ".git")):
        return False
    try:
        command = [*git_command(str(project)), "ls-files", "--", ".claude"]
        listed = subprocess.check_output(
            command, cwd=project, env=git_environment(os.environ), stderr=subprocess.DEVNULL
        )
    except (GitError, OSError, subprocess.CalledProcessError):
        return True
    return not {b".claude", b".claude/settings.local.json"}.isdisjoint(listed.splitlines())


def _leave(found: Found, settings: dict[str, Any], **reasons: str) -> None:
    found.left += [(name, Problem(why)) for name, why in reasons.items() if settings.get(name)]


def _leave_agents(found: Found, *folders: Path) -> None:
    files = dict.fromkeys(os.path.realpath(path) for folder in folders for path in markdown_in(folder))
    found.left += [(f"agents/{Path(path).name}", Problem("import.agents")) for path in files]


READERS = {"claude": read_claude, "codex": read_codex, "opencode": read_opencode}
