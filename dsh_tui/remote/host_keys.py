"""What the person's known_hosts files say of one host."""

import base64
import contextlib
import hmac
import os
from pathlib import Path

from asyncssh import SSHKey
from asyncssh.known_hosts import SSHKnownHosts

from dsh_tui.config.paths import expanded, home_relative
from dsh_tui.remote.errors import Lasting
from dsh_tui.remote.routes import Route

_SYSTEM_FILES = ("/etc/ssh/ssh_known_hosts", "/etc/ssh/ssh_known_hosts2")


def fingerprint(key: SSHKey) -> str:
    return f"{key.get_algorithm()} {key.get_fingerprint()}"


class HostKeys:
    def __init__(self, route: Route, ssh_folder: Path) -> None:
        """Blocks."""
        self._route = route
        own = route.get("UserKnownHostsFile", [ssh_folder / "known_hosts", ssh_folder / "known_hosts2"])
        self.file = expanded(own[0] if own else os.devnull)
        plain = (route.key_alias or route.host).lower()
        self.name = plain if route.key_alias or route.port == 22 else f"[{plain}]:{route.port}"
        known = SSHKnownHosts()
        for path in (expanded(one) for one in (*own, *route.get("GlobalKnownHostsFile", _SYSTEM_FILES))):
            try:
                text = path.read_text(encoding="utf-8-sig", errors="replace")
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError as error:
                raise Lasting(
                    "ssh.keys_unreadable", file=home_relative(path), cause=error.strerror
                ) from error
            if "\0" in text[:4]:
                raise Lasting("file.not_utf8", file=home_relative(path))
            for line in text.splitlines():
                # As in OpenSSH, a damaged line counts for nothing.
                with contextlib.suppress(ValueError):
                    known.load(line)
        exact = known.match(self.name, "", None)
        portless = known.match(plain, "", None)
        self.recorded = list(exact[0])
        # OpenSSH also trusts the key that it knows from the usual port, but another there is no change.
        self.trusted = self.recorded or list(portless[0])
        self.authorities = [*exact[1], *portless[1]]
        self.revoked = [*exact[2], *portless[2]]

    def record(self, key: SSHKey) -> None:
        """Blocks. Raises OSError."""
        name = self.name.encode()
        if self._route.get("HashKnownHosts"):
            salt = os.urandom(20)
            name = b"|1|%s|%s" % (base64.b64encode(salt), base64.b64encode(hmac.digest(salt, name, "sha1")))
        self.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self.file.open("a+b") as file:
            file.seek(max(0, file.tell() - 1))
            gap = b"\n" if file.read(1) not in (b"", b"\n") else b""
            file.write(gap + b" ".join([name, *key.export_public_key().split()[:2]]) + b"\n")
