"""The checkpoints of one DSH: it hears of steps from the plugin, and answers windows and scripts."""

import asyncio
import contextlib
import os
import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from dsh_tui.checkpoints import limits
from dsh_tui.checkpoints.counting import counted, shown_path
from dsh_tui.checkpoints.limits import NotCovered
from dsh_tui.checkpoints.recorder import Recorder
from dsh_tui.checkpoints.records import Change, Kind, Step
from dsh_tui.checkpoints.requests import (
    Counted,
    Coverage,
    FilesByMessage,
    FilesByTurn,
    GoOnIn,
    Inspect,
    LastUndo,
    OtherWriters,
    Prepare,
    Preview,
    Recover,
    Request,
    Restore,
    Subject,
    Turns,
)
from dsh_tui.checkpoints.restoring import Restorer
from dsh_tui.checkpoints.workspace import Workspace
from dsh_tui.git.blocking import Stopped
from dsh_tui.runtime.bridge import Bridge

_FILE_TOOLS = "edit|write|str_replace_editor"
# A subagent's or a workflow's own calls are steps. Any tool that is not named here may change files.
_HARMLESS_TOOLS = (
    "read|read_image|grep|glob|web_search|web_fetch|skill|present|todo_write|working_directory"
    "|ask_user_question|exit_plan_mode|(get|create|update)_goal|schedule_.*|session_.*|job_list"
    "|subagent.*|workflow|ralph|send_message|interrupt_agent|list_agents|list_subagent_models"
    "|tty_(list|capture|screen|stats|books)|tunnel_.*|sftp_(list|tree|read)|orca_(status|grants|read|grep|ls)"
)
_MOST_IN_A_RESULT = 50
_MOST_NAMED = 3
_LATE_SECONDS = 2.5
"""The plugin waits a little longer than this for a window that does not answer."""


