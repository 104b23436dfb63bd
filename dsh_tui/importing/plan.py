"""What an import will do, and doing it. Nothing of ours is overwritten, and nothing of theirs is changed."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum, auto
from functools import partial
from pathlib import Path

import msgspec

from dsh_tui.config.catalog import Catalog
from dsh_tui.config.command_files import KEPT_FROM_FILES, markdown_in, name_for, read_text
from dsh_tui.config.files import Explained, Problem, problem
from dsh_tui.config.other_agents import global_instructions, homes
from dsh_tui.config.paths import Paths, home_relative, top_of
from dsh_tui.config.worktrees import project_of
from dsh_tui.importing.found import Folder, Found, Kind, TheirRule, TheirServer
from dsh_tui.importing.permissions import without_widening
from dsh_tui.importing.readers import READERS
from dsh_tui.importing.skills import FILE, copy_skill, skill_in
from dsh_tui.instructions.imports import imports_in
from dsh_tui.mcp.servers import Server, ServerFile, check_name, foreign_server
from dsh_tui.rules.judging import Rule, Source
from dsh_tui.rules.rule import Effect
from dsh_tui.rules.store import RuleStore
from dsh_tui.runtime.launch import dsh_home


class Fate(StrEnum):
    TAKE = auto()
    TAKEN = auto()
    HAVE = auto()
    LEAVE = auto()
    FAILED = auto()


@dataclass(frozen=True, slots=True)
class Step:
    kind: Kind
    name: str
    fate: Fate
    target: Path | None = None
    remark: Problem | None = None
    take: Callable[[], object] | None = None
    tool: str = ""


class Importer:
    """Its methods block."""

    def __init__(self, paths: Paths, environment: Mapping[str, str], directory: Path, words: Catalog) -> None:
        self._paths = paths
        self._environment = environment
        self._directory = directory
        self._top = top_of(directory)
        self._home = dsh_home(environment).expanduser()
        self._servers = ServerFile(paths)
        self._rules = RuleStore(paths, words)
        self._texts: dict[Path, str] = {}
        """The files that the plan so far would make."""
        self._known_servers: dict[str, Server | None] = {}
        self._known_rules: set[Rule] = set()

    def plan(self, tools: Sequence[str]) -> list[Step]:
        own, broken = self._servers.read()
        self._texts = {}
        self._known_servers = {**dict.fromkeys(broken), **own}
        self._known_rules = {
            Rule(rule.effect, rule.text, rule.source) for rule in self._rules.read(str(self._directory)).rules
        }
        steps = []
        for tool in tools:
            found = READERS[tool](homes(self._environment)[tool], self._top, self._environment)
            steps += [replace(step, tool=tool) for step in self._steps(tool, found)]
        return steps

    def _steps(self, tool: str, found: Found) -> Iterator[Step]:
        if path := global_instructions(self._environment).get(tool):
            yield _tried(Kind.INSTRUCTIONS, home_relative(path), partial(self._instructions, path))
        for folder in found.commands:
            for path in markdown_in(folder.path):
                if (name := name_for(path.stem)) in KEPT_FROM_FILES:
                    yield Step(Kind.COMMAND, f"/{name}", Fate.LEAVE, remark=Problem("import.name_taken"))
                    continue
                # Claude Code's are read where they are.
                in_place = Step(Kind.COMMAND, f"/{name}", Fate.HAVE, path)
                yield (
                    in_place
                    if tool == "claude"
                    else _tried(Kind.COMMAND, f"/{name}", partial(self._command, folder, path))
                )
        for folder in found.skills:
            for path in sorted(folder.path.glob(f"[!.]*/{FILE}")):
                yield _tried(Kind.SKILL, path.parent.name, partial(self._skill, folder, path.parent))
        yield from (_tried(Kind.SERVER, one.name, partial(self._server, one)) for one in found.servers)
        yield from map(self._rule, without_widening(found.rules))
        yield from (Step(Kind.OTHER, name, Fate.LEAVE, remark=why) for name, why in dict(found.left).items())

    def _new_file(self, kind: Kind, name: str, text: str, target: Path) -> Step:
        if target not in self._texts and not os.path.lexists(target):
            self._texts[target] = text
            return Step(kind, name, Fate.TAKE, target, take=partial(_create, target, text))
        if (self._texts.get(target) or read_text(target)).strip() == text.strip():
            return Step(kind, name, Fate.HAVE, target)
        return Step(
            kind,
            name,
            Fate.LEAVE,
            remark=problem("import.planned" if target in self._texts else "import.differs", target),
        )

    def _instructions(self, path: Path) -> Step:
        step = self._new_file(
            Kind.INSTRUCTIONS, home_relative(path), text := read_text(path), self._home / "AGENTS.md"
        )
        if step.fate is Fate.TAKE and (names := imports_in(text)):
            return replace(step, remark=Problem("instructions.imports", {"names": ", ".join(names[:3])}))
        return step

    def _command(self, folder: Folder, path: Path) -> Step:
        ours = self._top / ".dsh" if folder.is_the_projects else self._paths.config
        target = ours / "commands" / path.relative_to(folder.path)
        return self._new_file(Kind.COMMAND, f"/{name_for(path.stem)}", read_text(path), target)

    def _skill(self, folder: Folder, source: Path) -> Step:
        name, text = skill_in(source)
        target = (self._top / ".dsh" if folder.is_the_projects else self._home) / "skills" / name
        step = self._new_file(Kind.SKILL, name, text, target / FILE)
        return (
            replace(step, target=target, take=partial(copy_skill, source, text, target))
            if step.take
            else step
        )

    def _server(self, theirs: TheirServer) -> Step:
        name = theirs.name
        check_name(name)
        project = home_relative(project_of(self._directory)) if theirs.is_for_project else ""
        server = msgspec.structs.replace(foreign_server(theirs.entry), project=project)
        shown = f"{name} ({server.place})"
        if name not in self._known_servers:
            self._known_servers[name] = server
            return Step(
                Kind.SERVER,
                shown,
                Fate.TAKE,
                self._servers.path,
                take=partial(self._servers.add, name, server),
            )
        if (ours := self._known_servers[name]) and msgspec.structs.replace(
            ours, enabled=server.enabled
        ) == server:
            return Step(Kind.SERVER, shown, Fate.HAVE, self._servers.path)
        raise Explained("mcp.exists", name=name)

    def _rule(self, theirs: TheirRule) -> Step:
        rule = theirs.rule
        trouble = theirs.trouble
        if rule.source is Source.PROJECT and rule.effect is Effect.ALLOW:
            trouble = trouble or Problem("import.projects_allow")
        if trouble:
            return Step(Kind.RULE, f"{rule.effect} {theirs.written}", Fate.LEAVE, remark=trouble)
        name = f"{rule.effect} {rule.text}"
        ours = Rule(rule.effect, rule.text, Source.USER if rule.source is Source.USER else Source.HERE)
        if self._known_rules & {ours, Rule(rule.effect, rule.text, Source.USER)}:
            return Step(Kind.RULE, name, Fate.HAVE, self._paths.rules)
        self._known_rules.add(ours)
        take = partial(self._rules.change, str(self._directory), "", None, [ours])
        remark = Problem("import.this_project") if ours.source is Source.HERE else None
        if rule.effect is Effect.ALLOW:
            remark = Problem("import.allows_here" if remark else "import.allows")
        return Step(
            Kind.RULE,
            name,
            Fate.TAKE,
            self._paths.rules,
            remark if rule.effect is Effect.ALLOW else theirs.remark or remark,
            take,
        )


def carry_out(steps: Sequence[Step]) -> list[Step]:
    """Blocks. A step that fails says why, and the others go on."""

    def done(step: Step) -> Step:
        if step.take is None:
            return step
        try:
            step.take()
        except Explained as error:
            return replace(step, fate=Fate.FAILED, remark=error.problem)
        except OSError as error:
            return replace(
                step, fate=Fate.FAILED, remark=problem("rule.not_saved", step.target or "", cause=error)
            )
        return replace(step, fate=Fate.TAKEN)

    return list(map(done, steps))


def _tried(kind: Kind, name: str, plan: Callable[[], Step]) -> Step:
    try:
        return plan()
    except Explained as error:
        return Step(kind, name, Fate.LEAVE, remark=error.problem)
    except OSError as error:
        return Step(kind, name, Fate.LEAVE, remark=problem("file.unreadable", name, cause=error))


def _create(target: Path, text: str) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with target.open("x", encoding="utf-8") as file:
        file.write(text)
