"""From a host to how it is reached."""

import contextlib
import getpass
import os
import re
import shlex
import socket
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from dsh_tui.config.files import Unreadable
from dsh_tui.remote.errors import Lasting
from dsh_tui.remote.ssh_config import FOR_ASYNCSSH, options_for
from dsh_tui.remote.store import LOOPBACK, Forward, SavedHost, endpoint

STEP_SECONDS = 15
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
_FORWARDS = {"LocalForward": "local", "RemoteForward": "remote", "DynamicForward": "dynamic"}
_FORWARD = re.compile(r"(?:\[(?P<bind>.*?)\]:)?(?P<port>\d+)(?: \[(?P<to_host>.*)\]:(?P<to_port>\d+))?")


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
    options: Mapping[str, Any] = field(compare=False)

    @property
    def address(self) -> str:
        return endpoint(self.host, self.port)

    @property
    def timeout(self) -> float:
        return float(self.get("ConnectTimeout") or STEP_SECONDS)

    def get(self, option: str, otherwise: object = None) -> Any:
        return self.options.get(option, otherwise)

    @contextlib.contextmanager
    def file_for_asyncssh(self) -> Iterator[str]:
        """Only in a file does it pass over the algorithms that it does not know."""
        with tempfile.NamedTemporaryFile("w", errors="replace") as file:
            for name in FOR_ASYNCSSH:
                if (value := self.get(name)) not in (None, []):
                    file.write(
                        f"{name} {shlex.join(map(str, value if isinstance(value, list) else [value]))}\n"
                    )
            file.flush()
            yield file.name

    def forwards(self) -> Iterator[Forward]:
        """Those of its configuration that go from a port to a port, or from here to SOCKS."""
        for option, kind in _FORWARDS.items():
            for found in filter(None, map(_FORWARD.fullmatch, self.get(option, ()))):
                fields = {name: value for name, value in found.groupdict().items() if value is not None}
                bind = {"*": "0.0.0.0", "": "0.0.0.0", "localhost": LOOPBACK}.get(
                    fields.get("bind", "localhost")
                )
                fields |= {"host": self.name, "kind": kind, "bind": bind or fields["bind"]}
                with contextlib.suppress(msgspec.ValidationError):
                    yield msgspec.convert(fields, Forward, strict=False)


def route_to(name: str, host: SavedHost, files: Sequence[Path], environment: Mapping[str, str]) -> Route:
    """Blocks."""
    try:
        values: dict[str, Any] = _DEFAULTS | options_for(host, files, environment)
    except Unreadable as error:
        raise Lasting("ssh.settings", cause=error.problem) from error
    except (OSError, ValueError, RecursionError) as error:
        raise Lasting("ssh.settings", cause=error) from error
    user = values.get("User") or getpass.getuser()
    address = values.get("Hostname") or host.host
    port = values.get("Port", 22)
    alias = values.get("HostKeyAlias") or ""
    tokens = {"h": address, "p": str(port), "r": user, "n": host.host, "k": alias or host.host, "%": "%"}
    tokens |= {"d": str(Path.home()), "u": getpass.getuser(), "i": str(os.getuid())}
    tokens |= {"l": socket.gethostname(), "L": socket.gethostname().partition(".")[0]}

    def expanded(text: str) -> str:
        return re.sub("%(.)", lambda found: tokens.get(found[1], found[0]), text)

    # `ssh -G` leaves the tokens and variables in these.
    for option in values.keys() & {"IdentityFile", "CertificateFile"}:
        values[option] = [os.path.expandvars(expanded(path)) for path in values[option]]
    if host.key:
        values["IdentityFile"] = [host.key]
        values["IdentitiesOnly"] = True
    if host.forward_agent:
        values["ForwardAgent"] = True
    if host.timeout:
        values["ConnectTimeout"] = host.timeout
    own = {"ProxyJump": host.jump} if host.jump else {"ProxyCommand": host.proxy_command}
    proxy = own if any(own.values()) else values
    jump, command = (expanded(proxy.get(option, "")) for option in ("ProxyJump", "ProxyCommand"))
    particulars = repr([values.get(option) or None for option in _PARTICULARS])
    return Route(user, address.lower(), port, jump, command, alias, particulars, name, host.variable, values)
