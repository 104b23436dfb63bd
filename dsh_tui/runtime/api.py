"""DSH's methods, typed."""

import base64
import contextlib
from collections.abc import AsyncGenerator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from dsh_tui.runtime.bridge import Bridge
from dsh_tui.runtime.errors import Refused
from dsh_tui.runtime.setup import Setup
from dsh_tui.runtime.values import (
    Activity,
    Answer,
    ApprovalRequest,
    CommandResult,
    DshCommand,
    FileReference,
    Frame,
    Image,
    Job,
    ModelCatalog,
    ModelChoice,
    Page,
    Question,
    QuestionRequest,
    Reconfigured,
    Request,
    SessionAddress,
    SessionRow,
    SessionState,
    Withdrawn,
    outline_in,
    read,
)

if TYPE_CHECKING:
    from dsh_tui.runtime.connection import Connection

PAGE_MESSAGES = 100
WRITER_HELD = "session/writer-held"
NOT_FOUND = "session/not-found"
NOT_QUEUED = "session/queue-item-not-found"
NO_PLUGIN = "no-plugin"
UNANSWERED_KIND = "approval-unanswered"
_DIRECTORY_GONE = "working-directory: directory does not exist"
_OLD_FORMAT = "migration-required"
_UNANSWERED = (
    "Nobody answered the request for approval. The user has not rejected it, and may be away. "
    "Do not work around it: do what you can without it, and say what still needs their approval."
)


