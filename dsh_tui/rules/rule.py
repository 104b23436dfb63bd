"""One rule, and what it matches."""

import fnmatch
import functools
import os
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum, auto
from pathlib import PurePosixPath

from dsh_tui.config.files import Explained
from dsh_tui.rules.shell import WRAPPERS, Word, Words, program_of, starts_in
from dsh_tui.sanitize import clean

LONGEST_RULE = 1000
HOSTS_HOME = "/~"
"""Stands for it in a call's paths, as the rules are judged before the host is asked."""
_HOLDS_A_HOME = re.compile(r"/(root|(home|Users)(/[^/]+)?)/?")
_FINDS_ACTIONS = ("-exec", "-ok", "-delete", "-fprint", "-fls")
_SHORTEST_ABBREVIATION = 4
_SAME_OPTIONS = (frozenset(("-f", "--force")), frozenset(("-r", "-R", "--recursive")))


class Effect(StrEnum):
    """The strictest first."""

    DENY = auto()
    ASK = auto()
    ALLOW = auto()


class About(StrEnum):
    COMMAND = auto()
    TOOL = auto()
    READ = auto()
    WRITE = auto()


@dataclass(frozen=True, slots=True)
class Pattern:
    about: About
    words: Words
    """A command's first words, or else one name or path."""