class CheckpointService:
    def __init__(self, state: Path, environment: Mapping[str, str], is_on: Callable[[], bool]) -> None:
        self._state = state
        self._environment = environment
        self._is_on = is_on
        self._workspaces: dict[str, Workspace] = {}
        self._bridge: Bridge | None = None

    async def offer(self, bridge: Bridge) -> None:
        """On each connection, as it may be to a new DSH."""
        if bridge is not self._bridge:
            await bridge.watch_steps(_FILE_TOOLS, _HARMLESS_TOOLS, self._hear)
            bridge.on_close(self._end_steps)
            self._bridge = bridge

    async def close(self) -> None:
        """After DSH has ended."""
        await asyncio.gather(*(workspace.close() for workspace in self._workspaces.values()))

    async def answer(self, request: Request) -> Any:
        """Raises NotCovered."""
        workspace = self._workspace(request.directory)
        recorder = workspace.recorder
        restorer = Restorer(recorder, request.directory)
        match request:
            case Prepare(directory) | Inspect(directory):
                if isinstance(request, Prepare) and self._is_on():
                    await workspace.run(workspace.prepare)
                return await asyncio.to_thread(self._coverage, recorder, directory)
            case FilesByTurn():
                return await asyncio.to_thread(self._by_turn, recorder, request)
            case FilesByMessage():
                return await asyncio.to_thread(_by_message, recorder, request)
            case OtherWriters():
                return await asyncio.to_thread(_other_writers, recorder, request)
            case Preview(_, subject):
                if not (self._is_on() or recorder.store.folder.exists()):
                    raise NotCovered(limits.OFF)
                return await workspace.run(partial(restorer.preview, subject))
            case Restore(_, subject, session, keys):
                return await workspace.run(partial(restorer.restore, subject, session, keys))
            case Recover(_, restore, finish):
                return await workspace.run(partial(restorer.recover, restore, finish=finish))
            case GoOnIn():
                await workspace.run(partial(_go_on_in, recorder, request))
                return None
            case LastUndo(_, session):
                return await workspace.run(partial(_last_undo, recorder, session))

    async def answer_json(self, request: object) -> object:
        try:
            return {"value": msgspec.to_builtins(await self.answer(msgspec.convert(request, Request)))}
        except NotCovered as error:
            return {"gap": msgspec.to_builtins(error.gap)}

    async def _hear(self, event: str, params: Mapping[str, Any]) -> Mapping[str, object]:
        directory = params["directory"]
        workspace = self._workspace(directory)
        recorder = workspace.recorder
        place = (params["session"], params["message"], params["turn"])
        is_late = params["unheld"] or time.time() - params["sent"] / 1000 > _LATE_SECONDS
        work: Callable[[], tuple[Counted, ...] | None]
        if event == "stepEnded":
            work = partial(recorder.end, params["id"], directory, goes_on=params["goesOn"], is_late=is_late)
        elif not self._is_on():
            work = partial(recorder.skip, params["message"], limits.OFF)
        elif event == "stepBegun":
            path = params.get("path", "")
            step = Step(params["id"], *place, Kind.FILE if path else Kind.COMMAND, path)
            work = partial(recorder.begin_late if is_late else recorder.begin, step)
        elif is_late:
            work = partial(recorder.skip, params["message"], limits.AWAY)
        else:
            work = partial(workspace.prepare, *place)
        with contextlib.suppress(Stopped):
            if files := await workspace.run(work):
                return {
                    "changed": {"files": msgspec.to_builtins(files[:_MOST_IN_A_RESULT]), "count": len(files)}
                }
        return {}

    def _end_steps(self) -> None:
        for workspace in self._workspaces.values():
            workspace.end_steps()

    def _workspace(self, directory: str) -> Workspace:
        root = os.path.realpath(directory)
        if root not in self._workspaces:
            self._workspaces[root] = Workspace(self._state, root, self._environment)
        return self._workspaces[root]

    def _coverage(self, recorder: Recorder, directory: str) -> Coverage:
        gap = recorder.gap if self._is_on() else limits.OFF
        with contextlib.suppress(NotCovered), recorder.store.reading() as records:
            large = [] if gap else records.not_kept()
            unfinished = records.unfinished_restores()
            cut_off = unfinished[0] if unfinished and recorder.store.is_free else None
            named = tuple(shown_path(directory, path) for path in large[:_MOST_NAMED])
            return Coverage(gap, named, len(large), cut_off)
        return Coverage(gap)

    def _by_turn(self, recorder: Recorder, request: FilesByTurn) -> Turns:
        files = {}
        with contextlib.suppress(NotCovered), recorder.store.reading() as records:
            turns: dict[int, list[Change]] = {}
            for change in records.changes_from_turn(request.session, request.messages, request.first_turn):
                turns.setdefault(change.turn, []).append(change)
            for turn, changes in turns.items():
                files[turn] = counted(recorder.store, records, request.directory, changes)
        return Turns(files, self._coverage(recorder, request.directory))


def _by_message(recorder: Recorder, request: FilesByMessage) -> dict[str, tuple[Counted, ...]]:
    with contextlib.suppress(NotCovered), recorder.store.reading() as records:
        return {
            message: counted(
                recorder.store, records, request.directory, records.changes_of(Subject((message,)))
            )
            for message, (_, gap) in records.messages(request.messages).items()
            if gap in (None, limits.HOME, limits.TOO_MANY, limits.TOO_LARGE)
        }
    return {}


def _other_writers(recorder: Recorder, request: OtherWriters) -> tuple[str, ...]:
    with recorder.store.reading() as records:
        return tuple(records.other_writers(request.session, request.turn))


def _go_on_in(recorder: Recorder, request: GoOnIn) -> None:
    with recorder.store.locked() as records:
        records.go_on_in(request.restore, request.session)


def _last_undo(recorder: Recorder, session: str) -> object:
    with contextlib.suppress(NotCovered), recorder.store.reading() as records:
        return records.last_undo(session)
    return None
