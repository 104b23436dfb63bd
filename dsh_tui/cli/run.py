"""`dsh-tui run`: one turn in a DSH of its own, with nobody to ask."""

import asyncio
import contextlib
import os
import signal
import sys
import time
import uuid
from dataclasses import replace
from functools import partial
from pathlib import Path

from dsh_tui.background.tooling import Tooling
from dsh_tui.cli.arguments import UsageError, place_of
from dsh_tui.cli.scripts import Script, text_in
from dsh_tui.config.paths import skills
from dsh_tui.control.session.limits import copy_into
from dsh_tui.control.session.targets import directory_of, is_same_directory, latest, whole_id
from dsh_tui.document.document import ViewDocument
from dsh_tui.exits import Exit
from dsh_tui.headless.outcome import outcome_of, with_cost, with_recorded_files
from dsh_tui.headless.preparing import Wishes, prepare
from dsh_tui.headless.progress import Event, events_between
from dsh_tui.headless.watching import Status, Watch
from dsh_tui.rules.judging import Rule, Source
from dsh_tui.rules.rule import Effect, pattern_of
from dsh_tui.runtime.api import Api
from dsh_tui.runtime.backend import LocalBackend
from dsh_tui.runtime.errors import DshError
from dsh_tui.runtime.launch import Launcher
from dsh_tui.runtime.values import ApprovalRequest, Request
from dsh_tui.sanitize import one_line

_SURFACE = (
    "You are run by a script, through `dsh-tui run`. Nobody can answer a question or approve anything, and "
    "such requests are rejected: decide for yourself, and say what you could not do. Only your last message "
    "is printed, as plain text, so make it the whole answer. Background jobs are ended with your turn."
)
_CANCEL_SECONDS = 10
_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def main(script: Script) -> Exit:
    return script.carry_out(_Run(script).run())


