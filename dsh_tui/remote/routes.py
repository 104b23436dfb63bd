"""From a host to how it is reached, by OpenSSH's rules. All use of asyncssh's private parts is here."""

import getpass
import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn

from asyncssh import SSHClientConnectionOptions
from asyncssh.config import SSHClientConfig

from dsh_tui.config.files import Unreadable
from dsh_tui.config.paths import home_relative
from dsh_tui.remote.errors import Lasting
from dsh_tui.remote.store import SavedHost, config_text, endpoint

STEP_SECONDS = 15
_SECONDS_IN = {"m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_PARTICULARS = (
    "IdentityFile",
    "CertificateFile",
    "UserKnownHostsFile",
    "RemoteCommand",
    "SetEnv",
    "ForwardAgent",
)
_DEFAULTS = {
    "ServerAliveInterval": 15,
    # asyncssh's first choice, ChaCha20, copies at less than half the speed.
    "Ciphers": "^aes128-gcm@openssh.com,aes256-gcm@openssh.com",
}


def _set_proxy(config: "_Config", option: str, arguments: list[str]) -> None:
    """Whichever of the two comes first counts. asyncssh would also run the command without a shell."""
    value = arguments.pop(0)
    config.values.setdefault("Proxy", {option: "" if value.lower() == "none" else value})


def _set_seconds(config: "_Config", option: str, arguments: list[str]) -> None:
    """Such as `90`, `1m30s` or `none`."""
    if not re.fullmatch(r"none|(?:\d+[smhdw])*\d*", value := arguments.pop(0).lower()):
        config._error(f"Invalid {option} time: {value}")
    parts = re.findall(r"(\d+)(\D?)", value)
    config.values.setdefault(option, sum(int(count) * _SECONDS_IN.get(unit, 1) for count, unit in parts))


def _match(config: "_Config", option: str, arguments: list[str]) -> None:
    """asyncssh would hand `%h` to the command as it is."""
    config._set_tokens()
    for at, word in enumerate(arguments[:-1]):
        if word.lower().lstrip("!") == "exec":
            arguments[at + 1] = re.sub(
                "%.", lambda found: config._expand_val(found[0], True), arguments[at + 1]
            )
    config._match(option, arguments)


class _Config(SSHClientConfig):
    _percent_expand = SSHClientConfig._percent_expand | {"UserKnownHostsFile"}
    _handlers: Any = SSHClientConfig._handlers | {
        "proxycommand": ("ProxyCommand", _set_proxy),
        "proxyjump": ("ProxyJump", _set_proxy),
        "match": ("Match", _match),
        "connecttimeout": ("ConnectTimeout", _set_seconds),
        "serveraliveinterval": ("ServerAliveInterval", _set_seconds),
        "hashknownhosts": ("HashKnownHosts", SSHClientConfig._set_bool),
        "stricthostkeychecking": ("StrictHostKeyChecking", SSHClientConfig._set_bool_or_str),
    }
    _reading = Path()

    @property
    def values(self) -> dict[str, Any]:
        return self._options

    def parse(self, path: Path) -> None:
        """asyncssh would skip the line behind a BOM, and fail at a comment in another encoding."""
        outer = self._reading
        self._reading = path
        with tempfile.NamedTemporaryFile("w", errors="replace") as copy:
            copy.write(config_text(path))
            copy.flush()
            super().parse(Path(copy.name))
        self._reading = outer

    def _set_tokens(self) -> None:
        super()._set_tokens()
        self._tokens["k"] = self.values.get("HostKeyAlias") or self._orig_host

    def _error(self, reason: str) -> NoReturn:
        raise ValueError(f"{home_relative(self._reading)}:{self._line_no}: {reason}")


@dataclass(frozen=True, slots=True)
class Route:
    """Two that are equal share a connection."""

    user: str
    host: str
    port: int
    jump: str
    command: str
    key_alias: str
    particulars: str
    """The other options that would make it a different session."""
    name: str = field(compare=False)
    variable: str = field(compare=False)
    """In the environment, for its password or passphrase."""
    config: _Config = field(compare=False)

    @property
    def address(self) -> str:
        return endpoint(self.host, self.port)

    @property
    def timeout(self) -> float:
        return float(self.get("ConnectTimeout") or STEP_SECONDS)

    def get(self, option: str, otherwise: object = None) -> Any:
        return self.config.get(option, otherwise)

    def options(self) -> SSHClientConnectionOptions:
        """So that asyncssh takes the algorithms, methods and the rest from our reading of the files."""
        options = SSHClientConnectionOptions(config=None, client_keys=None, known_hosts=b"")
        options.kwargs.clear()
        options.config = self.config
        return options


def route_to(name: str, host: SavedHost, files: Sequence[Path]) -> Route:
    """Blocks, as `Match exec` runs a command."""

    def load(*, final: bool) -> Any:
        given = getpass.getuser(), host.user or (), host.host, host.port or ()
        return _Config.load(None, files, False, final, final, *given)

    try:
        config: _Config = load(final=False)
        if config.has_match_final():
            config.values.update(load(final=True).values | config.values)
    except Unreadable as error:
        raise Lasting("ssh.settings", cause=error.problem) from error
    except (OSError, ValueError, RecursionError) as error:
        raise Lasting("ssh.settings", cause=error) from error
    values = config.values
    values.update(_DEFAULTS | values | {"CanonicalizeHostname": False})
    if host.key:
        values["IdentityFile"] = [host.key]
        values["IdentitiesOnly"] = True
    if host.forward_agent:
        values["ForwardAgent"] = True
    if host.timeout:
        values["ConnectTimeout"] = host.timeout
    own = {"ProxyJump": host.jump} if host.jump else {"ProxyCommand": host.proxy_command}
    proxy = own if any(own.values()) else values.get("Proxy", {})
    user = values.get("User") or getpass.getuser()
    address = values.get("Hostname") or host.host
    port = values.get("Port", 22)
    alias = values.get("HostKeyAlias") or ""
    tokens = {"h": address, "p": str(port), "r": user, "n": host.host, "k": alias or host.host, "%": "%"}
    jump, command = (
        re.sub("%(.)", lambda found: tokens.get(found[1], found[0]), proxy.get(option, ""))
        for option in ("ProxyJump", "ProxyCommand")
    )
    particulars = repr([values.get(option) or None for option in _PARTICULARS])
    return Route(user, address.lower(), port, jump, command, alias, particulars, name, host.variable, config)
