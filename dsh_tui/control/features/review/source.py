"""Where a review's files are: on this machine, or on the one that the window is attached to."""

from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

import msgspec

from dsh_tui.config.files import Explained, Problem
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.services import Services, import_in_background
from dsh_tui.runtime.errors import DshError

if TYPE_CHECKING:
    from dsh_tui.review.requests import Listing, Request, Scope


class _Answer(msgspec.Struct, frozen=True):
    value: Any = None
    problem: Problem | None = None


class Source:
    def __init__(self, services: Services, connection: DshConnection, current: CurrentSession) -> None:
        self._services = services
        self._connection = connection
        self._current = current

    @property
    def directory(self) -> str:
        """Where the session began, unless the agent has left that for good."""
        session = self._current.document.session
        root = str(self._current.workspace)
        return root if PurePosixPath(session.cwd or root).is_relative_to(root) else session.cwd

    def is_in_reach(self) -> bool:
        """If not, say why."""
        attachment = self._current.launch.attachment
        return bool(attachment and attachment.over_ssh) or self._current.has_the_files()

    async def ask(self, request: "Request") -> Any:
        """The answer is of the type that the request `gives`. Raises Explained."""
        if not self._current.machine:
            await import_in_background("dsh_tui.review.service")
            from dsh_tui.review.service import answer

            return await answer(request, self._services.paths.state, self._services.environment)
        try:
            found = await self._connection.backend.bridge.call("review", request=msgspec.to_builtins(request))
            if problem := (reply := msgspec.convert(found, _Answer)).problem:
                raise Explained(problem.message, **problem.values)
            return msgspec.convert(reply.value, request.gives)
        except (DshError, msgspec.ValidationError) as error:
            raise Explained("error.dsh", cause=error) from error

    async def list_changes(self, directory: str, scope: "Scope", *, ignores_space: bool = False) -> "Listing":
        from dsh_tui.review.requests import ListChanges, ScopeKind

        log = self._current.log
        if (
            log
            and scope.kind is ScopeKind.SESSION
            and log.document.session.parent
            and (api := self._connection.api)
        ):
            # A fork knows the turns that it has taken over only by their messages.
            try:
                await log.load_all(api)
            except DshError as error:
                raise Explained("error.dsh", cause=error) from error
        document = self._current.document
        messages = tuple(message.message_id for message in document.messages())
        listing: Listing = await self.ask(
            ListChanges(directory, scope, document.session.id, messages, ignores_space)
        )
        return listing
