"""Reading a command line: with certainty for a rule that allows, and with suspicion for one that stops."""

import contextlib
import functools
import posixpath
import re
import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

if TYPE_CHECKING:
    from tree_sitter import Language, Node

LONGEST_PLAIN = 100_000
_DEEPEST_SCRIPT = 4

SHELLS = frozenset(
    (
        "sh",
        "bash",
        "zsh",
        "dash",
        "ksh",
        "mksh",
        "ash",
        "fish",
        "csh",
        "tcsh",
        "nu",
        "pwsh",
        "powershell",
        "source",
        ".",
    )
)
# Each takes a command line as text.
EVALUATORS = SHELLS | {"eval", "trap", "ssh", "su", "watch", "script", "tmux", "screen", "parallel", "flock"}
# Each runs some of its arguments as a command.
WRAPPERS = EVALUATORS | {
    *("sudo", "doas", "env", "command", "builtin", "exec", "nohup", "time", "timeout", "nice", "ionice"),
    *("setsid", "stdbuf", "xargs", "chroot", "busybox", "strace", "unshare", "taskset", "caffeinate"),
    *("npx", "uvx", "bunx", "pnpx", "srun", "coproc", "pkexec", "run0", "systemd-run", "runuser", "nsenter"),
}
# Each does after one of these words, as in `uv run`, `docker exec` and `python -m`.
RUNNING_WORDS = frozenset(("run", "exec", "dlx", "-m", "--", "-exec", "-execdir", "-ok", "-okdir", "foreach"))

_JOINING = {"program", "list", "pipeline"}
_SEPARATORS = {"&&", "||", ";", "|", "|&", "comment"}
_WORDS = {"word", "number", "raw_string", "string", "concatenation", "command_name"}
_BARE = r"[\w@%+=:,./^-]"
_QUOTED = r"""'[^']*(?<!\\)'|"(?:[^"\\$`!]|\\[^"\\$`!\n])*" """.strip()
_LITERAL = re.compile(rf"(?:{_BARE}|{_QUOTED})+")
_PATTERN = re.compile(rf"(?:{_BARE}|[*?~]|{_QUOTED})+")
_HARMLESS_REDIRECT = re.compile(r"[12]?>&[12]|(?:[12&]?>>?|<)[ \t]*/dev/null")
_BETWEEN_WORDS = re.compile(r"[ \t]+(?:\\\n[ \t]*)*")
_BETWEEN_COMMANDS = re.compile(r"(?:[ \t]+\\\n|[ \t\n])*")
_SUBSTITUTION = re.compile(r"(?<!\\)(?:`([^`]*)`|\$\(([^()]*)\))")
_UNUSUAL = re.compile(r"[^\S \t\n]|[\0-\x08\x0e-\x1f\x7f\ud800-\udfff]")

Words: TypeAlias = tuple[str, ...]


class Word(NamedTuple):
    text: str
    is_literal: bool
    """Otherwise the shell makes file names of it."""


class _Uncertain(Exception):
    pass


@functools.cache
def _bash() -> "Language":
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


def _parse(source: bytes) -> "Node":
    from tree_sitter import Parser

    return Parser(_bash()).parse(source).root_node


