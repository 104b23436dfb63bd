"""/review: an agent reads the changes in a read-only session, and its findings become comments."""

import asyncio
import contextlib
import posixpath
import uuid
from collections.abc import Callable, Sequence
from functools import partial

from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.actions import Declined
from dsh_tui.control.core.services import Fatal, Services
from dsh_tui.control.features.review.notes import Notebooks
from dsh_tui.control.features.review.source import Source
from dsh_tui.control.session.limits import READ_ONLY
from dsh_tui.control.session.live import LiveSession
from dsh_tui.control.session.session_set import SessionSet
from dsh_tui.control.session.targets import ensure_permission
from dsh_tui.document.entries import AssistantEntry, Level, NoticeEntry, ToolEntry
from dsh_tui.review import comments
from dsh_tui.review.comments import Comment, Standing
from dsh_tui.review.file_diff import FileDiff
from dsh_tui.review.for_models import MOST_FINDINGS, Finding, findings_in, review_question
from dsh_tui.review.requests import Entry, FileText, Listing, ReadFiles, Scope, Status, WritePatch
from dsh_tui.runtime.api import Api
from dsh_tui.runtime.errors import Disconnected, DshError
from dsh_tui.runtime.values import ApprovalRequest
from dsh_tui.sanitize import clean

_LONGEST_FINDING = 4000


class Findings:
    """One review runs at a time, beside whatever the chat's own agent does."""

    def __init__(
        self,
        services: Services,
        connection: DshConnection,
        sessions: SessionSet,
        current: CurrentSession,
        dialogs: Dialogs,
        source: Source,
        notebooks: Notebooks,
        show: Callable[[Scope], object],
    ) -> None:
        self._services = services
        self._words = services.words
        self._connection = connection
        self._sessions = sessions
        self._current = current
        self._dialogs = dialogs
        self._source = source
        self._notebooks = notebooks
        self._show = show
        self._task: asyncio.Task[None] | None = None
        self._session: LiveSession | None = None

    @property
    def calls(self) -> int | None:
        """How many the reviewer has made. None if there is no review."""
        if self._task is None or self._task.done():
            return None
        entries = self._session.document.entries if self._session else ()
        return sum(1 for entry in entries if isinstance(entry, ToolEntry))

    def begin(self, scope: Scope) -> None:
        if self._task and not self._task.done():
            self._dialogs.confirm("findings.running", "findings.stop", self._task.cancel)
        elif self._source.is_in_reach():
            self._task = self._services.start(self._review(self._source.directory, scope))
            self._task.add_done_callback(lambda _: self._services.changed())

    async def _review(self, directory: str, scope: Scope) -> None:
        words = self._words
        listing = await self._source.list_changes(directory, scope)
        if not listing.files:
            raise Declined(words("findings.nothing"))
        patch = await self._source.ask(WritePatch(directory, listing.files))
        reply = await self._ask(await self._connection.connected(), directory, review_question(patch))
        if (findings := findings_in(reply)) is None:
            self._services.notify(f"{words('findings.unreadable')}\n{reply}", Level.WARNING)
            return
        notebook = self._notebooks.of(self._current.machine, directory)
        await notebook.sync()
        made = await self._as_comments(directory, listing, findings[:MOST_FINDINGS])
        notebook.put(*made, dropping=[one.id for one in notebook.comments(Standing.FINDING)])
        self._services.notify(
            text := words("findings.found", count=len(made)) if made else words("findings.none")
        )
        self._services.alert(text)
        if made:
            self._dialogs.confirm(
                "findings.ready", "findings.show", lambda: self._show(listing.scope), late=True
            )

    async def _ask(self, api: Api, directory: str, question: str) -> str:
        """The session is archived afterwards, so that `--continue` does not take it for the person's."""
        connection = self._connection
        session = self._session = await self._sessions.hold(await api.create_session(directory))
        unsubscribe = session.decisions.changed.subscribe(lambda: _refuse(session))

        def is_over() -> bool:
            return session.document.turn.end_seq >= 0 and not session.is_working

        try:
            await connection.hold(session.id)
            await ensure_permission(api, session.id, READ_ONLY, self._words)
            await api.rename(session.id, self._words("findings.title"))
            await session.follow(api, connection.backend.starts, just_made=True)
            await api.prompt(
                session.id, str(uuid.uuid4()), self._services.secrets.mask(question), steer=False
            )
            await self._services.until(lambda: is_over() or connection.api is not api)
            if not is_over():
                raise Disconnected(self._words("error.not_connected"))
            return self._answer_in(session)
        except Fatal as error:
            raise Declined(str(error)) from error
        finally:
            self._session = None
            with contextlib.suppress(DshError):
                await api.stop(session.id)
                await api.archive(session.id)
            unsubscribe()
            session.stop_following()
            with contextlib.suppress(DshError):
                await self._sessions.leave(session.id, carries_on=False)

    def _answer_in(self, session: LiveSession) -> str:
        document = session.document
        for entry in reversed(document.entries):
            if isinstance(entry, AssistantEntry | NoticeEntry) and entry.outcome:
                cause = entry.outcome.message or self._words(f"ending.{entry.outcome.ending}")
                raise Declined(self._words("findings.failed", cause=cause))
            if isinstance(entry, AssistantEntry) and entry.text.strip():
                return entry.text
        return ""

    async def _as_comments(
        self, directory: str, listing: Listing, findings: Sequence[Finding]
    ) -> list[Comment]:
        listed = {path: entry for entry in listing.files for path in entry.paths}
        paths = [posixpath.normpath(one.path).removeprefix(f"{directory}/") for one in findings]
        # Git writes "b/" before a path in a patch.
        paths = [
            path[2:] if path not in listed and path.removeprefix("b/") in listed else path for path in paths
        ]
        entries = {path: listed.get(path, Entry(path, Status.UNCHANGED)) for path in paths}
        # A path that the model has made up must not make us read outside the workspace.
        inside = [one for path, one in entries.items() if path in listed or _is_inside(path)]
        texts: Sequence[FileText] = await self._source.ask(ReadFiles(directory, tuple(inside)))

        def place() -> list[Comment]:
            diffs = {entry.path: FileDiff(text.patch) for entry, text in zip(inside, texts, strict=True)}
            return [
                _as_comment(finding, entries[path].path if entries[path] in inside else ".", diffs)
                for finding, path in zip(findings, paths, strict=True)
            ]

        return await asyncio.to_thread(place)


def _is_inside(path: str) -> bool:
    return path.isprintable() and not path.startswith(("/", ".."))


def _as_comment(finding: Finding, path: str, diffs: dict[str, FileDiff]) -> Comment:
    """One whose lines do not exist is about the whole file."""
    comment = comments.on_file(path, clean(finding.text[:_LONGEST_FINDING]), Standing.FINDING)
    if (diff := diffs.get(path)) is None or not finding.line or finding.line < 1:
        return comment
    last = max(finding.line, finding.end_line or 0)
    indexes = diff.side(is_old=finding.side == "old")[finding.line - 1 : last]
    return comments.on_lines(comment, diff, indexes) if indexes else comment


def _refuse(session: LiveSession) -> None:
    for key, decision in list(session.decisions.waiting.items()):
        if isinstance(request := decision.request, ApprovalRequest):
            session.decisions.settle(key, partial(Api.leave_unanswered, request=request))
        else:
            session.decisions.settle(key, partial(Api.dismiss, request_id=key))
