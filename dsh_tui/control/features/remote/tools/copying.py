"""The agent's tools for copying and syncing between this machine and a host."""

import asyncio
import contextlib
import os
import posixpath
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from dsh_tui.config.catalog import Catalog
from dsh_tui.control.features.remote.tools import sftp_arguments as takes
from dsh_tui.remote.copy_words import outcome, preview, replaced_newer, replacements
from dsh_tui.remote.errors import RemoteError
from dsh_tui.remote.files import absolute, existing
from dsh_tui.remote.transfer import Transfer
from dsh_tui.sanitize import first_names
from dsh_tui.tools.gate import Caller, Kind
from dsh_tui.tools.host_access import HostAccess
from dsh_tui.tools.toolbox import Intent, Rehearsal, Result, Tool, ToolError

if TYPE_CHECKING:
    from dsh_tui.remote.connection import SshConnection
    from dsh_tui.remote.sync import Sync

_MOST_NAMED = 20
_REHEARSAL_SECONDS = 20


class CopyTools:
    def __init__(self, access: HostAccess, words: Catalog) -> None:
        self._access = access
        self._words = words
        self._here = access.machines.here

    def tools(self) -> list[Tool[Any]]:
        tool: partial[Tool[Any]] = partial(Tool, is_offered=self._access.has_any)
        return [
            tool("sftp_copy", Kind.WRITE, takes.Copy, self._copy, self._copying),
            tool(
                "sftp_sync",
                Kind.WRITE,
                takes.Sync,
                self._sync,
                self._syncing,
                only_reads=lambda call: call.dry_run,
            ),
        ]

    def _local(self, call: takes.Copy | takes.Sync, caller: Caller) -> str:
        """With links resolved, so that the card shows where it really is. A copy uploads a link as one."""
        folder, name = posixpath.split(path := absolute(self._here, call.local, caller.directory))
        if call.direction == "download" or isinstance(call, takes.Sync):
            return os.path.realpath(path)
        return posixpath.join(os.path.realpath(folder), name)

    def _intent(
        self,
        call: takes.Copy | takes.Sync,
        caller: Caller,
        rehearse: Callable[["SshConnection", str], Awaitable[Rehearsal]],
    ) -> Intent:
        ends = self._local(call, caller), f"{self._access.known(call.book)}:{call.remote}"
        if call.direction == "upload" and not os.path.lexists(ends[0]):
            raise ToolError(f"{ends[0]} does not exist.")
        source, target = ends if call.direction == "upload" else ends[::-1]
        reason = self._words("remote.asks_to_copy", source=source, target=target)
        if isinstance(call, takes.Sync):
            reason = self._words(
                "remote.asks_to_mirror" if call.delete else "remote.asks_to_sync",
                source=source,
                target=target,
            )

        async def attempt(_: bool) -> Rehearsal:
            """It never prompts. What goes wrong here is the call's to report, once it is allowed."""
            with contextlib.suppress(RemoteError, TimeoutError):
                async with asyncio.timeout(_REHEARSAL_SECONDS):
                    return await rehearse(await self._access.machines.pool.connect(call.book, None), reason)
            destroys = (
                isinstance(call, takes.Sync) and (call.delete or call.replace_newer) and not call.dry_run
            )
            refuse = partial(self._refuse_unseen, call.book) if destroys else None
            return Rehearsal(f"{reason} {self._words('remote.not_compared')}", run=refuse)

        return Intent(reason, call.book, target=ends[0], rehearse=attempt)

    async def _refuse_unseen(self, host: str) -> Result:
        """It logs in first, so that the next call can be compared."""
        await self._access.link(host)
        raise ToolError(
            "Nothing was changed, as the user could not be shown what would be deleted or replaced. "
            "Call it again. If that fails too, ask the user to run /sync."
        )

    def _copying(self, call: takes.Copy, caller: Caller) -> Intent:
        async def rehearse(link: "SshConnection", reason: str) -> Rehearsal:
            transfer = await self._planned_copy(call, caller, link)
            shown = f"{reason} {replacements(transfer, self._words)}" if transfer.overwrites else ""
            return Rehearsal(shown, run=partial(self._copy, call, caller, transfer))

        return self._intent(call, caller, rehearse)

    async def _planned_copy(self, call: takes.Copy, caller: Caller, link: "SshConnection") -> Transfer:
        there = await link.files()
        ends = (self._here, self._local(call, caller)), (there, absolute(there, call.remote))
        (source, old), (target, new) = ends if call.direction == "upload" else ends[::-1]
        if (present := await target.stat(new, follow=True)) and present.is_folder:
            new = await target.real(new)
            if not (await existing(source, old)).is_folder:
                new = posixpath.join(new, posixpath.basename(old))
        transfer = Transfer(source, target, [(old, new)])
        await transfer.plan()
        return transfer

    async def _copy(self, call: takes.Copy, caller: Caller, shown: Transfer | None = None) -> Result:
        english = await asyncio.to_thread(Catalog)
        transfer = await self._planned_copy(call, caller, await self._access.link(call.book))
        if shown:
            agreed = {(job.target, job.present) for job in shown.changes}
            if unseen := [
                job.target for job in transfer.overwrites if (job.target, job.present) not in agreed
            ]:
                names = first_names(unseen, _MOST_NAMED)
                raise ToolError(f"Nothing was copied, as these changed while the user was asked: {names}")
        await transfer.run()
        [(old, new)] = transfer.pairs
        earlier = transfer.done - transfer.moved
        resumed = f", {earlier} of them by an earlier call" if earlier else ""
        told = f"{old} → {new}: {transfer.copied} copied ({transfer.done} bytes{resumed}), "
        told += f"{transfer.skipped} unchanged."
        for what, jobs in (("Replaced", transfer.overwrites), ("New mode", transfer.mode_changes)):
            if jobs:
                told += f"\n{what}: {first_names([job.target for job in jobs], _MOST_NAMED)}"
        told = f"{told}\n{replaced_newer(transfer, english)}".strip()
        if failures := transfer.failures:
            explained = map(english.explain, failures[:_MOST_NAMED])
            raise ToolError("\n".join([f"{told} {len(failures)} failed:", *explained]))
        return Result(told, {"files": transfer.copied, "bytes": transfer.done})

    def _syncing(self, call: takes.Sync, caller: Caller) -> Intent:
        async def rehearse(link: "SshConnection", reason: str) -> Rehearsal:
            shown = await self._planned_sync(call, caller, link)
            return Rehearsal(
                f"{reason} {preview(shown, self._words)}", run=partial(self._sync, call, caller, shown)
            )

        return self._intent(call, caller, rehearse)

    async def _planned_sync(self, call: takes.Sync, caller: Caller, link: "SshConnection") -> "Sync":
        from dsh_tui.remote.sync import Sync, SyncWish

        is_upload = call.direction == "upload"
        wish = SyncWish(
            self._local(call, caller),
            call.remote,
            is_upload,
            call.only,
            call.exclude,
            call.delete,
            caller.root or caller.directory,
        )
        sync = await Sync.plan(wish, link, self._here)
        sync.leave(lambda job: job.is_newer_there and not call.replace_newer)
        return sync

    async def _sync(self, call: takes.Sync, caller: Caller, shown: "Sync | None" = None) -> Result:
        english = await asyncio.to_thread(Catalog)
        link = await self._access.link(call.book)
        if shown:
            sync = await shown.checked_again(link, replace_newer=call.replace_newer)
        else:
            sync = await self._planned_sync(call, caller, link)
        if call.dry_run:
            return Result(f"Nothing was changed. {preview(sync, english)}")
        await sync.run()
        told = f"{sync.source} → {sync.target}: {outcome(sync, english)}"
        if sync.transfer.failures:
            raise ToolError(told)
        return Result(told, {"files": sync.transfer.copied, "bytes": sync.transfer.done})
