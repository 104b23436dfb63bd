"""A server's record, in `mcp.toml` and in other programs' JSON."""

import re
import shlex
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from dsh_tui.config.files import Explained, Unreadable
from dsh_tui.config.paths import Paths, home_relative
from dsh_tui.config.records import Records

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,31}")
_URL = re.compile(r"https?://\S+|\$\{\S+")
_VARIABLE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=.*", re.DOTALL)


class Server(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    command: str = ""
    args: tuple[str, ...] = ()
    env: dict[str, str] = {}
    cwd: str = ""
    url: str = ""
    headers: dict[str, str] = {}
    enabled: bool = True
    project: str = ""
    """Only its sessions get the server."""

    def __post_init__(self) -> None:
        if bool(self.command) == bool(self.url) or (self.url and not _URL.fullmatch(self.url)):
            raise ValueError("it needs either a command or an http(s) url")

    @property
    def place(self) -> str:
        """Arguments, paths and queries often hold a key."""
        return self.command or re.sub(r"(\w+://)(?:[^/]*@)?([^/?#]*).*", r"\1\2", self.url)


def check_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise Explained("mcp.bad_name", name=name[:60])


def typed_server(words: Sequence[str], headers: Sequence[str] = ()) -> Server:
    """A URL, or a command, which variables may come before. Raises Explained."""
    count = next((at for at, word in enumerate(words) if not _ASSIGNMENT.fullmatch(word)), len(words))
    env = {name: value for name, _, value in (word.partition("=") for word in words[:count])}
    first, *rest = [*words[count:]] or [""]
    named = {name.strip(): value.strip() for name, _, value in (header.partition(":") for header in headers)}
    is_url = first.startswith(("http://", "https://"))
    if (
        not first
        or not all(named.values())
        or ((rest or env) if is_url else named)
        or (is_url and not _URL.fullmatch(first))
    ):
        raise Explained("mcp.bad_server")
    return Server(url=first, headers=named) if is_url else Server(first, tuple(rest), env)


def server_in_line(line: str) -> Server:
    try:
        return typed_server(shlex.split(line))
    except ValueError as error:
        raise Explained("mcp.bad_server") from error


def foreign_server(entry: Any) -> Server:
    """As Claude Code, Codex or opencode has it. Raises Explained."""
    if not isinstance(entry, dict):
        raise Explained("mcp.bad_server")
    if entry.get("type") in ("sse", "ws") or entry.get("oauth") or entry.get("headersHelper"):
        raise Explained("mcp.not_supported")
    try:
        command = entry.get("command") or ""
        first, *args = command if isinstance(command, list) else [command, *(entry.get("args") or ())]
        env = {name: f"${{{name}}}" for name in entry.get("env_vars", ())}
        env |= entry.get("env") or entry.get("environment") or {}
        headers = {name: f"${{{variable}}}" for name, variable in entry.get("env_http_headers", {}).items()}
        headers |= entry.get("headers") or entry.get("http_headers") or {}
        if token := entry.get("bearer_token_env_var"):
            headers["Authorization"] = f"Bearer ${{{token}}}"
        return Server(
            _ours(first),
            tuple(map(_ours, args)),
            {name: _ours(value) for name, value in env.items()},
            _ours(entry.get("cwd", "")),
            _ours(entry.get("url", "")),
            {name: _ours(value) for name, value in headers.items()},
            enabled=entry.get("enabled") is not False and not entry.get("disabled"),
        )
    except (TypeError, ValueError, AttributeError) as error:
        raise Explained("mcp.bad_server") from error


def _ours(value: object) -> str:
    if "{file:" in (text := str(value)):
        raise Explained("mcp.not_supported")
    return re.sub(r"\$?\{env:(\w+)\}", r"${\1}", text)


def with_variables(text: str, environment: Mapping[str, str]) -> str:
    """Raises Explained for one that is not set and has no default."""

    def value(found: re.Match[str]) -> str:
        if (given := environment.get(found[1]) or found[2]) is None:
            raise Explained("mcp.no_variable", name=found[1])
        return given

    return _VARIABLE.sub(value, text)


class ServerFile(Records[Server]):
    def __init__(self, paths: Paths) -> None:
        super().__init__(paths.config / "mcp.toml", "servers", Server)

    def add(self, name: str, server: Server) -> None:
        """Blocks. Raises Explained, also if there is one of that name."""
        check_name(name)
        if any(name in names for names in self.read()):
            raise Explained("mcp.exists", name=name)
        self.change(name, server)

    def change(self, name: str, server: Server | None) -> None:
        try:
            if not self.path.exists():
                # It may come to hold keys.
                self.path.parent.mkdir(parents=True, exist_ok=True)
                self.path.touch(0o600)
                self.path.write_text("version = 1\n")
            self.save(name, server)
        except Unreadable as error:
            raise Explained(error.problem.message, **error.problem.values) from error
        except (OSError, UnicodeError) as error:
            raise Explained("rule.not_saved", file=home_relative(self.path), cause=error) from error