@functools.lru_cache(4096)
def pattern_of(text: str) -> Pattern:
    """Raises Explained."""
    shown = text[:100]
    if not text.strip() or len(text) > LONGEST_RULE or clean(text) != text or "\n" in text:
        raise Explained("rule.not_a_line", rule=shown, limit=LONGEST_RULE)
    kind, colon, rest = text.strip().partition(":")
    if colon and (kind := kind.lower()) in (About.TOOL, About.READ, About.WRITE):
        if not rest.strip():
            raise Explained("rule.incomplete", rule=shown)
        return Pattern(About(kind), (rest.strip(),))
    lexer = shlex.shlex(text, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    lexer.commenters = ""
    try:
        words = list(lexer)
    except ValueError as error:
        raise Explained("rule.incomplete", rule=shown) from error
    # People end a prefix like this, which other programs ask for.
    if len(words) > 1 and words[-1] in ("*", "…", "..."):
        words.pop()
    if any(not word.strip("();<>|&") for word in words):
        raise Explained("rule.not_one_command", rule=shown)
    if any("*" in word and word not in ("+*", ":*") for word in words):
        raise Explained("rule.has_wildcard", rule=shown)
    return Pattern(About.COMMAND, tuple(words))


def begins(prefix: Words, command: Sequence[Word]) -> bool:
    """For a rule that allows: exactly these words, and no other command behind them."""
    if tuple(command[: len(prefix)]) != tuple(Word(word, True) for word in prefix):
        return False
    rest = command[len(prefix) :]
    if program_of(prefix[0]) == "find":
        return all(word.is_literal and not word.text.startswith(_FINDS_ACTIONS) for word in rest)
    names_a_command = any(not word.startswith("-") for word in prefix[1:])
    return names_a_command or program_of(prefix[0]) not in WRAPPERS


def may_be(prefix: Words, command: Words) -> bool:
    """For a rule that stops: also behind a wrapper or a path, and with options in any place and form."""
    options = [word for word in prefix[1:] if word.startswith(("-", "+*", ":*"))]
    others = [word for word in prefix[1:] if word not in options]
    program = program_of(prefix[0])
    starts = [at + 1 for at in starts_in(command) if program_of(command[at]) == program]
    if not starts or not all(_has_option(command[starts[0] :], option) for option in options):
        return False
    return _come_first(others, command, set(starts))


def _has_option(given: Words, option: str) -> bool:
    given = (*given, *(other for word in given for other in _other_spellings(word)))
    if option.endswith("*"):
        return any(fnmatch.fnmatchcase(word, f"{option[0]}?*") for word in given)
    if option.startswith("--"):
        names = (word.partition("=")[0] for word in given)
        return option in given or any(
            len(name) >= _SHORTEST_ABBREVIATION and option.startswith(name) for name in names
        )
    letters = {letter for word in given if word[:1] == "-" != word[1:2] for letter in word[1:]}
    return set(option[1:]) <= letters


def _other_spellings(word: str) -> list[str]:
    is_short = word[:1] == "-" != word[1:2]
    options = [f"-{letter}" for letter in word[1:]] if is_short else [word]
    return [other for same in _SAME_OPTIONS if not same.isdisjoint(options) for other in same]


def _come_first(wanted: Sequence[str], command: Words, starts: set[int]) -> bool:
    """Options are passed over, and so may the word behind one be, as it may be its value."""
    counts: set[int] = set()
    before = ""
    for at, word in enumerate(command):
        counts |= {0} if at in starts else set()
        if len(wanted) in counts:
            return True
        can_pass = word.startswith(("-", "+")) or (before.startswith("-") and "=" not in before)
        counts = {count + 1 for count in counts if wanted[count] == word} | (counts if can_pass else set())
        before = word
    return len(wanted) in counts or not wanted


def covers(pattern: str, path: str, top: str) -> bool:
    """As in `.gitignore`: a name without a slash is found at any depth, and a folder covers all within it."""
    pattern = os.path.expanduser(pattern).rstrip("/") or "/"  # noqa: PTH111
    if "/" not in pattern:
        inside = PurePosixPath(path)
        parts = inside.relative_to(top).parts if inside.is_relative_to(top) else inside.parts
        return any(fnmatch.fnmatchcase(part, pattern) for part in parts)
    if pattern.startswith("**/"):
        return _matches(PurePosixPath(pattern).parts, PurePosixPath(path).parts)
    whole = os.path.normpath(os.path.join(top, pattern))  # noqa: PTH118
    forms = {PurePosixPath(form).parts for form in (whole, os.path.realpath(whole))}
    return any(_matches(form, PurePosixPath(path).parts) for form in forms)


def stops_at(pattern: str, path: str, top: str, *, is_on_host: bool, is_whole_folder: bool) -> bool:
    """On a host, neither the home nor the project is known, so a path matches wherever it starts."""
    if covers(pattern, path, top):
        return True
    if (
        is_on_host
        and not pattern.startswith("/")
        and covers(f"**/{pattern.removeprefix('~/').removeprefix('./')}", path, top)
    ):
        return True
    if "/" not in pattern.rstrip("/"):
        return False
    from_home = _from_a_hosts_home(pattern) if is_on_host else []
    wholes = [PurePosixPath(top, form) for form in (os.path.expanduser(pattern), *from_home)]  # noqa: PTH111
    return any(covers(form, path, top) for form in from_home) or (
        is_whole_folder and any(whole.is_relative_to(path) for whole in wholes)
    )


def _from_a_hosts_home(pattern: str) -> list[str]:
    """All that it may mean there. Any of an absolute path's folders may be the home."""
    if not pattern.startswith("/"):
        return [f"{HOSTS_HOME}/{pattern.removeprefix('~/')}"]
    if _HOLDS_A_HOME.fullmatch(pattern):
        return [HOSTS_HOME]
    parts = PurePosixPath(pattern).parts
    return ["/".join([HOSTS_HOME, *parts[at:]]) for at in range(2, len(parts))]


def allows(pattern: str, path: str, top: str) -> bool:
    """A relative pattern allows nothing outside the project."""
    is_in_reach = pattern.startswith(("/", "~", "../")) or PurePosixPath(path).is_relative_to(top)
    return is_in_reach and covers(pattern, path, top)


def _matches(pattern: Sequence[str], parts: Sequence[str]) -> bool:
    places = {0}
    for piece in pattern:
        if piece == "**" and places:
            places = set(range(min(places), len(parts) + 1))
        else:
            left = (at for at in places if at < len(parts))
            places = {at + 1 for at in left if parts[at] == piece or fnmatch.fnmatchcase(parts[at], piece)}
    return bool(places)
