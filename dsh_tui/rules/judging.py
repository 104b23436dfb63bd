"""Which rule decides a call."""

import fnmatch
from collections.abc import Sequence
from enum import StrEnum, auto

import msgspec

from dsh_tui.rules.calls import Call
from dsh_tui.rules.rule import About, Effect, Pattern, allows, begins, may_be, pattern_of, stops_at
from dsh_tui.rules.shell import Word, plain_commands, possible_commands


class Source(StrEnum):
    SESSION = auto()
    FLAG = auto()
    HERE = auto()
    """The person's own file, for this project only."""
    USER = auto()
    PROJECT = auto()
    BUILTIN = auto()


class Rule(msgspec.Struct, frozen=True):
    effect: Effect
    text: str
    source: Source
    file: str = ""

    @property
    def pattern(self) -> Pattern:
        return pattern_of(self.text)


# They destroy what an undo cannot bring back, or reach other people.
BUILTIN = tuple(
    Rule(Effect.ASK, f"git {rest}", Source.BUILTIN)
    for rest in (
        "reset --hard",
        *(f"clean {option}" for option in ("-f", "--force")),
        *(f"push {option}" for option in ("-f", "--force", "--force-with-lease", "--mirror", "+*")),
        *(f"push {option}" for option in ("-d", "--delete", ":*")),
        "stash drop",
        "stash clear",
        *(f"branch {option}" for option in ("-D", "-d", "--delete")),
        "reflog expire",
    )
)


def judge(rules: Sequence[Rule], call: Call, top: str) -> list[Rule]:
    """One that stops it, or else those that together allow it, or none. Relative paths start at `top`."""
    commands = list(possible_commands(call.command)) if call.command else []

    def stops(pattern: Pattern) -> bool:
        if pattern.about is About.COMMAND:
            return any(may_be(pattern.words, command) for command in commands)
        paths = call.reads if pattern.about is About.READ else call.writes
        return _names_tool(pattern, call) or (
            pattern.about is not About.TOOL
            and any(
                stops_at(
                    pattern.words[0],
                    path,
                    top,
                    is_on_host=call.is_on_host,
                    is_whole_folder=call.takes_folders,
                )
                for path in paths
            )
        )

    for effect in (Effect.DENY, Effect.ASK):
        if rule := next((rule for rule in rules if rule.effect is effect and stops(rule.pattern)), None):
            return [rule]
    return _allowing(allowed_for(rules, call), call, top)


def allowed_for(rules: Sequence[Rule], call: Call) -> list[Rule]:
    """What is allowed in a project or a session is not allowed on a host."""
    sources = (Source.USER, Source.FLAG) if call.is_on_host else tuple(Source)
    return [rule for rule in rules if rule.effect is Effect.ALLOW and rule.source in sources]


def rule_for(rules: Sequence[Rule], command: Sequence[Word]) -> Rule | None:
    about_commands = (rule for rule in rules if rule.pattern.about is About.COMMAND)
    return next((rule for rule in about_commands if begins(rule.pattern.words, command)), None)


def commands_to_allow(call: Call) -> list[tuple[Word, ...]]:
    """`cd DIR` needs no rule."""
    commands = plain_commands(call.command) if call.command and not call.is_typed else []
    return [words for words in commands if words[0] != Word("cd", True) or len(words) > 2]


def _names_tool(pattern: Pattern, call: Call) -> bool:
    return pattern.about is About.TOOL and fnmatch.fnmatchcase(call.tool, pattern.words[0])


def _allowing(rules: Sequence[Rule], call: Call, top: str) -> list[Rule]:
    if named := [rule for rule in rules if _names_tool(rule.pattern, call)]:
        return named[:1]
    found = [rule_for(rules, command) for command in commands_to_allow(call)]
    about = About.WRITE if call.writes else About.READ
    for_paths = [rule for rule in rules if rule.pattern.about is about and not call.is_on_host]
    for path in call.writes or call.reads:
        found.append(next((rule for rule in for_paths if allows(rule.pattern.words[0], path, top)), None))
    return list(dict.fromkeys(filter(None, found))) if all(found) else []