class Api:
    def __init__(self, connection: "Connection", time_zone: str = "", bridge: Bridge | None = None) -> None:
        """A DSH that we did not start has no `bridge`."""
        self._bridge = bridge
        self.connection = connection
        self.setup = Setup(connection)
        self._call = connection.call
        self._client_id = ""
        self._zone = {"clientTimeZone": time_zone} if time_zone else {}

    async def create_session(self, cwd: str, mode: str = "") -> str:
        request = {"cwd": cwd} | ({"agentPreset": mode} if mode else {})
        return str((await self._call("session/create", request=request))["sessionId"])

    async def rename(self, session_id: str, title: str) -> None:
        await self._call("session/rename", request={"sessionId": session_id, "title": title})

    async def select_mode(self, session_id: str, mode: str) -> None:
        """Only before the session's first turn."""
        await self._call("agentPresets/select", agentId=session_id, agentPreset=mode)

    async def search(self, query: str) -> dict[str, str]:
        """A snippet for each of the sessions that best match. DSH finds whole words only."""
        found = await self._call("session/search", request={"query": query})
        return {item["sessionId"]: item["snippet"] for item in found["items"]}

    async def searched_text(self, session_id: str) -> str:
        return str(await self._ask_plugin("searchedText", sessionId=session_id))

    async def files(self, session_id: str, query: str) -> tuple[FileReference, ...]:
        """Within the session's directory only."""
        found = await self._call("fileReferences/list", agentId=session_id, query=query)
        return read(found, tuple[FileReference, ...])

    async def fork(self, session_id: str, through_seq: int = -1) -> str:
        """Copy a session up to an event, or to the end of its last finished turn."""
        request = {"sessionId": session_id} | ({"atSeq": through_seq} if through_seq >= 0 else {})
        return str((await self._call("session/fork", request=request))["sessionId"])

    async def fork_into(self, session_id: str, directory: str) -> str:
        """A session is bound to the directory that it began in, so only a copy can go on in another."""
        return str(await self._ask_plugin("forkInto", sessionId=session_id, directory=directory))

    async def sessions(self) -> list[SessionRow]:
        """Newest first."""
        listed = await self._call("session/list", _request={})
        archived = await self.archived()
        return [_row(item, archived) for item in listed["items"]]

    async def archived(self) -> set[str]:
        """DSH blocks their turns."""
        return read(await self._offer_plugin("archived") or [], set[str])

    async def archive(self, session_id: str) -> None:
        await self._ask_plugin("archive", sessionId=session_id)

    async def unarchive(self, session_id: str) -> None:
        await self._ask_plugin("unarchive", sessionId=session_id)

    async def inform(self, session_id: str, kind: str, text: str) -> None:
        """The model reads it at its next step. It starts no turn."""
        await self._offer_plugin("inform", sessionId=session_id, kind=kind, text=text)

    async def move_to_background(self, job_id: str) -> None:
        """The call that waits for this command returns, and the command runs on as a job."""
        await self._ask_plugin("moveToBackground", jobId=job_id)

    async def summary_length(self, session_id: str) -> int:
        """The characters that a running compaction has written. Zero if that is not known."""
        return read(await self._offer_plugin("summaryLength", sessionId=session_id) or 0, int)

    async def enter_directory(self, directory: str) -> list[str]:
        """From now on, list the models that its `.env` has keys for. Returns the names left out of that."""
        return read(await self._offer_plugin("enterDirectory", directory=directory) or [], list[str])

    async def confirm(self, row: SessionRow) -> SessionRow:
        """The row as the session's log has it."""
        state = await self.state(row.id)
        if state is None or state.old_format:
            return row
        blank = state.values.get("sessionListMetadata", {}).get("blank", False)
        return replace(
            row, blank=blank, title=state.title, turns=_turns(state.values), outline=outline_in(state.values)
        )

    async def family(self, session_id: str) -> list[SessionAddress]:
        """Its subagents, and theirs."""
        state = await self.state(session_id)
        found = []
        for child in state.children if state else ():
            found += [SessionAddress(child, session_id), *await self.family(child)]
        return found

    async def state(self, session_id: str) -> SessionState | None:
        found = await self._call("session/projections", request={"sessionId": session_id})
        return None if found is None else SessionState(found["values"], found.get("kind") == _OLD_FORMAT)

    def follow(self, address: SessionAddress) -> AsyncGenerator[Frame]:
        """A snapshot, then live frames. It takes the session's write lock if that is free."""
        return self.connection.stream("session/follow", request={**_window(address), "assistantStream": True})

    async def page(self, address: SessionAddress, before_seq: int) -> Page:
        request = {**_window(address), "throughSeq": before_seq - 1}
        return page_of(await self._call("session/page", request=request))

    async def prompt(
        self, session_id: str, request_id: str, text: str, images: Sequence[Image] = (), *, steer: bool
    ) -> None:
        """Sending the same request id again is harmless."""
        request = {
            "requestId": request_id,
            "sessionId": session_id,
            "mode": "steer" if steer else "queue",
            "content": [{"type": "text", "text": text}, *_attached(images)],
        }
        try:
            await self._call("session/prompt", request=request | self._zone)
        except Refused as error:
            if error.code != "session/invalid-time-zone":
                raise
            self._zone = {}
            await self._call("session/prompt", request=request)

    async def cancel(self, session_id: str) -> None:
        await self._call("session/cancel", request={"sessionId": session_id})

    async def stop(self, session_id: str) -> None:
        """End the turn, and the work of every subagent and workflow under it."""
        await self._offer_plugin("keepAsleep", sessionId=session_id)
        await self.cancel(session_id)
        for job in await self.jobs_now(session_id):
            if job.kind == "workflow" and job.is_running:
                with contextlib.suppress(Refused):
                    await self.kill_job(session_id, job.id)
        stopped: set[SessionAddress] = set()
        # One may start another before it is stopped.
        while children := set(await self.family(session_id)) - stopped:
            await self._offer_plugin("keepAsleep", sessionId=session_id)
            for child in children:
                with contextlib.suppress(Refused):
                    await self._interrupt(child)
            stopped |= children

    async def _interrupt(self, child: SessionAddress) -> None:
        """Of a subagent. One that is idle is left alone."""
        await self._call(
            "subagents/interruptByParent",
            childSessionId=child.id,
            parentSessionId=child.parent,
            mode="continuable",
        )

    async def unqueue(self, session_id: str, item_id: str) -> bool:
        """False if the agent has taken the message meanwhile."""
        request = {"sessionId": session_id, "itemId": item_id, "action": {"kind": "remove"}}
        try:
            await self._call("session/updateQueue", request=request)
        except Refused as error:
            if error.code == NOT_QUEUED:
                return False
            raise
        return True

    async def commands(self, session_id: str) -> tuple[DshCommand, ...]:
        return read(await self._call("commands/list", agentId=session_id), tuple[DshCommand, ...])

    async def skills(self, session_id: str) -> tuple[DshCommand, ...]:
        """One is used by naming it in a prompt, as `/name`."""
        try:
            found = await self._call("skills/list", request={"sessionId": session_id})
        except Refused as error:
            if _DIRECTORY_GONE in str(error):
                return ()
            raise
        return read(found["skills"], tuple[DshCommand, ...])

    async def execute(self, session_id: str, line: str, images: Sequence[Image] = ()) -> CommandResult | None:
        """None for an unknown command."""
        done = await self._call(
            "commands/execute", agentId=session_id, line=line, submittedAttachments=_attached(images)
        )
        return None if done is None else read(done["result"], CommandResult)

    async def models(self) -> ModelCatalog:
        return read(await self._call("session/modelCatalog"), ModelCatalog)

    async def select_model(self, session_id: str, choice: ModelChoice) -> None:
        """DSH also saves the choice as the user's default."""
        request = {"sessionId": session_id, "provider": choice.provider, "model": choice.model}
        effort = {"reasoningEffort": choice.reasoning_effort} if choice.reasoning_effort else {}
        await self._call("session/selectModel", request=request | effort)

    async def permission(self, session_id: str) -> str:
        state = await self.state(session_id)
        return state.permission if state else ""

    async def jobs(self, session_id: str) -> AsyncGenerator[tuple[Job, ...]]:
        """The whole list, now and after each change."""
        async with contextlib.aclosing(
            self.connection.stream("job/list", request={"sessionId": session_id})
        ) as frames:
            async for frame in frames:
                yield read(frame["jobs"], tuple[Job, ...])

    async def jobs_now(self, session_id: str) -> tuple[Job, ...]:
        with contextlib.suppress(Refused):
            async with contextlib.aclosing(self.jobs(session_id)) as listings:
                return await anext(listings, ())
        return ()

    async def job_output(self, session_id: str, job_id: str) -> AsyncGenerator[str]:
        request = {"sessionId": session_id, "jobId": job_id}
        async with contextlib.aclosing(self.connection.stream("job/follow", request=request)) as frames:
            async for frame in frames:
                if frame["type"] == "output":
                    yield "".join(chunk["text"] for chunk in frame["chunks"])

    async def kill_job(self, session_id: str, job_id: str) -> None:
        await self._call("job/kill", request={"sessionId": session_id, "jobId": job_id})

    async def image(self, session_id: str, image_id: str) -> bytes:
        found = await self._call(
            "session/attachment", request={"sessionId": session_id, "attachmentId": image_id}
        )
        return base64.b64decode(found["data"])

    async def rate(self, session_id: str, message_id: str, *, good: bool, note: str = "") -> None:
        """A new rating replaces the earlier one."""
        given = _granted(await self._call("messageFeedback/list", request={"sessionId": session_id}))["items"]
        request = {
            "sessionId": session_id,
            "messageId": message_id,
            "rating": "positive" if good else "negative",
            "ifVersion": next((item["version"] for item in given if item["messageId"] == message_id), None),
        }
        _granted(await self._call("messageFeedback/put", request=request | ({"note": note} if note else {})))

    async def requests(self) -> AsyncGenerator[Request | Withdrawn | Activity | Reconfigured]:
        """Approvals and questions of every session. Those that still wait come again on a new stream."""
        async with contextlib.aclosing(self.connection.stream("$events")) as frames:
            async for frame in frames:
                match frame:
                    case {"clientId": str(client_id)}:
                        self._client_id = client_id
                    case {"event": "api-session/status", "args": [str(session_id), bool(running)]}:
                        yield Activity(session_id, running)
                    case {
                        "event": "settings/document-updated"
                        | "llm/adapters-updated"
                        | "credentials/reference-updated"
                    }:
                        yield Reconfigured()
                    case {"type": "cancel", "eventId": str(key)}:
                        yield Withdrawn(key)
                    case {"type": "waterfall", "event": "approval/request", "request": request}:
                        reason = request.get("reason") or request.get("displayReason", {}).get("en", "")
                        tool = request.get("toolName", "")
                        call_id = request.get("callId", "")
                        yield ApprovalRequest(frame["eventId"], frame["agentId"], tool, call_id, reason)
                    case {"type": "waterfall", "event": "user-questions/request", "request": request}:
                        try:
                            questions = read(request["questions"], tuple[Question, ...])
                        except Refused as error:
                            failure = {"name": "Error", "message": str(error)}
                            await self._settle(frame["eventId"], kind="rejected", error=failure)
                        else:
                            yield QuestionRequest(frame["eventId"], frame["agentId"], questions)
                    case {"type": "waterfall", "eventId": str(key)}:
                        await self._settle(key, kind="next")

    async def decide(self, request_id: str, *, allow: bool) -> None:
        await self._settle(request_id, kind="result", value="allowed-once" if allow else "rejected")

    async def leave_unanswered(self, request: ApprovalRequest) -> None:
        """The call does not run, and the model is told that this was not the user's decision."""
        await self.inform(request.session_id, UNANSWERED_KIND, _UNANSWERED)
        await self._settle(request.id, kind="result", value="unavailable")

    async def answer(self, request_id: str, answers: Sequence[Answer]) -> None:
        rows = [
            {"id": one.question_id, "selected": one.selected} | ({"custom": one.custom} if one.custom else {})
            for one in answers
        ]
        await self._settle(request_id, kind="result", value={"answers": rows})

    async def dismiss(self, request_id: str) -> None:
        """Close a question or a plan review without an answer."""
        error = {
            "name": "UserQuestionError",
            "code": "ASK_CANCELLED",
            "message": "the user declined to answer",
        }
        await self._settle(request_id, kind="rejected", error=error)

    async def _settle(self, request_id: str, **outcome: object) -> None:
        await self._call("$events/result", clientId=self._client_id, eventId=request_id, outcome=outcome)

    async def _ask_plugin(self, method: str, **params: object) -> object:
        if self._bridge is None:
            raise Refused(NO_PLUGIN, "this DSH was not started by dsh-tui")
        return await self._bridge.call(method, lambda _: None, **params)

    async def _offer_plugin(self, method: str, **params: object) -> object:
        """None from a DSH without the plugin, and from the background host of an earlier release."""
        with contextlib.suppress(Refused):
            return await self._ask_plugin(method, **params)
        return None


