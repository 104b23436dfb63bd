"""The saved hosts and tunnels, and the names in the person's SSH configuration."""

import contextlib
import glob
import os
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal, TypeAlias

from msgspec import Meta, Struct

from dsh_tui.config.files import MAX_BYTES, Explained, Problem, Unreadable, problem
from dsh_tui.config.paths import Paths
from dsh_tui.config.records import Records

LOOPBACK = "127.0.0.1"
SYSTEM_CONFIG = Path("/etc/ssh/ssh_config")
# These may be put into a ProxyCommand, which a shell reads.
_USER = r"\w[\w.@+-]*"
_ADDRESS = r"[\w:][\w.:%+/@=~-]*"
_TARGET = re.compile(
    rf"(?:ssh://)?(?:(?P<user>{_USER})@)?(?:\[(?P<v6>{_ADDRESS})\]|(?P<host>{_ADDRESS}?))(?::(?P<port>\d+))?"
)
_KEYWORD = re.compile(r"^[ \t]*(host|include)(?:[ \t]*=|[ \t])(.*)", re.IGNORECASE | re.MULTILINE)
_VARIABLE = re.compile(r"^[^#\n]*?[\"']env:(\w+)", re.MULTILINE)
_SHELL_WORDS = r"""^(-([^'"\\\x00]|'[^'\x00]*'|"[^"\\\x00]*")*)?\Z"""
_DEEPEST_INCLUDE = 16

_Address: TypeAlias = Annotated[str, Meta(pattern=rf"^{_ADDRESS}\Z")]
SlurmMemory: TypeAlias = Annotated[str, Meta(pattern=r"^(\d+([KMGTkmgt][Bb]?)?)?\Z")]
SlurmTime: TypeAlias = Annotated[str, Meta(pattern=r"^((\d+-)?\d+(:\d+){0,2})?\Z")]
SlurmPartition: TypeAlias = Annotated[str, Meta(pattern=r"^[\w.,-]*\Z")]
_Port: TypeAlias = Annotated[int, Meta(ge=1, le=65535)]


class SavedHost(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """What it leaves empty comes from the SSH configuration."""

    host: _Address
    user: Annotated[str, Meta(pattern=rf"^({_USER})?\Z")] = ""
    port: Annotated[int, Meta(ge=0, le=65535)] = 0
    key: str = ""
    secret: Annotated[str, Meta(pattern=r"^(env:[A-Za-z_]\w*)?\Z")] = ""
    jump: str = ""
    proxy_command: str = ""
    forward_agent: bool = False
    timeout: Annotated[int, Meta(ge=0, le=600)] = 0
    fleet: bool = True
    """It is on the board before the agent has used it."""
    setup: Annotated[str, Meta(pattern=r"^[^\x00]*\Z", max_length=4000)] = ""
    """For the shell, before each command and job."""
    scheduler: Literal["none", "slurm"] = "none"
    gpus: Annotated[int, Meta(ge=0)] = 0
    """This and the next four are what a Slurm job gets unless it asks for something else."""
    cpus: Annotated[int, Meta(ge=0)] = 0
    memory: SlurmMemory = ""
    time: SlurmTime = ""
    partition: SlurmPartition = ""
    sbatch: Annotated[str, Meta(pattern=_SHELL_WORDS, max_length=2000)] = ""
    """More of its options."""

    @property
    def has_slurm(self) -> bool:
        return self.scheduler == "slurm"

    @property
    def variable(self) -> str:
        return self.secret.removeprefix("env:")

    @property
    def address(self) -> str:
        return (f"{self.user}@" if self.user else "") + endpoint(self.host, self.port)


class Forward(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    host: Annotated[str, Meta(min_length=1)]
    port: _Port
    to_port: Annotated[int, Meta(ge=0, le=65535)] = 0
    kind: Literal["local", "remote", "dynamic"] = "local"
    """Which end listens. A dynamic one is a SOCKS proxy here, and so has no target."""
    bind: _Address = LOOPBACK
    to_host: _Address = "localhost"
    enabled: bool = False

    def __post_init__(self) -> None:
        if not self.to_port and self.kind != "dynamic":
            raise ValueError("Object missing required field `to_port`")

    def route(self, here: str) -> str:
        """`here` names this machine."""
        if self.kind == "dynamic":
            return f"{here} {endpoint(self.bind, self.port)} → {self.host} SOCKS"
        first, second = (here, self.host) if self.kind == "local" else (self.host, here)
        return f"{first} {endpoint(self.bind, self.port)} → {second} {endpoint(self.to_host, self.to_port)}"


def endpoint(host: str, port: int) -> str:
    if not port:
        return host
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def parse_target(text: str) -> SavedHost | None:
    """`user@host:port`, or any part of that with the host."""
    is_bare_v6 = text.removeprefix("ssh://").count(":") > 1 and "[" not in text
    user, at, rest = text.rpartition("@")
    found = _TARGET.fullmatch(f"{user}{at}[{rest}]" if is_bare_v6 else text) if len(text) < 1000 else None
    if found is None or (found["port"] and not 0 < int(found["port"]) < 65536):
        return None
    host = found["v6"] or found["host"]
    return (
        None
        if ":" in (found["host"] or "")
        else SavedHost(host, found["user"] or "", int(found["port"] or 0))
    )


def config_text(path: Path) -> str:
    """Raises Unreadable."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise Unreadable(problem("file.too_large", path))
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise Unreadable(problem("file.unreadable", path, cause=error.strerror)) from error
    if "\0" in text:
        raise Unreadable(problem("file.not_utf8", path))
    return text


@dataclass(frozen=True, slots=True)
class Listing:
    hosts: Mapping[str, SavedHost] = field(default_factory=dict)
    aliases: tuple[str, ...] = ()
    tunnels: Mapping[str, Forward] = field(default_factory=dict)
    broken: Mapping[str, Problem] = field(default_factory=dict)
    """Hosts that are saved, but wrongly."""
    problems: tuple[Problem, ...] = ()
    variables: frozenset[str] = frozenset()
    """Those that hold a host's secret, even if the host or the whole file is wrong."""

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.hosts, *self.aliases]))

    def check(self, name: str) -> None:
        """Raises Explained unless it is the name of a host."""
        if name in self.broken:
            raise Explained("ssh.settings", cause=self.broken[name])
        if name not in self.names:
            raise Explained("ssh.unknown_name", name=name[:80], names=", ".join(self.names) or "-")

    def saved(self, name: str) -> SavedHost:
        """One that is not saved has no settings of its own."""
        return self.hosts.get(name) or SavedHost(name)