class _Run:
    def __init__(self, script: Script) -> None:
        self._script = script
        self._given = script.given
        self._words = script.words
        self._shown = ViewDocument()
        self._rejected: list[dict[str, str]] = []
        self._signal = 0

    def _prompt(self) -> str:
        is_piped = sys.stdin is not None and not sys.stdin.isatty()
        parts = (
            " ".join(self._given.prompt),
            text_in(sys.stdin.buffer, "stdin", self._words) if is_piped else "",
        )
        if not (prompt := "\n\n".join(part for part in parts if part.strip())):
            raise UsageError(self._words("script.no_prompt"))
        return prompt

    async def run(self) -> Exit:
        script = self._script
        given = self._given
        (workspace, binary) = place_of(self._given, self._words)
        if given.mode and (given.resume or given.continue_latest):
            raise UsageError(self._words("script.mode_is_fixed"))
        prompt = self._prompt()
        flags = [Rule(Effect.ALLOW, text, Source.FLAG) for text in given.allow]
        flags += [Rule(Effect.DENY, text, Source.FLAG) for text in given.deny]
        for rule in flags:
            pattern_of(rule.text)
        workspace = script.enter_worktree(workspace)
        task = asyncio.current_task()
        is_closing = False

        def interrupt(number: int) -> None:
            """The first cancels the turn. A second gives up on that, as does a DSH that hangs."""
            if task and not is_closing:
                if not self._signal:
                    asyncio.get_running_loop().call_later(_CANCEL_SECONDS, interrupt, number)
                self._signal = number
                task.cancel()

        def begin_to_close() -> None:
            nonlocal is_closing
            is_closing = True

        for number in _SIGNALS:
            asyncio.get_running_loop().add_signal_handler(number, interrupt, number)
        host = LocalBackend(
            Launcher(script.environment, workspace, binary), None, script.secrets.add, skills(), _SURFACE
        )
        tooling = Tooling(script.paths, script.environment, script.secrets, self._words, flags=flags)
        tooling.costs.is_unattended = True
        tooling.costs.most = given.max_cost
        tooling.costs.since = time.time()
        tooling.fleet.polls = False
        with contextlib.suppress(asyncio.CancelledError):
            async with contextlib.AsyncExitStack() as stack:
                stack.push_async_callback(tooling.close_records)
                stack.push_async_callback(host.close)
                stack.push_async_callback(tooling.close)
                stack.push_async_callback((api := await host.connect()).connection.close)
                stack.callback(begin_to_close)
                await tooling.offer(host.bridge)
                known = given.resume and await whole_id(api, given.resume, self._words)
                known = known or (given.continue_latest and await latest(api, workspace)) or ""
                if given.continue_latest and not known:
                    script.note(self._words("session.none_to_continue"))
                if given.resume and (given.workspace or given.worktree):
                    known = await self._moved(api, known, workspace)
                script.sound_rules((known and await directory_of(api, known)) or workspace)
                wishes = Wishes(
                    workspace, given.model or "", given.effort or "", given.permission or "", given.mode or ""
                )
                script.session_id = session_id = await prepare(api, known, wishes, self._words)
                await tooling.mcp.start(host.bridge)
                ended = await self._turn(api, tooling, session_id, prompt)
                # That writes the log out, so that the next command finds it.
                await host.bridge.release(session_id)
                return ended
        return Exit(128 + self._signal)

    async def _moved(self, api: Api, session_id: str, workspace: Path) -> str:
        """A script counts on getting the id that it gave, so a session is copied only if it cannot go on."""
        began_in = await directory_of(api, session_id)
        if not began_in or is_same_directory(began_in, workspace):
            return session_id
        if os.path.isdir(began_in):
            self._script.note(self._words("script.stays_in", path=began_in))
            return session_id
        copy = await copy_into(api, session_id, workspace, self._words)
        self._script.note(self._words("session.moved", old=began_in, new=workspace, id=copy))
        return copy

    async def _turn(self, api: Api, tooling: Tooling, session_id: str, prompt: str) -> Exit:
        given = self._given
        loop = asyncio.get_running_loop()
        async with Watch(api, session_id, partial(self._reject, api)).following() as watch:
            before = self._shown = watch.document
            watch.changed.subscribe(self._show)
            self._tell({"type": "session", "session": session_id})
            status = Status.FINISHED
            try:
                await api.prompt(session_id, str(uuid.uuid4()), prompt, steer=False)
                deadline = None if given.deadline_sec is None else loop.time() + given.deadline_sec
                status = await watch.until_over(deadline, given.stall_sec)
            except asyncio.CancelledError:
                if not (self._signal and (task := asyncio.current_task())):
                    raise
                task.uncancel()
            if self._signal or status is not Status.FINISHED:
                with contextlib.suppress(DshError):
                    await watch.cancel()
            await watch.measure()
        outcome = await with_recorded_files(
            outcome_of(watch.document, Status.FINISHED, before), watch, tooling.checkpoints.answer, before
        )
        outcome = await with_cost(outcome, watch.document, tooling.costs.answer)
        if outcome.not_recorded and sys.stderr.isatty():
            self._script.note(
                self._words("undo.not_covered", why=self._words.explain(outcome.not_recorded.problem))
            )
        if self._script.wants_json:
            self._script.emit(
                outcome.as_json(
                    running_jobs=watch.jobs,
                    remote_jobs=await tooling.fleet.active_jobs_of(session_id),
                    rejected=self._rejected,
                    **{"type": "result"} if given.stream_json else {},
                )
            )
        else:
            self._script.answer(outcome.text, status)
        said = {Status.RUNNING: "script.run_deadline", Status.STALLED: "script.run_stalled"}.get(status)
        if self._signal:
            return Exit(128 + self._signal, self._words("script.cancelled"))
        message = self._words(said) if said else self._script.secrets.mask(outcome.error or "")
        return Exit(replace(outcome, status=status).exit_code, message)

    async def _reject(self, api: Api, request: Request) -> None:
        if isinstance(request, ApprovalRequest):
            about = {"kind": "approval", "tool": request.tool, "reason": request.reason}
            await api.leave_unanswered(request)
        else:
            about = {
                "kind": "question",
                "tool": "",
                "reason": " ".join(one.question for one in request.questions),
            }
            await api.dismiss(request.id)
        self._rejected.append(about)
        self._tell({"type": "rejected", **about})
        self._script.note(
            self._words("script.rejected", what=one_line(f"{about['tool']} {about['reason']}", 300))
        )

    def _show(self, document: ViewDocument) -> None:
        before = self._shown
        self._shown = document
        for event in events_between(before, document):
            self._tell(event)

    def _tell(self, event: Event) -> None:
        if self._given.stream_json:
            self._script.emit(event)
        elif sys.stderr.isatty() and event["type"] == "tool_call":
            self._script.note(f"● {event['name']}  {one_line(str(event['summary']), 100)}")
        elif sys.stderr.isatty() and event["type"] == "retry":
            self._script.note(f"↻ {one_line(str(event['error']), 200)}")
        elif sys.stderr.isatty() and event["type"] == "session":
            self._script.note(self._words("script.working", id=event["session"]))
