"""What the person's SSH configuration says of a host. OpenSSH is asked, as only it knows all its rules."""

import functools
import os
import re
import shlex
import socket
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from dsh_tui.config.paths import home_relative
from dsh_tui.programs import find_program
from dsh_tui.remote.store import SavedHost, config_text

FOR_ASYNCSSH = (
    *("Ciphers", "MACs", "KexAlgorithms", "HostKeyAlgorithms", "PubkeyAcceptedAlgorithms", "Compression"),
    *("CASignatureAlgorithms", "PreferredAuthentications", "PubkeyAuthentication", "PasswordAuthentication"),
    *("KbdInteractiveAuthentication", "HostbasedAuthentication", "EnableSSHKeySign", "IdentitiesOnly"),
    *("GSSAPIAuthentication", "GSSAPIDelegateCredentials", "GSSAPIKeyExchange", "PKCS11Provider"),
    *("ServerAliveInterval", "ServerAliveCountMax", "TCPKeepAlive", "HostKeyAlias", "ForwardAgent"),
    *("SetEnv", "SendEnv"),
)
"""The options that asyncssh acts on by itself."""
_OURS = (
    *("User", "Hostname", "Port", "ProxyJump", "ProxyCommand", "IdentityFile", "CertificateFile"),
    *("IdentityAgent", "RemoteCommand", "AddressFamily", "BindAddress", "ConnectTimeout", "ControlPath"),
    *("UserKnownHostsFile", "GlobalKnownHostsFile", "HashKnownHosts", "StrictHostKeyChecking"),
    *("LocalForward", "RemoteForward", "DynamicForward"),
)
_NAMES = {name.lower(): name for name in (*FOR_ASYNCSSH, *_OURS)}
_REPEATED = ("IdentityFile", "CertificateFile", "SetEnv", "SendEnv", *_OURS[-3:])
_NUMBERS = ("Port", "ConnectTimeout", "ServerAliveInterval", "ServerAliveCountMax")
_TEXTS = ("User", "Hostname", "HostKeyAlias", "ProxyCommand", "ProxyJump", "RemoteCommand")
_FAMILIES = {"inet": socket.AF_INET, "inet6": socket.AF_INET6}
_TRUTH = {"yes": True, "true": True, "no": False, "false": False, "none": None}
_SECONDS = 30
"""A `Match exec` may wait for the network."""


def options_for(host: SavedHost, files: Sequence[Path], environment: Mapping[str, str]) -> dict[str, Any]:
    """Those that the files set, by their usual spelling. Blocks. Raises Unreadable, OSError or ValueError."""
    first, *others = files or [Path(os.devnull)]
    # OpenSSH would fail at a BOM, and knows no other home than the account's.
    text = config_text(first)
    text += "".join(f'\nMatch all\nInclude "{path}"\n' for path in others)
    with tempfile.NamedTemporaryFile("w", errors="replace") as copy:
        copy.write(text)
        copy.flush()
        try:
            if program := find_program("ssh", environment):
                return _from_openssh(program, copy.name, host, environment)
            return _from_asyncssh(copy.name, host)
        except ValueError as error:
            raise ValueError(str(error).replace(copy.name, home_relative(first))) from error


def _printed(program: str, arguments: list[str], environment: Mapping[str, str]) -> dict[str, list[str]]:
    try:
        done = subprocess.run(
            [program, "-G", *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            env=environment,
            timeout=_SECONDS,
            start_new_session=True,
        )
    except subprocess.TimeoutExpired as error:
        raise ValueError(f"ssh -G did not answer in {_SECONDS} s") from error
    if done.returncode:
        raise ValueError(" ".join(line for line in done.stderr.splitlines() if "Pseudo-terminal" not in line))
    found: dict[str, list[str]] = {}
    for line in done.stdout.split("\n"):
        key, _, value = line.partition(" ")
        if key in _NAMES:
            found.setdefault(_NAMES[key], []).append(value)
    return found


@functools.cache
def _built_in(program: str) -> dict[str, list[str]]:
    printed = _printed(program, ["-F", "/dev/null", "host"], {})
    return {name: values for name, values in printed.items() if name not in ("User", "Hostname", "Port")}


def _from_openssh(program: str, file: str, host: SavedHost, environment: Mapping[str, str]) -> dict[str, Any]:
    """Its own defaults are left out, as asyncssh's suit asyncssh better."""
    arguments = ["-F", file]
    if host.user:
        arguments += ["-l", host.user]
    if host.port:
        arguments += ["-p", str(host.port)]
    printed = _printed(program, [*arguments, "--", host.host], environment)
    usual = _built_in(program)
    return {name: _typed(name, values) for name, values in printed.items() if values != usual.get(name)}


def _typed(name: str, values: list[str]) -> object:
    value = values[0]
    if name in _REPEATED:
        return [one for one in values if one != "none"]
    if name.endswith("KnownHostsFile"):
        # It prints a space in a path as it does one between two.
        return [] if value == "none" else re.split(r" (?=[/~])", value)
    if name in _NUMBERS and value.isdigit():
        return int(value)
    if name == "AddressFamily":
        return _FAMILIES.get(value, socket.AF_UNSPEC)
    return value if name in _TEXTS else _TRUTH.get(value, value)


def _from_asyncssh(file: str, host: SavedHost) -> dict[str, Any]:
    """For a machine without OpenSSH."""
    from asyncssh import SSHClientConnectionOptions

    given: dict[str, Any] = {"host": host.host, "username": host.user or (), "port": host.port or ()}
    config = SSHClientConnectionOptions(config=[file], client_keys=None, known_hosts=b"", **given).config
    found: dict[str, Any] = {
        name: value for name in _NAMES.values() if (value := config.get(name)) is not None
    }
    if "ProxyCommand" in found:
        found["ProxyCommand"] = shlex.join(found["ProxyCommand"])
    return found
