"""Syncing a large tree, and a long queue of real Slurm's."""

import asyncio
import os
import shlex
import statistics
import subprocess
import time
from unittest import mock

from bench.remote import host, seconds_of
from bench.report import report
from bench.terminal import PROBES
from tests.support.agent import agent_with
from tests.support.remote import save
from tests.support.slurm import cluster

_FILES = 10_000
_QUEUED = 200


def measure_sync(bench):
    with host(bench) as (own, server, flags), mock.patch.dict(os.environ, own.environment, clear=True):
        for number in range(_FILES):
            (folder := own.project / f"part{number // 50}").mkdir(exist_ok=True)
            (folder / f"file{number}.py").write_text(f"number = {number}\n")
        for git in (["init"], ["add", "."]):
            subprocess.run(["git", *git], cwd=own.project, check=True, capture_output=True)
        shared = [*flags, "-S", server.sockets / "master"]

        def rsync(ssh_flags):
            shell = shlex.join(map(str, ["ssh", *ssh_flags]))
            ends = f"{own.project}/", f"far:{server.home}/copy"
            return seconds_of(
                lambda: subprocess.run(["rsync", "-a", "--exclude=.git", "-e", shell, *ends], check=True)
            )

        subprocess.run(["ssh", *shared, "-MNf", "far"], check=True)
        try:
            rsync(shared)
            ours, plain, connected = asyncio.run(_syncs(own, lambda: (rsync(flags), rsync(shared))))
        finally:
            subprocess.run(["ssh", *shared, "-O", "exit", "far"], capture_output=True)
    report("Syncing 10,000 unchanged files", ours, "s", 1.5, plain, "rsync -a")
    report("… beside an rsync that need not log in", ours, "s", 1.5, connected, "through a ControlMaster")


async def _syncs(bench, baselines):
    call = {"book": "far", "direction": "upload", "local": str(bench.project), "remote": "~/copy"}
    rounds = []
    async with agent_with(bench.home) as agent:
        for _ in range(9):
            started = time.perf_counter()
            told = await agent("sftp_sync", **call)
            assert "up to date" in told, told
            rounds.append((time.perf_counter() - started, *baselines()))
    return map(statistics.median, zip(*rounds, strict=True))


def measure_queue(bench):
    with host(bench) as (own, server, _), cluster() as slurm:
        slurm.serve(server)
        with mock.patch.dict(os.environ, own.environment, clear=True):
            save("hosts", '[hosts.cluster]\nhost = "far"\nscheduler = "slurm"\npartition = "closed"')
            asyncio.run(_submit(own.home))
        with own.open() as program:
            program.wait(f"{_QUEUED} queued", program.send("/fleet\r"))
            program.settle()
            # Each Ctrl+L has all of them read and drawn again.
            keys = [("\x1b[B", "\x1b[")] * 100
            keys += [("\t", "\x1b["), *((probe, probe) for probe in PROBES[:50])]
            echoes = []
            for number, (key, shown) in enumerate(keys):
                if number < 100 and number % 10 == 0:
                    program.send("\x0c")
                time.sleep(0.06)
                sent = time.perf_counter()
                echoes.append(program.wait(shown, program.send(key)) - sent)
    report("200 queued Slurm jobs: keys, p95", statistics.quantiles(echoes, n=20)[-1] * 1000, "ms", 50)


async def _submit(home):
    async with agent_with(home) as agent:
        for number in range(_QUEUED):
            job = {"session": f"job{number}", "command": "true", "log_path": f"~/logs/{number}"}
            assert "queued" in await agent("orca_launch", host="cluster", workdir="~", **job)