class HostStore:
    def __init__(self, paths: Paths, home: Path) -> None:
        self.hosts = Records(paths.config / "hosts.toml", "hosts", SavedHost)
        self.tunnels = Records(paths.config / "tunnels.toml", "tunnels", Forward)
        self.ssh_folder = home / ".ssh"

    @property
    def config_files(self) -> list[Path]:
        return [path for path in (self.ssh_folder / "config", SYSTEM_CONFIG) if os.path.isfile(path)]  # noqa: PTH113

    def read(self) -> Listing:
        """Blocks."""
        (hosts, broken) = self.hosts.read()
        (tunnels, bad_tunnels) = self.tunnels.read()
        problems = [*broken.values(), *bad_tunnels.values()]
        own = self.ssh_folder / "config"
        aliases = list(self._aliases(own, problems, set())) if own in self.config_files else []
        variables = {host.variable for host in hosts.values() if host.variable}
        with contextlib.suppress(Unreadable):
            variables.update(_VARIABLE.findall(config_text(self.hosts.path)) if broken else ())
        return Listing(
            hosts, tuple(dict.fromkeys(aliases)), tunnels, broken, tuple(problems), frozenset(variables)
        )

    def _aliases(self, path: Path, problems: list[Problem], seen: set[Path], depth: int = 0) -> Iterator[str]:
        if path in seen or depth > _DEEPEST_INCLUDE:
            return
        seen.add(path)
        try:
            lines = [(word, shlex.split(rest, True)) for word, rest in _KEYWORD.findall(config_text(path))]
        except Unreadable as error:
            problems.append(error.problem)
            return
        except ValueError as error:
            problems.append(problem("file.unreadable", path, cause=error))
            return
        for word, values in lines:
            if word.lower() == "host":
                yield from (name for name in values if re.fullmatch(_ADDRESS, name))
                continue
            for pattern in (self.ssh_folder / os.path.expanduser(value) for value in values):  # noqa: PTH111
                for found in filter(os.path.isfile, sorted(glob.glob(str(pattern)))):  # noqa: PTH207
                    yield from self._aliases(Path(found), problems, seen, depth + 1)
