"""The person's own commands, which hear of a session as JSON on their input."""

import asyncio
import contextlib
import itertools
import json
import os
import signal
import tempfile
from collections.abc import Callable, Mapping

from dsh_tui.config.files import Explained
from dsh_tui.control.core.services import Services
from dsh_tui.document.entries import AssistantEntry, Level, UserEntry
from dsh_tui.projection.fold import replay
from dsh_tui.runtime.api import Api
from dsh_tui.runtime.errors import DshError
from dsh_tui.runtime.values import ApprovalRequest, Request, SessionAddress
from dsh_tui.sanitize import one_line

FORMAT_VERSION = 1
HOOK_SECONDS = 60
_READ_BYTES = 4096


async def run_hook(
    command: str, facts: Mapping[str, object], directory: str, environment: Mapping[str, str], seconds: float
) -> str:
    """The start of its output. Raises Explained.

    It gets files in place of pipes, so that nothing waits for a process that it leaves behind."""
    try:
        with (
            tempfile.TemporaryFile() as given,
            tempfile.TemporaryFile() as output,
            tempfile.TemporaryFile() as errors,
        ):
            given.write(json.dumps({"version": FORMAT_VERSION, **facts}).encode() + b"\n")
            given.seek(0)
            child = await asyncio.create_subprocess_exec(
                *("/bin/sh", "-c", command),
                cwd=directory if os.path.isdir(directory) else None,
                env=environment,
                stdin=given,
                stdout=output,
                stderr=errors,
                start_new_session=True,
            )
            try:
                code = await asyncio.wait_for(child.wait(), seconds)
            finally:
                if child.returncode is None:
                    with contextlib.suppress(ProcessLookupError, PermissionError):
                        os.killpg(child.pid, signal.SIGKILL)
                    await child.wait()
            text = os.pread((errors if code else output).fileno(), _READ_BYTES, 0).decode(errors="replace")
    except TimeoutError as error:
        raise Explained("hook.too_slow", seconds=seconds) from error
    except OSError as error:
        raise Explained("hook.not_started", cause=error.strerror) from error
    if code:
        raise Explained("hook.exited", code=code, output=one_line(text, 300))
    return text


class EventHook:
    """It runs the setting `hook`. A failure is told once, until the next run that ends otherwise."""

    def __init__(self, services: Services, command: Callable[[], str]) -> None:
        self._services = services
        self._command = command
        self._trouble = ""

    def tell(self, api: Api, session_id: str, request: Request | None) -> None:
        """Without a request, a turn has ended."""
        if command := self._command():
            self._services.start(self._run(command, api, session_id, request))

    async def _run(self, command: str, api: Api, session_id: str, request: Request | None) -> None:
        services = self._services
        facts: dict[str, object] = {
            "event": "decision_waits" if request else "turn_ended",
            "session": session_id,
        }
        directory = ""
        with contextlib.suppress(DshError):
            async with contextlib.aclosing(api.follow(SessionAddress(session_id))) as frames:
                document = replay([await anext(frames)])
            directory = document.session.cwd
            last_turn = itertools.takewhile(
                lambda entry: not isinstance(entry, UserEntry), reversed(document.entries)
            )
            replies = [entry.text for entry in last_turn if isinstance(entry, AssistantEntry) and entry.text]
            facts |= {"title": document.session.title, "directory": directory}
            if request is None:
                facts |= {
                    "ending": document.turn.ending or "completed",
                    "reply": services.secrets.mask("".join(replies[:1])),
                }
        if isinstance(request, ApprovalRequest):
            facts |= {"kind": "approval", "tool": request.tool}
        elif request:
            facts["kind"] = "plan" if any(one.is_plan_review for one in request.questions) else "question"
        before = self._trouble
        try:
            await run_hook(command, facts, directory, services.environment, HOOK_SECONDS)
            self._trouble = ""
        except Explained as error:
            self._trouble = services.words(
                "hook.failed", setting="hook", cause=services.words.explain(error.problem)
            )
            if self._trouble != before:
                services.notify(self._trouble, Level.WARNING)
