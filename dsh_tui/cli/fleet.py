"""`dsh-tui fleet`: the jobs on hosts, without the interface or the agent."""

import asyncio
import codecs
import contextlib
import posixpath
import re
import shlex
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

import msgspec

from dsh_tui.cli.arguments import UsageError
from dsh_tui.cli.logins import asker_for
from dsh_tui.cli.scripts import Script
from dsh_tui.cli.syncing import sync
from dsh_tui.config.files import Explained
from dsh_tui.exits import EXIT_DEADLINE, EXIT_FAILED, EXIT_USAGE, Exit
from dsh_tui.fleet.board import JOB_LIMIT, MOST_QUEUED
from dsh_tui.fleet.calls import Helper
from dsh_tui.fleet.fleet import GRACE_SECONDS, Fleet
from dsh_tui.fleet.values import JOB_NAME, Job, JobState, Resources, Wish, span
from dsh_tui.remote.errors import FileError, Lasting, RemoteError
from dsh_tui.remote.machines import Machines
from dsh_tui.sanitize import clean, one_line

T = TypeVar("T")
_LOGS = "~/.local/state/dsh-tui/logs"
_FOLLOW_SECONDS = 0.5
_RETRY_SECONDS = (1, 2, 4, 8, 15, 30, 60, 60, 60, 60)
_LONGEST_LINE = 1 << 20


def main(script: Script) -> Exit:
    return script.carry_out(_run(script))


async def _run(script: Script) -> Exit:
    machines = Machines(script.paths, script.environment, script.secrets, script.words.explain)
    machines.runs_tunnels = False
    fleet = Fleet(machines)
    fleet.polls = False
    async with contextlib.AsyncExitStack() as stack:
        stack.push_async_callback(machines.close)
        stack.push_async_callback(fleet.close)
        await fleet.refresh()
        for problem in machines.listing.problems:
            script.note(script.words.explain(problem))
        if script.given.verb == "sync":
            return await sync(script, machines)
        jobs = _Jobs(script, machines, fleet)
        verbs = {"launch": jobs.launch, "list": jobs.list, "logs": jobs.logs, "wait": jobs.wait}
        return await verbs.get(script.given.verb, jobs.stop)()


def _as_json(host: str, job: Job) -> dict[str, object]:
    return {
        "host": host,
        "name": job.session,
        "id": job.id,
        "state": job.state.value,
        "exit_code": job.exit_code,
        "command": job.command,
        "workdir": job.workdir,
        "log": job.log_path,
        "started": job.started,
        "ended": job.ended,
        "killed": job.killed,
        "slurm_id": job.slurm_id or None,
        "reason": job.reason or None,
    }


def _from(folder: str, path: str) -> str:
    return path if path.partition("/")[0] == "~" else posixpath.join(folder, path)


