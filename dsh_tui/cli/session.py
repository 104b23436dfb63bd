"""`dsh-tui session`: handing work to the background host, and collecting the result."""

import asyncio
import contextlib
import shlex
import sys
import uuid
from functools import partial
from pathlib import Path
from typing import Any

from filelock import AsyncFileLock

from dsh_tui.background.attached import BackgroundBackend
from dsh_tui.background.client import Background
from dsh_tui.checkpoints.asking import ask_host
from dsh_tui.checkpoints.requests import Request
from dsh_tui.cli.arguments import WEB_URL, UsageError, directory
from dsh_tui.cli.reading import Reader, as_text
from dsh_tui.cli.scripts import Script, text_in
from dsh_tui.control.features.sessions.archiving import archive
from dsh_tui.control.features.sessions.listing import used_sessions
from dsh_tui.control.session.targets import (
    directory_of,
    inherited_permission,
    is_held_elsewhere,
    is_same_directory,
    whole_id,
)
from dsh_tui.exits import EXIT_FAILED, Exit
from dsh_tui.headless.outcome import ASKS_FOR_A_RESULT, outcome_of, with_cost, with_recorded_files
from dsh_tui.headless.preparing import Wishes, claim, existing, prepare
from dsh_tui.headless.undoing import undo_last_turn
from dsh_tui.headless.watching import Status, Watch
from dsh_tui.runtime.api import Api
from dsh_tui.runtime.errors import Disconnected, Refused
from dsh_tui.runtime.values import ApprovalRequest
from dsh_tui.sanitize import one_line

_RECONNECT_SECONDS = 0.5
_GRACE_SECONDS = 55


def main(script: Script) -> Exit:
    return script.carry_out(_in_time(script))


async def _in_time(script: Script) -> Exit:
    """A DSH that hangs must not make the command outlast its deadline by much."""
    session = _Session(script)
    text, workspace = session.read_input()
    given = vars(script.given)
    try:
        async with asyncio.timeout(
            None if given.get("follow") else given.get("deadline_sec", 0) + _GRACE_SECONDS
        ):
            return await session.run(text, workspace)
    except TimeoutError as error:
        raise UsageError(script.words("background.silent")) from error