def _text(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")


def plain_commands(line: str) -> list[tuple[Word, ...]]:
    """The commands of a line that only joins them by `&&`, `||`, `;`, `|` or line breaks, or else none.

    The parser gives the structure. It differs from bash in corners, so each word and gap is checked."""
    if len(line) > LONGEST_PLAIN or _UNUSUAL.search(line):
        return []
    if (root := _parse(source := line.encode())).has_error:
        return []
    commands: list[list[Word]] = []
    end = 0
    is_within = False
    try:
        for node in _pieces(root):
            gap = source[end : node.start_byte].decode()
            continues = is_within and bool(_BETWEEN_WORDS.fullmatch(gap))
            if not _BETWEEN_COMMANDS.fullmatch(gap) or (node.type == "comment" and end and not gap):
                raise _Uncertain
            if node.type == "command_name":
                if is_within and "\n" not in gap.replace("\\\n", ""):
                    raise _Uncertain
                commands.append([_word(node)])
            elif node.type in _WORDS and continues:
                commands[-1].append(_word(node))
            elif node.type not in _SEPARATORS and not (
                continues and _HARMLESS_REDIRECT.fullmatch(_text(node))
            ):
                raise _Uncertain
            is_within = node.type not in _SEPARATORS
            end = node.end_byte
    except _Uncertain:
        return []
    return [] if source[end:].strip(b" \t\n") else list(map(tuple, commands))


def _pieces(root: "Node") -> Iterator["Node"]:
    """Words, redirections and separators, in their order."""
    stack = [root]
    while stack:
        if (node := stack.pop()).type in (*_JOINING, "command", "redirected_statement"):
            stack += reversed(node.children)
        else:
            yield node


def _word(node: "Node") -> Word:
    text = _text(node)
    is_literal = bool(_LITERAL.fullmatch(text))
    if not (is_literal or _PATTERN.fullmatch(text)) or (node.type == "command_name" and "=" in text):
        raise _Uncertain
    return Word(_unquoted(text), is_literal)


def _unquoted(text: str) -> str:
    if not re.search(r"""['"\\]""", text):
        return text
    with contextlib.suppress(ValueError):
        return "".join(shlex.split(re.sub(r"""\$(?=['"])""", "", text)))
    return text


def possible_commands(line: str, depth: int = 0) -> Iterator[Words]:
    """Whatever may run: also within substitutions, loops and scripts that are given to a shell as text."""
    commands: list[Words] = []
    texts = []
    substituted = []
    # A backslash joins two lines, except behind a comment.
    stack = [_parse(form.encode(errors="replace")) for form in {line.replace("\\\n", ""), line}]
    while stack:
        node = stack.pop()
        stack += node.children
        if node.type in ("command", "ERROR"):
            commands += _commands_in(node)
        elif node.type == "heredoc_redirect" and not re.match(r"""<<-?\s*\S*['"\\]""", _text(node)):
            # The parser misses some of them there.
            substituted += [one or other for one, other in _SUBSTITUTION.findall(_text(node))]
        elif node.type in ("heredoc_body", "herestring_redirect"):
            texts.append(_text(node) if node.type == "heredoc_body" else _unquoted(_text(node.children[-1])))
    yield from filter(None, commands)
    for text in substituted if depth < _DEEPEST_SCRIPT else ():
        yield from possible_commands(text, depth + 1)
    started = {program_of(words[at]) for words in commands for at in starts_in(words)}
    if depth < _DEEPEST_SCRIPT and (started & EVALUATORS or any("-S" in words for words in commands)):
        texts += [word for words in commands for word in words if re.search(r"[\s;|&]", word)]
        texts += [" ".join(words[1:]) for words in commands if words[:1] in (("echo",), ("eval",))]
        for text in dict.fromkeys(texts):
            yield from possible_commands(text, depth + 1)


def _commands_in(command: "Node") -> list[Words]:
    """After a long pipeline, the parser can take the next lines for more arguments."""
    lines: list[list[str]] = [[]]
    before = None
    for word in _words_of(command):
        text = _text(word)
        if before and (word.start_point.row > before.end_point.row or text.startswith("\n")):
            lines.append([])
        lines[-1].append(_unquoted(text.lstrip("\n")))
        before = word
    whole = tuple(word for line in lines for word in line)
    return [whole, *map(tuple, lines[1:])]


def _words_of(command: "Node") -> list["Node"]:
    words = [child for child in command.named_children if not re.search("assignment|redirect", child.type)]
    # The parser takes the words behind a redirection for more of its targets.
    statement = command.parent
    while statement and statement.type in _JOINING and statement.end_byte == command.end_byte:
        statement = statement.parent
    if statement and statement.type == "redirected_statement":
        for redirect in statement.children_by_field_name("redirect"):
            words += redirect.children_by_field_name("destination")[1:]
    return words


def program_of(word: str) -> str:
    return posixpath.basename(word)


def starts_in(words: Words) -> range:
    """The places at which a command may begin. A wrapper's own options are not known."""
    wraps = bool(words) and (program_of(words[0]) in WRAPPERS or not RUNNING_WORDS.isdisjoint(words))
    return range(len(words) if wraps else min(1, len(words)))