class _Jobs:
    def __init__(self, script: Script, machines: Machines, fleet: Fleet) -> None:
        self._script = script
        self._given = script.given
        self._words = script.words
        self._machines = machines
        self._fleet = fleet
        self._host: str = script.given.host or ""
        if self._host:
            machines.listing.check(self._host)

    async def launch(self) -> Exit:
        given = self._given
        if not re.fullmatch(JOB_NAME, given.name):
            raise UsageError(self._words("fleet.bad_name"))
        if not "".join(given.command).strip():
            raise UsageError(self._words("fleet.no_command"))
        try:
            resources = msgspec.convert(given, Resources, from_attributes=True)
        except msgspec.ValidationError as error:
            name = str(error).rpartition(".")[2].strip("`")
            wrong = self._words("form.bad", label=f"--{name}")
            hint = "host_form.count_hint" if name in ("gpus", "cpus") else f"host_form.{name}_hint"
            raise UsageError(f"{wrong} {self._words(hint)}") from error
        # One word is a line for the shell. Several are a program and its arguments.
        command = shlex.join(given.command) if given.command[1:] else given.command[0]
        workdir = _from("~", given.workdir)
        log = _from(workdir, given.log or f"{_LOGS}/{given.name}-{time.strftime('%Y%m%d-%H%M%S')}.log")
        wish = Wish(given.name, workdir, command, log, append_log=not given.log, resources=resources)
        job = await self._fleet.launch(self._host, await self._helper(), wish)
        await self._fleet.note_use(self._host)
        await self._fleet.note_running(self._host, job)
        told = self._words("fleet.launched", name=job.session, host=self._host)
        self._answer(f"{told} {self._words('fleet.log_is', path=job.log_path)}", job)
        return Exit()

    async def list(self) -> Exit:
        async def on(host: str) -> None:
            try:
                helper = await self._fleet.helpers.on(host, asker_for(self._script) if self._host else None)
                jobs[host] = (await helper.status(0, JOB_LIMIT, most_queued=MOST_QUEUED)).jobs
            except RemoteError as error:
                if self._host:
                    raise
                unreachable[host] = self._script.secrets.mask(self._words.explain(error.problem))

        hosts = [self._host] if self._host else self._fleet.hosts_in_use()
        jobs: dict[str, tuple[Job, ...]] = dict.fromkeys(hosts, ())
        unreachable: dict[str, str] = {}
        await asyncio.gather(*map(on, hosts))
        # Two names for a machine list the same jobs.
        listed = {job.id: (host, job) for host in reversed(hosts) for job in jobs[host]}.values()
        lines = [
            "\t".join(map(one_line, (host, job.session, job.state, self._detail(job), span(job.seconds))))
            for host, job in listed
        ]
        status = "running" if any(job.is_active for _, job in listed) else "idle"
        described = [_as_json(host, job) for host, job in listed]
        self._script.answer("\n".join(lines), status, jobs=described, unreachable=unreachable)
        troubles = " ".join(f"{host}: {why}" for host, why in unreachable.items())
        return Exit(EXIT_USAGE, troubles) if unreachable else Exit()

    async def wait(self) -> Exit:
        job = await self._find()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(self._given.deadline_sec):
                while job.is_active:
                    job = await self._next_news(job)
        self._answer(self._said(job), job)
        if job.is_active:
            return Exit(EXIT_DEADLINE)
        return Exit(0 if job.state is JobState.SUCCEEDED else EXIT_FAILED)

    async def stop(self) -> Exit:
        job = await self._find()
        if job.is_active:
            job = await self._fleet.stop(self._host, await self._helper(), job, GRACE_SECONDS)
        self._answer(self._said(job), job)
        return Exit(EXIT_FAILED if job.is_active else 0)

    async def logs(self) -> Exit:
        script = self._script
        job = await self._find()
        follows = self._given.follow
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        kept: list[str] = []
        unfinished = ""
        offset = 0

        async def until_ended() -> None:
            nonlocal job
            while follows and job.is_active:
                job = await self._next_news(job)

        def show(lines: list[str]) -> None:
            texts = [script.secrets.mask(clean(line.rstrip("\r").rpartition("\r")[2])) for line in lines]
            if not script.wants_json:
                print("".join(f"{text}\n" for text in texts), end="", flush=True)
            elif follows:
                for text in texts:
                    script.emit({"type": "line", "text": text})
            else:
                kept.extend(texts)

        async def read(helper: Helper) -> bytes:
            nonlocal offset
            piece = await helper.log_piece(job, offset)
            offset = piece.following
            return piece.data

        ending = asyncio.create_task(until_ended())
        try:
            while True:
                was_over = ending.done()
                data = await self._patiently(read)
                *lines, unfinished = (unfinished + decoder.decode(data)).split("\n")
                unfinished = unfinished[-_LONGEST_LINE:]
                show(lines)
                if was_over and not data:
                    break
                if not data:
                    await asyncio.wait([ending], timeout=_FOLLOW_SECONDS)
            ending.result()
        finally:
            ending.cancel()
        show([unfinished] if unfinished else [])
        self._answer("", job, **{"type": "result"} if follows else {"lines": kept})
        return Exit(EXIT_FAILED if follows and job.state is not JobState.SUCCEEDED else 0)

    async def _helper(self) -> Helper:
        return await self._fleet.helpers.on(self._host, asker_for(self._script))

    async def _find(self) -> Job:
        return await (await self._helper()).find(self._given.name, may_have_ended=True)

    async def _next_news(self, job: Job) -> Job:
        async def ask(helper: Helper) -> Job:
            await helper.wait([job.id], [job])
            return await helper.look(job.id, 0)

        return await self._patiently(ask)

    async def _patiently(self, ask: Callable[[Helper], Awaitable[T]]) -> T:
        """A wait of hours has to outlast a lost connection, and a controller that is busy."""
        for seconds in _RETRY_SECONDS:
            try:
                return await ask(await self._helper())
            except Explained as error:
                is_of_slurm = "squeue" in str(error.problem.values.get("text"))
                if isinstance(error, Lasting | FileError) and not is_of_slurm:
                    raise
                self._script.note(self._words.explain(error.problem))
                await asyncio.sleep(seconds)
        return await ask(await self._helper())

    def _detail(self, job: Job) -> str:
        return job.reason or ("-" if job.exit_code is None else self._words("tool.exit", how=job.exit_code))

    def _said(self, job: Job) -> str:
        state = self._words(f"job_state.{job.state}")
        return one_line(f"{job.session}: {state} {self._detail(job).strip('-')}")

    def _answer(self, text: str, job: Job, **more: object) -> None:
        status = "running" if job.is_active else "finished"
        result = None if job.is_active else job.state.value
        self._script.answer(text, status, result=result, job=_as_json(self._host, job), **more)
