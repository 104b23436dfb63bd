"""All the rules that hold in a directory, wherever each is kept."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

import msgspec

from dsh_tui.config.accepted import Accepted
from dsh_tui.config.catalog import Catalog
from dsh_tui.config.files import Explained
from dsh_tui.config.paths import Paths, project_folders, top_of
from dsh_tui.config.worktrees import project_of
from dsh_tui.rules.files import change_rules, read_rules, set_builtin
from dsh_tui.rules.judging import BUILTIN, Rule, Source
from dsh_tui.rules.rule import Effect, pattern_of

PROJECT_FILE = ".dsh/rules.toml"
SessionRules: TypeAlias = dict[str, list[tuple[str, str]]]
"""By session, the effect and the text of each."""


class Unaccepted(msgspec.Struct, frozen=True):
    digest: str
    rules: tuple[Rule, ...]


@dataclass(slots=True)
class Rules:
    top: str
    """Of the checkout. Relative paths start there."""
    rules: list[Rule] = field(default_factory=list)
    builtin: Sequence[Rule] = ()
    unaccepted: list[Unaccepted] = field(default_factory=list)
    mistakes: list[str] = field(default_factory=list)
    is_own_file_broken: bool = False


class RuleStore:
    """Its methods block. The files are read at each call, so a change applies at once."""

    def __init__(self, paths: Paths, words: Catalog, flags: Sequence[Rule] = ()) -> None:
        self._paths = paths
        self._words = words
        self._flags = flags
        self._accepted = Accepted(paths.state / "accepted-rules.json")
        self._of_sessions: dict[str, list[Rule]] = {}
        self._last_sound: dict[tuple[Path, Path], list[Rule]] = {}
        """What a file stopped before it was broken, it still stops."""

    def read(self, directory: str, session: str = "") -> Rules:
        top = top_of(directory)
        project = project_of(directory)
        found = Rules(str(top), [*self._of_sessions.get(session, ()), *self._flags])
        for path in (self._paths.rules, *(folder / PROJECT_FILE for folder in project_folders(directory))):
            is_own = path == self._paths.rules
            file = read_rules(path, self._words, project if is_own else None, directory)
            allowing = [rule for rule in file.rules if rule.effect is Effect.ALLOW]
            stopping = [rule for rule in file.rules if rule.effect is not Effect.ALLOW]
            if is_own:
                found.builtin = BUILTIN if file.has_builtin else ()
                found.is_own_file_broken = bool(file.mistakes)
            if file.mistakes:
                found.mistakes += file.mistakes
                found.rules += dict.fromkeys([*stopping, *self._last_sound.get((path, project), ())])
                continue
            self._last_sound[path, project] = stopping
            found.rules += stopping
            if is_own or not allowing or self._accepted.has(project, file.digest):
                found.rules += allowing
            else:
                found.unaccepted.append(Unaccepted(file.digest, tuple(allowing)))
        return found

    def change(self, directory: str, session: str, remove: Rule | None, add: list[Rule]) -> None:
        """All are of one source. Raises Explained."""
        for rule in add:
            pattern_of(rule.text)
        match (remove or add[0]).source:
            case Source.SESSION:
                kept = [rule for rule in self._of_sessions.get(session, ()) if rule != remove]
                self._of_sessions[session] = list(dict.fromkeys([*kept, *add]))
            case Source.USER | Source.HERE:
                if mistakes := read_rules(self._paths.rules, self._words, project_of(directory)).mistakes:
                    raise Explained("rule.mend_first", mistake=mistakes[0])
                change_rules(self._paths.rules, project_of(directory), directory, remove, add)
            case _:
                raise Explained("rule.not_yours")

    def of_sessions(self) -> SessionRules:
        return {
            session: [(rule.effect, rule.text) for rule in rules]
            for session, rules in self._of_sessions.items()
        }

    def adopt(self, others: SessionRules) -> None:
        """Those that another process has had."""
        for session, rules in others.items():
            self._of_sessions[session] = [
                Rule(Effect(effect), text, Source.SESSION) for effect, text in rules
            ]

    def set_builtin(self, *, is_on: bool) -> None:
        set_builtin(self._paths.rules, is_on=is_on)

    def accept(self, directory: str, digest: str) -> None:
        self._accepted.add(project_of(directory), digest)
