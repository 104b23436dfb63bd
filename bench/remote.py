"""Work over real OpenSSH on loopback."""

import contextlib
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from bench.report import report
from bench.terminal import PROBES
from tests.support.sshd import openssh

COPIED = 200_000_000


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
