"""The prefixes that an approval card offers to allow from now on."""

import re
import shlex
from collections.abc import Sequence

from dsh_tui.rules.calls import Call
from dsh_tui.rules.judging import Rule, allowed_for, commands_to_allow, rule_for
from dsh_tui.rules.rule import begins
from dsh_tui.rules.shell import RUNNING_WORDS, WRAPPERS, Word, program_of

_MOST = 3
# With any of these, one rule would allow everything.
_INTERPRETER = re.compile(
    r"(?:i?python|pypy|node(?:js)?|tsx|ts-node|deno|bun|perl|ruby|irb|php|lua(?:jit)?|[gmn]?awk|sed|R|Rscript|julia"
    r"|java|tclsh|expect|osascript|sqlite|psql|gdb|n?vim?|emacs|py)[\d.]*[wt]?"
)
_WRITES_ANYWHERE = ("rm", "cp", "mv", "ln", "dd", "tee", "install", "chmod", "chown", "find", "rsync", "tar")
_HAS_SUBCOMMANDS = frozenset(
    (
        *(
            "git",
            "gh",
            "npm",
            "pnpm",
            "yarn",
            "pip",
            "pip3",
            "pipx",
            "uv",
            "poetry",
            "conda",
            "mamba",
            "cargo",
        ),
        *("go", "make", "just", "docker", "podman", "kubectl", "helm", "terraform", "apt", "apt-get", "dnf"),
        *("brew", "gem", "bundle", "dotnet", "gradle", "mvn", "systemctl", "aws", "gcloud", "az", "rustup"),
    )
)
_HAS_A_THIRD = re.compile(r"(?:npm|pnpm|yarn) run|uv (?:pip|tool)|docker compose|(?:gh|aws|gcloud|az) .*")
_NAME = re.compile(r"[A-Za-z][\w:.+-]*")


def suggestions(rules: Sequence[Rule], call: Call) -> tuple[str, ...]:
    """With them, this very call would be allowed. None if any of its parts is not fit for a rule."""
    allowed = allowed_for(rules, call)
    missing = [command for command in commands_to_allow(call) if rule_for(allowed, command) is None]
    prefixes = tuple(dict.fromkeys(map(_prefix_of, missing)))
    return prefixes if all(prefixes) and len(prefixes) <= _MOST and not call.is_on_host else ()


def can_do_anything(prefix: Sequence[str]) -> bool:
    """With some arguments after it."""
    ends = (program_of(prefix[0]), prefix[-1])
    runs_any = any(word in WRAPPERS or _INTERPRETER.fullmatch(word) for word in ends)
    runs_any |= len(prefix) == 1 and ends[0] in _HAS_SUBCOMMANDS - {"make", "just"}
    return runs_any or ends[0] in _WRITES_ANYWHERE or prefix[-1] in (*RUNNING_WORDS, "x", "config")


def _prefix_of(command: Sequence[Word]) -> str:
    words = tuple(word.text for word in command)
    program = words[0]
    size = 1
    if program in _HAS_SUBCOMMANDS:
        size = 3 if _HAS_A_THIRD.fullmatch(" ".join(words[:2])) else 2
    prefix = words[:size]
    is_named = len(prefix) == size and all(map(_NAME.fullmatch, prefix))
    is_fit = is_named and not can_do_anything(prefix) and begins(prefix, command)
    return shlex.join(prefix) if is_fit else ""
