"""The background host itself: it keeps a DSH running, and answers clients on its socket."""

import asyncio
import contextlib
import json
import logging
import os
import signal
import socket
import uuid
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from dsh_tui import __version__
from dsh_tui.background.client import Handover
from dsh_tui.background.files import FILE_METHODS, answer_about_files
from dsh_tui.background.place import PROTOCOL, Place
from dsh_tui.background.tooling import Tooling
from dsh_tui.config.catalog import Catalog
from dsh_tui.config.files import Explained
from dsh_tui.config.logs import Secrets
from dsh_tui.config.paths import Paths, skills
from dsh_tui.config.settings import load_settings
from dsh_tui.control.core.interfaces import Clock
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.fleet.tools.jobs import NEWS_KIND, news_of
from dsh_tui.control.session.hooks import EventHook
from dsh_tui.control.session.session_set import SessionSet
from dsh_tui.cost.requests import Request as CostRequest
from dsh_tui.document.document import Session
from dsh_tui.fleet.values import Job
from dsh_tui.projection.session import waiting_in
from dsh_tui.rules.requests import Request as RulesRequest
from dsh_tui.runtime.api import Api
from dsh_tui.runtime.backend import SURFACE, LocalBackend
from dsh_tui.runtime.bridge import LONGEST_LINE
from dsh_tui.runtime.errors import Disconnected, DshError, Refused
from dsh_tui.runtime.launch import BACKGROUND_OVERLAY, Adopted, Launcher, Spawned
from dsh_tui.runtime.values import Image
from dsh_tui.tools.toolbox import Intent

log = logging.getLogger(__name__)

_PASSED_ON = (
    "archive",
    "archived",
    "complete",
    "configurationFile",
    "confine",
    "enterDirectory",
    "forkInto",
    "inform",
    "keepAsleep",
    "mcpServers",
    "moveToBackground",
    "sandboxUsable",
    "searchedText",
    "selectModelForOne",
    "summaryLength",
    "unarchive",
)
_RESTART_SECONDS = 1.0
_TOUCH_SECONDS = 3600.0
_CANCEL_SECONDS = 3.0
_COMEBACK_SECONDS = 30.0
_DONE_SECONDS = 3.0
_SURFACE = f"{SURFACE} This session runs in the background, so the user may not be watching."


def _adopted(handover: Handover) -> Spawned:
    for descriptor in (handover.bridge, handover.output):
        os.set_inheritable(descriptor, False)
    process = Adopted(handover.pid, os.fdopen(handover.output, "rb"))
    return Spawned(process, socket.socket(fileno=handover.bridge), address=(handover.url, handover.token))