def page_of(frame: Frame) -> Page:
    """The stretch of log in a snapshot or in a page's answer."""
    return Page(frame["records"], frame["hasMore"])


def _window(address: SessionAddress) -> dict[str, object]:
    child = {
        "kind": "subagent",
        "parentSessionId": address.parent,
        "childSessionId": address.id,
        "mode": "unknown",
    }
    return {
        "address": child if address.parent else {"kind": "session", "sessionId": address.id},
        "maxMessages": 2 * PAGE_MESSAGES,
        "turnWindow": {"minMessages": PAGE_MESSAGES, "minTurns": 1},
    }


def _granted(result: Frame) -> Frame:
    """The feedback methods wrap a second result inside the call's own."""
    if not result["ok"]:
        raise Refused(result["error"]["code"], result["error"]["code"])
    return dict(result["value"])


def _turns(values: Frame) -> int:
    return int(values.get("sessionStats", {}).get("turns", 0))


def _row(item: Frame, archived: set[str]) -> SessionRow:
    values = item.get("projections", {}).get("values", {})
    return SessionRow(
        id=item["sessionId"],
        cwd=item.get("cwd", ""),
        updated=item["updatedAt"],
        title=str(values.get("title") or ""),
        turns=_turns(values),
        blank=item["blank"],
        subagent=item.get("origin") == "subagent",
        old_format=item.get("formatStatus") == _OLD_FORMAT,
        parent=item.get("parentSessionId", ""),
        running=item["running"],
        archived=item["sessionId"] in archived,
        mode=str(values.get("agentPreset") or ""),
        outline=outline_in(values),
    )


def _attached(images: Sequence[Image]) -> list[dict[str, str]]:
    return [
        {"type": "image", "mediaType": one.media_type, "data": one.base64, "name": one.name} for one in images
    ]
