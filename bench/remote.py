"""Work over real OpenSSH on loopback."""

import asyncio
import contextlib
import os
import socket
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from unittest import mock

from bench.report import report
from bench.terminal import PROBES
from tests.support.agent import agent_with
from tests.support.remote import eventually, save
from tests.support.sshd import openssh

COPIED = 200_000_000
_ANSWERING = 40


@contextlib.contextmanager
def host(bench):
    """Named `far`. Yields a bench with a home that knows it, the server, and OpenSSH's flags for it."""
    with tempfile.TemporaryDirectory() as scratch:
        own = type(bench)(Path(scratch, "near"), bench.model, bench.options)
        with openssh(Path(scratch, "far"), own.home) as server:
            # Not through the line that tests cut, which is slower than either client.
            server.port, folder = server.direct_port, own.home / ".ssh"
            server.name_it(
                "far", f"IdentityFile {folder}/id_ed25519", f"UserKnownHostsFile {folder}/known_hosts"
            )
            yield own, server, ["-F", folder / "config"]


def seconds_of(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def copying(bench):
    with host(bench) as (own, server, flags), own.open() as program:
        near, far = own.project / "big", server.home / "big"
        near.write_bytes(os.urandom(COPIED))
        (many := server.home / "many").mkdir()
        for number in range(50_000):
            (many / f"file-{number}").touch()
        program.wait("many/", program.send("/sftp far\r"))
        program.settle()
        before, peaks, echoes = program.megabytes(), [], []

        def ours():
            mark = program.send("big\x13\x15")
            for probe in PROBES * 10:
                time.sleep(0.03)
                if program.shows("1 copied", mark):
                    return
                sent = time.perf_counter()
                echoes.append(program.wait(probe, program.send(f"\x15{probe}")) - sent)
                peaks.append(program.megabytes())

        def both(verb, source, target):
            target.unlink(missing_ok=True)
            batch = f"{verb} {source} {target}".encode()
            theirs = seconds_of(
                lambda: subprocess.run(
                    ["sftp", *flags, "-b-", "far"], input=batch, check=True, capture_output=True
                )
            )
            target.unlink()
            program.send("\x15\x0c")
            program.settle()
            took = seconds_of(ours)
            assert target.stat().st_size == COPIED
            return took, theirs

        for name, *way in (("Upload", "put", near, far), ("Download", "get", far, near)):
            program.send("\t")
            took, theirs = own.median(lambda way=way: both(*way))
            report(f"{name} of 200 MB", took, "s", 2, theirs, "OpenSSH's sftp")
        report("During them: key echo p95", statistics.quantiles(echoes, n=20)[-1] * 1000, "ms", 50)
        report("During them: memory's growth", max(peaks) - before, "MB", 40)
        listed = seconds_of(lambda: program.wait("50,000", program.send("\x15many\r")))
        report("50,000 remote files: the list appears", listed, "s", 3)
        keys = [(f"\x15{probe}", probe) for probe in PROBES[:50]] + [("\x15", "50,000")]
        keys += [("\x1b[6~", "file-")] * 50
        moves = []
        for key, shown in keys:
            time.sleep(0.06)
            sent = time.perf_counter()
            moves.append(program.wait(shown, program.send(key)) - sent)
        report("50,000: filtering and paging, p95", statistics.quantiles(moves, n=20)[-1] * 1000, "ms", 50)


def fleet(bench):
    with host(bench) as (own, server, flags), socket.create_server(("127.0.0.1", 0), backlog=64) as silent:
        shared = [*flags, "-S", server.sockets / "master"]
        subprocess.run(["ssh", *shared, "-MNf", "far"], check=True)
        try:
            command = ["ssh", *shared, "far", "python3 -c pass"]
            theirs = statistics.median(
                seconds_of(lambda: subprocess.run(command, check=True)) for _ in range(30)
            )
        finally:
            subprocess.run(["ssh", *shared, "-O", "exit", "far"], capture_output=True)
        with mock.patch.dict(os.environ, own.environment, clear=True):
            for name, seconds in asyncio.run(_calls(own.home, str(server.home))).items():
                report(f"Warm {name}", seconds * 1000, "ms", 1.5, theirs * 1000, "ssh python3 -c pass")

            for at in range(_ANSWERING):
                # The variable gives each a connection of its own.
                server.name_it(f"h{at}", f"SetEnv N={at}", f"IdentityFile {own.home}/.ssh/id_ed25519")

            def shown(hanging):
                dead = f'host = "127.0.0.1", port = {silent.getsockname()[1]}'
                lines = [f'dead{at} = {{{dead}, user = "u{at}"}}' for at in range(hanging)]
                save(
                    "hosts",
                    "\n".join(["[hosts]", *lines, *(f'up{at}.host = "h{at}"' for at in range(_ANSWERING))]),
                )
                return asyncio.run(_probed(own.home, _ANSWERING))

            figures = own.median(lambda: (*shown(0), *shown(10)))
            alone, among = figures[:2], figures[2:]
        for name, ours, base in zip(("first probe", "refresh"), among, alone, strict=True):
            report(f"40 hosts among 10 that hang: {name}", ours, "s", 1.25, base, "without those")


async def _calls(home, folder):
    calls = {
        "orca_read": {"path": f"{folder}/.profile"},
        "orca_status": {},
        "orca_run": {"workdir": folder, "command": "true"},
    }
    async with agent_with(home) as agent:
        times = {name: [] for name in calls}
        for name in [*calls] * 30:
            started = time.perf_counter()
            await agent.serve("gate", name, host="far", **calls[name])
            assert not (await agent(name, host="far", **calls[name])).startswith("Error")
            times[name].append(time.perf_counter() - started)
    return {name: statistics.median(seconds) for name, seconds in times.items()}


async def _probed(home, count):
    async with agent_with(home) as agent:
        seconds, board = [], agent.fleet.board
        for _ in range(2):
            started = time.time()
            await agent.fleet.refresh()
            board.refresh()
            await eventually(
                lambda since=started: sum(host.at > since for host in board.hosts.values()) >= count
            )
            seconds.append(time.time() - started)
    return seconds