class _Session:
    def __init__(self, script: Script) -> None:
        self._script = script
        self._given = script.given
        self._words = script.words
        self._background = Background(script.environment)
        script.session_id = vars(script.given).get("id")
        self._host = BackgroundBackend(
            self._background, script.words, script.secrets.add, session_id=script.session_id
        )
        self._id: str = script.session_id or ""
        self._api: Api | None = None

    def read_input(self) -> tuple[str, Path]:
        """Blocks. The message, and the directory for a new session."""
        given = self._given
        text = self._text() if given.verb in ("start", "send") else ""
        if given.verb != "start":
            return text, Path()
        return text, self._script.enter_worktree(directory(given.cwd, self._words))

    async def run(self, text: str, workspace: Path) -> Exit:
        given = self._given
        started = asyncio.get_running_loop().time()
        try:
            api = await self._connect()
            if self._id:
                self._id = self._script.session_id = await whole_id(api, self._id, self._words)
            match given.verb:
                case "archive" | "unarchive":
                    return await self._archive(api, is_wanted=given.verb == "archive")
                case "list":
                    return await self._list(api)
                case "read":
                    return await self._read(api)
                case "start":
                    self._script.sound_rules(workspace)
                    await self._start(api, workspace, text)
                case _:
                    await self._host.hold(self._id)
                    await claim(api, self._id)
            if given.verb == "cancel":
                return await self._cancel(api)
            if given.verb == "undo":
                return await self._undo(api)
            if given.verb == "send":
                self._script.sound_rules(await directory_of(api, self._id))
                await api.prompt(self._id, str(uuid.uuid4()), text, steer=given.steer)
            if vars(given).get("no_wait"):
                self._script.answer(self._id, Status.RUNNING)
                return Exit()
            if given.verb == "start":
                # At once, in case this command is killed.
                self._script.note(self._words("script.working", id=self._id))
            return await self._wait(api, started + given.deadline_sec)
        finally:
            if self._api:
                await self._api.connection.close()
            await self._host.close()

    def _text(self) -> str:
        given = self._given
        try:
            name = given.plan_file or given.text
            if name == "-":
                text = text_in(sys.stdin.buffer, "stdin", self._words)
            elif given.plan_file:
                with Path(name).open("rb") as file:
                    text = text_in(file, name, self._words)
            else:
                text = given.text
        except OSError as error:
            raise UsageError(self._words("file.unreadable", file=name, cause=error.strerror)) from error
        if not text.strip():
            raise UsageError(self._words("script.no_prompt"))
        return text.rstrip() + ASKS_FOR_A_RESULT if given.plan_file else text

    async def _connect(self) -> Api:
        if self._api:
            await self._api.connection.close()
        self._api = await self._host.connect()
        return self._api

    async def _start(self, api: Api, workspace: Path, text: str) -> None:
        given = self._given
        wishes = Wishes(
            workspace,
            given.model or "",
            given.effort or "",
            given.permission or inherited_permission(self._script.environment),
            given.mode or "",
            given.title or "",
        )
        # So that two at once do not both find the directory free.
        async with AsyncFileLock(self._background.place.start_lock, mode=0o600):
            at_work = {one for about in (await self._background.statuses()).values() for one in about.running}
            for row in await api.sessions() if not given.force else ():
                if (row.running or row.id in at_work) and is_same_directory(row.cwd, workspace):
                    raise UsageError(
                        self._words(
                            "script.directory_busy", id=row.parent if row.subagent else row.id, path=workspace
                        )
                    )
            self._id = self._script.session_id = await prepare(api, "", wishes, self._words)
            await self._host.hold(self._id)
            await api.prompt(self._id, str(uuid.uuid4()), text, steer=False)

    async def _wait(self, api: Api, deadline: float) -> Exit:
        while True:
            try:
                async with Watch(api, self._id).following() as watch:
                    status = await watch.until_over(deadline, self._given.stall_sec)
                    await watch.measure()
                    return await self._report(watch, status)
            except Disconnected:
                await asyncio.sleep(_RECONNECT_SECONDS)
                with contextlib.suppress(Disconnected):
                    api = await self._connect()
                    await self._host.hold(self._id)

    async def _ask(self, request: Request) -> Any:
        return await ask_host(self._host.bridge, request)

    async def _report(self, watch: Watch, status: Status) -> Exit:
        outcome = await with_recorded_files(outcome_of(watch.document, status), watch, self._ask)
        outcome = await with_cost(outcome, watch.document, partial(self._host.bridge.ask_host, "cost"))
        words = self._words
        quoted = shlex.quote(self._id)
        waits_for = next(
            (
                "approval" if isinstance(one, ApprovalRequest) else "question"
                for one in watch.requests.values()
            ),
            None,
        )
        flag = "--attach local" if WEB_URL in self._script.environment else "--attach"
        attach = f"dsh-tui {flag} --resume {quoted}"
        hint = ""
        if status is not Status.FINISHED:
            told = {"approval": "script.waits_for_approval", "question": "script.waits_for_answer"}.get(
                waits_for or ""
            )
            usual = "script.stalled" if status is Status.STALLED else "script.still_running"
            hint = words(told or usual, attach=attach, wait=f"dsh-tui session wait {quoted}")
        elif watch.jobs:
            hint = words("script.jobs_go_on", jobs=one_line(", ".join(watch.jobs), 200))
        if self._script.wants_json:
            jobs = {"running_jobs": watch.jobs, "remote_jobs": await self._remote_jobs()}
            self._script.emit(outcome.as_json(**jobs, waiting_for=waits_for, hint=hint or None))
        elif status is Status.FINISHED:
            self._script.answer(outcome.text, status)
        cancelled = words("script.cancelled") if outcome.result == "cancelled" else ""
        return Exit(outcome.exit_code, hint or cancelled or self._script.secrets.mask(outcome.error or ""))

    async def _remote_jobs(self) -> object:
        """A host of an earlier release does not know them."""
        with contextlib.suppress(Refused):
            return await self._host.bridge.call("remoteJobs", sessionId=self._id)
        return []

    async def _cancel(self, api: Api) -> Exit:
        async with Watch(api, self._id).following() as watch:
            was_busy = await watch.until_over(0) is not Status.FINISHED
            status, unsent = await watch.cancel()
        said = self._words("script.cancelled" if was_busy else "script.was_idle")
        self._script.answer_with_unsent(
            said, status, unsent, result=outcome_of(watch.document, status).result
        )
        return Exit()

    async def _undo(self, api: Api) -> Exit:
        words = self._words
        async with Watch(api, self._id).following() as watch:
            undone = await undo_last_turn(watch, self._ask)
        lines = [
            f"{words(f'effect.{file.effect}')}\t{one_line(file.path, 4096)}" for file in undone.restored.done
        ]
        lines += [
            f"{words('undo.leave')}\t{one_line(file.path, 4096)}\t{words(f'hold.{file.hold}')}"
            for file in undone.restored.left
        ]
        self._script.answer("\n".join(lines) or words("undo.no_files"), Status.FINISHED, **undone.as_json())
        why = words("undo.gap", why=words.explain(undone.gap.problem)) if undone.gap else ""
        return Exit(0 if undone.is_whole else EXIT_FAILED, why)

    async def _archive(self, api: Api, *, is_wanted: bool) -> Exit:
        await existing(api, self._id)
        if is_wanted:
            await self._host.hold(self._id)
            await archive(api, self._id)
        else:
            await api.unarchive(self._id)
        self._script.answer(
            self._words("archive.done" if is_wanted else "archive.undone"), "idle", archived=is_wanted
        )
        return Exit()

    async def _list(self, api: Api) -> Exit:
        rows = await used_sessions(api)
        hosts = (await self._background.statuses()).values()
        at_work = {one for about in hosts for one in about.running}
        running = {row.parent if row.subagent else row.id for row in rows if row.running or row.id in at_work}
        statuses = dict.fromkeys(running, "running")
        statuses |= {one: "waiting" for about in hosts for one in about.waiting}
        listed = [
            {
                "session": row.id,
                "status": statuses.get(row.id, "idle"),
                "title": row.title,
                "cwd": row.cwd,
                "updated": row.updated,
                "archived": row.archived,
            }
            for row in rows
            if not row.subagent
        ]
        lines = [
            "\t".join(one_line(str(one[name])) for name in ("session", "status", "cwd", "title"))
            for one in listed
        ]
        self._script.answer("\n".join(lines), "running" if running else "idle", sessions=listed)
        return Exit()

    async def _read(self, api: Api) -> Exit:
        await existing(api, self._id)
        await self._host.hold(self._id)
        async with Watch(api, self._id).following() as watch:
            status = await watch.until_over(0)
            is_held = await is_held_elsewhere(api, self._id)
            reader = Reader(self._script, watch)
            messages = await reader.last(self._given.tail)
            if self._given.follow:
                status = await reader.follow(messages, is_live=not is_held)
                messages = []
        # To this DSH, a turn that runs in another looks as if it had crashed.
        result = None if is_held else outcome_of(watch.document, status).result
        self._script.answer(
            "\n\n".join(map(as_text, messages)),
            "elsewhere" if is_held else status,
            result=result,
            remote_jobs=await self._remote_jobs() if self._script.wants_json else [],
            **{"type": "result"} if self._given.follow else {"messages": messages},
        )
        return Exit()
