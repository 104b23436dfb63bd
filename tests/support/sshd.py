"""Real OpenSSH on loopback, with keys and a home of its own, behind a line that can be cut."""

import contextlib
import getpass
import os
import select
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import psutil

from tests.support.ports import free_port

SSHD = "/usr/sbin/sshd"
OLDEST_PYTHON = Path(sys.prefix, "oldest", "bin", "python3")
"""The hosts have 3.8 once `.ci/run` has put it there."""
USER = getpass.getuser()


def make_key(path, kind="ed25519", passphrase=""):
    """Returns the public half."""
    path.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["ssh-keygen", "-q", "-t", kind, "-N", passphrase, "-a", "1", "-f", path], check=True)
    return " ".join(Path(f"{path}.pub").read_text().split()[:2])


class Line:
    def __init__(self, port):
        self._listener, self._to = socket.create_server(("127.0.0.1", 0)), port
        self.port, self.calls, self.open = self._listener.getsockname()[1], 0, []
        self.bytes_left = None
        """It is cut once it has carried that many more."""
        self.is_down = False
        self.speaks = threading.Event()
        """While it is clear, the line is silent."""
        self.speaks.set()
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        for end in list(self.open):
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.cut()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._carry, args=self._listener.accept()[:1], daemon=True).start()

    def _carry(self, near):
        self.calls += 1
        self.open.append(near)
        with contextlib.suppress(OSError), near, socket.create_connection(("127.0.0.1", self._to)) as far:
            for end in (near, far):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while not self.is_down and (
                data := (ready := select.select([near, far], [], [])[0][0]).recv(1 << 16)
            ):
                self.speaks.wait()
                (far if ready is near else near).sendall(data)
                if self.bytes_left is not None:
                    self.bytes_left -= len(data)
                    if self.bytes_left <= 0:
                        self.bytes_left = None
                        break
        self.open.remove(near)


class Sshd:
    def __init__(self, folder, own_home):
        self.folder, self.own_home = folder, own_home
        self.home, self.bin = folder / "home", folder / "bin"
        for path in (self.home, self.bin):
            path.mkdir(parents=True)
        (self.home / ".hushlogin").touch()
        (self.bin / "python3").symlink_to(OLDEST_PYTHON if OLDEST_PYTHON.exists() else sys.executable)
        (self.home / ".profile").write_text(f"PS1='far$ '\nPATH={self.bin}:$PATH\n")
        self.keys = [make_key(folder / kind, kind) for kind in ("ed25519", "ecdsa")]
        own = own_home / ".ssh" / "id_ed25519"
        self.admit(Path(f"{own}.pub").read_text() if own.exists() else make_key(own))
        # A socket's path has to be short.
        self.sockets, self.direct_port = Path(tempfile.mkdtemp()), free_port()
        self.line = Line(self.direct_port)
        self.port = self.line.port

    def admit(self, public_key):
        with (self.folder / "authorized").open("a") as file:
            file.write(f"{public_key}\n")

    def name_it(self, alias, *options, known=True):
        lines = [f"Host {alias}", "HostName 127.0.0.1", f"Port {self.port}", *options]
        with (self.own_home / ".ssh" / "config").open("a") as file:
            file.write("\n  ".join(lines) + "\n")
        with (self.own_home / ".ssh" / "known_hosts").open("a") as file:
            file.write(f"[127.0.0.1]:{self.port} {self.keys[0]}\n" * known)
        return self

    def program(self, name, script):
        (self.bin / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.bin / name).chmod(0o755)

    def start(self):
        options = {
            "ListenAddress": f"127.0.0.1:{self.direct_port}",
            "AuthorizedKeysFile": self.folder / "authorized",
            "SetEnv": f"HOME={self.home} TMUX_TMPDIR={self.sockets} PATH={self.bin}:{os.environ['PATH']}",
            "Subsystem": f"sftp internal-sftp -d {self.home}",
            "PidFile": "none",
            "MaxStartups": 200,
            **dict.fromkeys(("StrictModes", "UsePAM", "PermitUserRC", "PrintMotd", "PrintLastLog"), "no"),
            **dict.fromkeys(("PasswordAuthentication", "KbdInteractiveAuthentication"), "no"),
        }
        lines = [f"{name} {value}" for name, value in options.items()]
        lines += [f"HostKey {self.folder / kind}" for kind in ("ed25519", "ecdsa")]
        (self.folder / "config").write_text("\n".join(lines) + "\n")
        if os.geteuid() == 0:
            # The service would make it.
            Path("/run/sshd").mkdir(exist_ok=True)
        log = self.folder / "log"
        self.process = psutil.Popen([SSHD, "-D", "-f", self.folder / "config", "-E", log])
        while not (log.exists() and "Server listening" in log.read_text()):
            assert self.process.poll() is None, log.read_text()
            time.sleep(0.005)

    def stop(self):
        self.line.close()
        for process in (*self.process.children(recursive=True), self.process):
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()
        for path in self.sockets.glob("tmux-*/*"):
            subprocess.run(["tmux", "-S", path, "kill-server"], capture_output=True)
        shutil.rmtree(self.sockets, ignore_errors=True)


@contextlib.contextmanager
def openssh(folder, own_home):
    server = Sshd(folder, own_home)
    server.start()
    try:
        yield server
    finally:
        server.stop()


GPUS = """\
0, NVIDIA A100-SXM4-80GB, 87, 61440, 81920, 64
1, NVIDIA A100-SXM4-80GB, [N/A], [N/A], 81920, [N/A]"""
"""As nvidia-smi answers our query."""
