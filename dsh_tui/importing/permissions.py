"""Other agents' permission rules as ours. One is never taken if it would allow more here than there."""

import ast
import itertools
import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from dsh_tui.config.files import Explained, Problem
from dsh_tui.importing.found import TheirRule
from dsh_tui.rules.judging import Rule, Source
from dsh_tui.rules.rule import Effect, pattern_of
from dsh_tui.rules.suggesting import can_do_anything

_CLAUDE_RULE = re.compile(r"([^()]+)(?:\((.*)\))?", re.DOTALL)
_TOOLS = {"bash": "bash", "shell": "bash", "webfetch": "web_fetch", "websearch": "web_search"}
_FILE_TOOLS = {"read": "read", "edit": "write", "write": "write", "multiedit": "write"}
_CODEX_EFFECTS = {"allow": Effect.ALLOW, "prompt": Effect.ASK, "forbidden": Effect.DENY}
_MOST_ALTERNATIVES = 100


def left_out(written: str, effect: Effect, source: Source, why: str, start: str | None = None) -> TheirRule:
    return TheirRule(written, Rule(effect, "", source), Problem(why), start)


def _checked(written: str, effect: Effect, source: Source, text: str) -> TheirRule:
    try:
        pattern_of(text)
    except Explained:
        return left_out(written, effect, source, "import.no_such_rule", text)
    return TheirRule(written, Rule(effect, text, source))


def command_rule(written: str, effect: Effect, source: Source, pattern: str) -> TheirRule:
    """A `pattern` that ends in a wildcard is a prefix, and any other is one exact command."""
    pattern = pattern.strip()
    prefix = re.sub(r"(?::| *)\*$", "", pattern)
    words = prefix.split()
    ends_within_a_word = pattern == f"{prefix}*"
    if not words or "*" in prefix or (ends_within_a_word and not re.fullmatch(r"[\w-]*\w", words[-1])):
        return left_out(written, effect, source, "import.no_such_rule", pattern.partition("*")[0].strip(": "))
    if effect is Effect.ALLOW and prefix == pattern:
        return left_out(written, effect, source, "import.exact_rule")
    if effect is Effect.ALLOW and can_do_anything(words):
        return left_out(written, effect, source, "import.too_wide")
    taken = _checked(written, effect, source, prefix)
    return replace(taken, remark=Problem("import.whole_word")) if ends_within_a_word else taken


def tool_rule(written: str, effect: Effect, source: Source, tool: str, pattern: str) -> TheirRule:
    is_for_all = pattern in ("", "*", "**")
    name = tool.lower()
    if _TOOLS.get(name) == "bash" and not is_for_all:
        return command_rule(written, effect, source, pattern)
    if name.startswith("mcp__") and is_for_all:
        return _checked(
            written, effect, source, f"tool:{tool}" if tool.count("__") > 1 else f"tool:{tool}__*"
        )
    if name not in _TOOLS | _FILE_TOOLS or (name in _TOOLS and not is_for_all):
        return left_out(written, effect, source, "import.no_such_rule")
    if effect is Effect.ALLOW:
        return left_out(
            written, effect, source, "import.too_wide" if _TOOLS.get(name) == "bash" else "import.not_needed"
        )
    text = f"tool:{_TOOLS[name]}" if name in _TOOLS else f"{_FILE_TOOLS[name]}:{pattern or '*'}"
    return _checked(written, effect, source, text)


def claude_rule(written: str, effect: Effect, source: Source, root: Path | None) -> TheirRule:
    """A path that starts with one slash is relative to `root`, and one with two is absolute."""
    if not (found := _CLAUDE_RULE.fullmatch(written.strip())):
        return left_out(written, effect, source, "import.no_such_rule")
    pattern = found[2] or ""
    if found[1].lower() in _FILE_TOOLS and pattern.startswith("/"):
        pattern = pattern[1:] if pattern.startswith("//") else f"{root or '.'}{pattern}"
    return tool_rule(written, effect, source, found[1], pattern)


def codex_rules(text: str, source: Source) -> Iterator[TheirRule]:
    """The file is Starlark, which Python can parse. Nothing in it is run. Raises SyntaxError."""
    for node in ast.walk(ast.parse(text)):
        if not (
            isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == "prefix_rule"
        ):
            continue
        try:
            given = {one.arg: ast.literal_eval(one.value) for one in node.keywords}
            effect = _CODEX_EFFECTS[given.get("decision", "allow")]
            choices = [[word] if isinstance(word, str) else word for word in given["pattern"]]
            prefixes = list(
                map(shlex.join, itertools.islice(itertools.product(*choices), _MOST_ALTERNATIVES))
            )
        except (ValueError, KeyError, TypeError):
            yield left_out(ast.unparse(node), Effect.ASK, source, "import.no_such_rule", "")
        else:
            yield from (command_rule(prefix, effect, source, f"{prefix} *") for prefix in prefixes)


def without_widening(rules: list[TheirRule]) -> list[TheirRule]:
    """A rule that allows is left too, if one that narrows it has to be."""
    starts = {one.start for one in rules if one.start is not None and one.rule.effect is not Effect.ALLOW}

    def kept(one: TheirRule) -> TheirRule:
        rule = one.rule
        is_narrowed = any(rule.text.startswith(start) or start.startswith(rule.text) for start in starts)
        if one.trouble or rule.effect is not Effect.ALLOW or not is_narrowed:
            return one
        return left_out(one.written, rule.effect, rule.source, "import.narrowed")

    return list(map(kept, rules))