class Supervisor:
    def __init__(
        self,
        place: Place,
        paths: Paths,
        environment: Mapping[str, str],
        secrets: Secrets,
        words: Catalog,
        binary: Path | None,
        handover: Handover | None,
    ) -> None:
        self._place = place
        self._handover = handover
        self._secrets = secrets
        self._words = words
        if handover:
            launcher = Launcher(environment, Path(handover.directory), binary)
            # With the same words, as the system prompt of a turn that is under way should not change.
            self._backend = LocalBackend(launcher, _adopted(handover), secrets.add, skills())
        else:
            launcher = Launcher(
                environment, Path.home(), binary, overlays=(BACKGROUND_OVERLAY,), shares_dotenv=True
            )
            self._backend = LocalBackend(launcher, None, secrets.add, skills(), _SURFACE)
        self._tools = Tooling(
            paths,
            environment,
            secrets,
            words,
            messenger=self,
            has_person=self._has_person,
            has_terminals=True,
        )
        if handover:
            self._tools.rules.adopt(handover.rules)
        self._services = Services(words, Clock(), secrets, paths, environment)
        self._sessions = SessionSet(self._services, hooks=self, adopts=True)
        self._attended: list[set[str]] = []
        """For each client, the sessions that it shows to a person."""
        self._trouble = ""
        self._name = uuid.uuid4().hex
        self._api: Api | None = None
        self._held: list[set[str]] = []
        """For each client, the sessions that it keeps open."""
        self._up = asyncio.Event()
        self._follows = asyncio.Event()
        self._stopped = asyncio.Event()
        self._services.noticed.subscribe(lambda notice: log.warning("%s", notice.text))
        self._services.leaving.subscribe(self._stopped.set)
        hook = EventHook(self._services, lambda: load_settings(paths.settings, environment, {}).settings.hook)
        self._sessions.needs_person.subscribe(hook.tell)

    async def before_prompt(self, session: Session, text: str) -> Sequence[Image]:
        """Its clients send their messages to DSH themselves."""
        return ()

    async def intent_of(self, session_id: str, call_id: str) -> Intent | None:
        return self._tools.policy.intent_of(session_id, call_id)

    async def release(self, session_id: str) -> None:
        await self._backend.bridge.release(session_id)

    def _has_person(self, session_id: str) -> bool:
        return any(session_id in shown for shown in self._attended)

    def may_tell(self, session_id: str, *, launched_here: bool) -> bool:
        return launched_here or session_id in self._sessions

    async def tell(self, session_id: str, host: str, job: Job) -> bool:
        try:
            await self._backend.bridge.tell(session_id, NEWS_KIND, self._secrets.mask(news_of(host, job)))
        except DshError:
            return False
        return True

    async def run(self, on_ready: Callable[[], None]) -> None:
        """Raises DshError if DSH does not start the first time."""
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, self._stopped.set)
        async with contextlib.AsyncExitStack() as stack:
            stack.push_async_callback(self._tools.close_records)
            stack.push_async_callback(self._backend.close)
            stack.push_async_callback(self._tools.close)
            stack.push_async_callback(self._services.close)
            stack.callback(self._place.record.unlink, missing_ok=True)
            await self._connect()
            server = await asyncio.start_unix_server(self._serve, self._place.socket, limit=LONGEST_LINE)
            stack.callback(self._place.socket.unlink, missing_ok=True)
            stack.callback(server.close)
            work = self._keep(), self._touch(), self._until_stopped()
            tasks = [asyncio.create_task(one) for one in work]
            if self._handover:
                await self._take_over(self._handover.sessions)
                self._services.start(self._stop_when_done())
            on_ready()
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
            if self._api:
                await self._api.connection.close()
            done.pop().result()

    async def _take_over(self, session_ids: Sequence[str]) -> None:
        self._tools.fleet.launched_for.update(session_ids)
        for session_id in session_ids:
            await self._sessions.hold(session_id)
        await self._follows.wait()
        await self._backend.bridge.call("resumeRequests")
        for session_id in session_ids:
            self._sessions.let_go(session_id)

    async def _stop_when_done(self) -> None:
        """Once it has twice been found with no client, session, terminal or message still to give."""
        fleet = self._tools.fleet
        was_needed = True
        while True:
            await asyncio.sleep(_DONE_SECONDS)
            owes_news = any(one.session_id in fleet.launched_for for one in fleet.ledger.entries.watches)
            has_work = list(self._sessions) or self._sessions.working.ids or self._tools.has_live_terminals
            is_needed = bool(any(self._held) or has_work or owes_news)
            if not (is_needed or was_needed):
                self._stopped.set()
            was_needed = is_needed

    async def _connect(self) -> None:
        api = await self._backend.connect()
        await self._tools.offer(self._backend.bridge)
        self._place.record.touch(0o600)
        self._place.record.write_text(json.dumps(self._about()))
        self._api = api
        self._up.set()

    async def _keep(self) -> None:
        while True:
            try:
                if self._api is None:
                    await self._connect()
                api = await self._connected()
                async with asyncio.TaskGroup() as group:
                    # It answers no approval or question: those wait for whoever attaches.
                    group.create_task(self._sessions.listen(api))
                    await self._sessions.connect(api, self._backend.starts)
                    self._follows.set()
            except* DshError as errors:
                self._trouble = self._secrets.mask(str(errors.exceptions[0]))
                log.warning("Lost DSH: %s", self._trouble)
            self._sessions.working.reset()
            lost = self._api
            self._api = None
            self._up.clear()
            if lost:
                await lost.connection.close()
            await asyncio.sleep(_RESTART_SECONDS)

    async def _touch(self) -> None:
        """Systems delete what lies in /tmp untouched for some days."""
        while True:
            await asyncio.sleep(_TOUCH_SECONDS)
            for path in (self._place.socket, self._place.record, self._place.life_lock):
                with contextlib.suppress(OSError):
                    os.utime(path)

    async def _stop(self, *, force: bool) -> dict[str, list[str]]:
        """Says which sessions keep it running, or what was still queued in them."""
        api = self._api
        unsent = []
        running = [row.id for row in await api.sessions() if row.running] if api else []
        if running and not force:
            return {"running": running}
        for state in filter(None, await asyncio.gather(*map(api.state, running)) if api else ()):
            unsent += [one.text for one in waiting_in(state.values)]
        self._stopped.set()
        return {"unsent": unsent}

    async def _until_stopped(self) -> None:
        """An interrupted reply is logged, and one that is cut off is not."""
        await self._stopped.wait()
        with contextlib.suppress(DshError, TimeoutError):
            async with asyncio.timeout(_CANCEL_SECONDS):
                for session_id in self._sessions.working.ids if self._api else ():
                    with contextlib.suppress(Refused):
                        await (await self._connected()).stop(session_id)
                await asyncio.gather(*(self.release(session.id) for session in self._sessions))

    async def _connected(self) -> Api:
        while self._api is None or not self._api.connection.is_open:
            self._up.clear()
            await self._up.wait()
        return self._api

    def _about(self) -> dict[str, object]:
        address = self._backend.address
        return {
            "version": PROTOCOL,
            "program": __version__,
            "pid": os.getpid(),
            "url": address and address.url,
            "token": address and address.token,
            "isDetached": self._handover is not None,
            "instance": f"{self._name}-{self._backend.starts}",
        }

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._held.append(held := set[str]())
        self._attended.append(attended := set[str]())
        calls: dict[int, asyncio.Task[None]] = {}

        def send(**message: object) -> None:
            if not writer.is_closing():
                writer.write(json.dumps(message).encode() + b"\n")

        async def answer(key: int, method: str, params: dict[str, Any]) -> None:
            def report(piece: str) -> None:
                send(id=key, piece=piece)

            try:
                if method in _PASSED_ON:
                    value = await self._backend.bridge.call(method, report, **params)
                elif method == "terminals" and self._tools.terminals:
                    value = await self._tools.terminals.answer_json(params["request"])
                elif method in FILE_METHODS:
                    value = await answer_about_files(method, params, self._services, report)
                else:
                    value = await self._answer(method, params, held, attended)
                send(id=key, value=value)
            except (DshError, msgspec.ValidationError) as error:
                send(id=key, error=str(error))
            except Explained as error:
                send(id=key, error=self._words.explain(error.problem))
            finally:
                del calls[key]

        send(hello=True)
        with contextlib.suppress(OSError, ValueError, asyncio.CancelledError):
            while line := await reader.readline():
                if "cancel" not in (message := json.loads(line)):
                    calls[message["id"]] = asyncio.create_task(
                        answer(message["id"], message["method"], message["params"])
                    )
                elif call := calls.get(message["cancel"]):
                    call.cancel()
        writer.close()
        for call in calls.values():
            call.cancel()
        self._attended = [other for other in self._attended if other is not attended]
        self._held = [other for other in self._held if other is not held]
        for session_id in held:
            self._sessions.let_go(session_id)

    async def _answer(
        self, method: str, params: dict[str, Any], held: set[str], attended: set[str]
    ) -> object:
        sessions = self._sessions
        match method, params:
            case "address", _:
                try:
                    await asyncio.wait_for(self._connected(), _COMEBACK_SECONDS)
                except TimeoutError:
                    raise Disconnected(f"the background host has no DSH: {self._trouble}") from None
                return self._about() | {"open": sorted(one.id for one in sessions)}
            case "status", _:
                return self._about() | {
                    "token": "",
                    "running": sorted(sessions.working.ids),
                    "open": sorted({one.id for one in sessions} | sessions.working.ids),
                    "waiting": sorted(one.id for one in sessions if one.decisions.waiting),
                }
            case "stop", {"force": force}:
                return await self._stop(force=force)
            case "hold", {"sessionId": str(session_id)}:
                if params.get("hasPerson"):
                    attended.add(session_id)
                if session_id not in held:
                    await sessions.hold(session_id)
                    held.add(session_id)
                await self._tools.offer(self._backend.bridge)
                self._tools.fleet.tell_what_is_owed()
            case "release", {"sessionId": str(session_id)}:
                attended.discard(session_id)
                if session_id in held:
                    held.remove(session_id)
                    sessions.let_go(session_id)
            case "checkpoints", {"request": request}:
                return await self._tools.checkpoints.answer_json(request)
            case "rules", {"request": request}:
                return msgspec.to_builtins(
                    await self._tools.policy.answer(msgspec.convert(request, RulesRequest))
                )
            case "cost", {"request": request}:
                return msgspec.to_builtins(
                    await self._tools.costs.answer(msgspec.convert(request, CostRequest))
                )
            case "remoteJobs", {"sessionId": str(session_id)}:
                return await self._tools.fleet.active_jobs_of(session_id)
            case "intent" | "grant", {"sessionId": str(session_id), "callId": str(call_id)}:
                if (intent := await self.intent_of(session_id, call_id)) is None:
                    return None
                if method == "grant":
                    return await intent.grant.give() if intent.grant else ""
                grant = intent.grant.label if intent.grant else ""
                return {
                    "host": intent.host,
                    "opensHost": intent.opens_host,
                    "grant": grant,
                    "prefixes": intent.prefixes,
                    "files": intent.rehearsal.files,
                }
            case _:
                raise Refused("background", f"the background host, of dsh-tui {__version__}, has no {method}")
        return None
