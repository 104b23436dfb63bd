"""The agent's tools for reading and patching files on a host."""

import time
import uuid
from collections import defaultdict
from functools import partial
from typing import TYPE_CHECKING, Any

import msgspec

from dsh_tui.config.logs import Secrets
from dsh_tui.control.features.fleet.tools import arguments as takes
from dsh_tui.control.features.fleet.tools.access import FleetAccess, absolute, result
from dsh_tui.fleet.calls import GREP_SECONDS
from dsh_tui.fleet.channel import Refusal
from dsh_tui.fleet.helper.base import Failure
from dsh_tui.fleet.helper.patch_format import parse
from dsh_tui.fleet.values import ChangedFile, Outcome
from dsh_tui.remote.errors import RemoteError
from dsh_tui.tools.gate import Caller, Kind
from dsh_tui.tools.toolbox import MASKED, Intent, Rehearsal, Result, Tool, ToolError

if TYPE_CHECKING:
    from dsh_tui.fleet.calls import Helper

_MOST_DIFF_IN_META = 20_000
_MOST_NOTES = 20
_CUT_BY = {
    "time": f"it ran for {GREP_SECONDS} s",
    "size": "the output is too long",
    "max_matches": "there are more than max_matches",
}
_SAID = {
    "applied": "Applied as {id}. orca_rollback undoes it.",
    "dry_run": "The patch would apply. Nothing was changed.",
    "already_applied": "already_applied: {id} was applied before, so nothing was changed.",
    "rolled_back": "Rolled back {id}.",
    "already_rolled_back": "Nothing of {id} is applied now.",
}


def _new_id(prefix: str) -> str:
    return f"{prefix}{time.strftime('%m%d')}-{uuid.uuid4().hex[:8]}"


def _about(file: ChangedFile) -> str:
    counts = f" +{file.added} -{file.removed}" if file.added or file.removed else ""
    return f"{file.action} {file.path}" + (f" → {file.move_to}" if file.move_to else "") + counts


def _unless_conflict(outcome: Outcome, advice: str = "") -> Outcome:
    if outcome.state == "conflict":
        raise ToolError(
            "\n".join([f"Conflict, so nothing was changed. {advice}".strip(), *outcome.notes[:_MOST_NOTES]])
        )
    return outcome


def _told(outcome: Outcome) -> Result:
    lines = [_SAID.get(outcome.state, "").format(id=outcome.id), *map(_about, outcome.files)]
    notes = list(outcome.notes[:_MOST_NOTES])
    if outcome.saved_as:
        notes.append(f"Those versions are saved: orca_rollback of {outcome.saved_as} brings them back.")
    lines += [f"Note: {note}" for note in notes]
    files = []
    room = _MOST_DIFF_IN_META
    for file in outcome.files:
        diff = file.diff if len(file.diff) <= room else file.diff[:room].rpartition("\n")[0]
        files.append(msgspec.to_builtins(msgspec.structs.replace(file, diff=diff)))
        room -= len(diff)
    meta = {
        "state": outcome.state,
        "patch_id": outcome.id,
        "files": files,
        "notes": notes,
    }
    return result("\n".join(lines), **meta)


class FleetFileTools:
    def __init__(self, access: FleetAccess, secrets: Secrets) -> None:
        self._access = access
        self._words = access.words
        self._secrets = secrets
        self._seen: defaultdict[tuple[str, str], dict[str, str]] = defaultdict(dict)
        """By session and host, each file's digest as it was last read or patched."""

    def tools(self) -> list[Tool[Any]]:
        tool: partial[Tool[Any]] = partial(
            Tool, intent=self._access.on_host, is_offered=self._access.has_hosts
        )
        return [
            tool("orca_read", Kind.READ, takes.Read, self._read),
            tool("orca_grep", Kind.READ, takes.Grep, self._grep),
            tool("orca_ls", Kind.READ, takes.List, self._list),
            tool(
                "orca_patch",
                Kind.WRITE,
                takes.Patch,
                self._patch,
                intent=self._patching,
                only_reads=lambda call: call.dry_run,
            ),
            tool("orca_rollback", Kind.WRITE, takes.Rollback, self._rollback, intent=self._rolling_back),
        ]

    async def _read(self, call: takes.Read, caller: Caller) -> Result:
        first = call.start_line
        last = call.end_line or None
        if last and last < first:
            raise ToolError("end_line is before start_line.")
        if call.last_lines and (last or first > 1):
            raise ToolError("last_lines goes without start_line and end_line.")
        helper = await self._access.helper(call.host)
        key = (caller.session_id, call.host)
        found = await helper.read(
            path=absolute(call.path),
            start_line=first,
            end_line=last,
            max_bytes=call.max_bytes,
            last_lines=call.last_lines or 0,
        )
        first = found.first
        if found.digest:
            self._seen[key][found.real] = found.digest
        lines = [f"{number}\t{line}" for number, line in enumerate(found.lines, first)] or [
            "[The file is empty.]"
        ]
        if self._secrets.mask(text := "\n".join(lines)) != text:
            lines.append(MASKED)
        if found.is_cut:
            lines.append(f"[Line {first} is cut at max_bytes.]")
        if found.following:
            lines.append(f"[Continue with start_line={found.following}.]")
        place = {"first": first, "count": len(found.lines), "next_line": found.following}
        return result("\n".join(lines), **place, total_lines=found.total)

    async def _grep(self, call: takes.Grep, _: Caller) -> Result:
        given = msgspec.structs.asdict(call) | {"path": absolute(call.path)}
        found = await (await self._access.helper(given.pop("host"))).grep(**given)
        lines = [
            line
            for path, hits in found.files.items()
            for line in (
                path,
                *(f"{number}{':' if is_match else '-'}{text}" for number, text, is_match in hits),
            )
        ] or ["No match."]
        if found.cut_by:
            lines.append(f"[Cut short, as {_CUT_BY.get(found.cut_by)}. Narrow the search.]")
        return result("\n".join(lines), matches=found.matches, truncated=bool(found.cut_by))

    async def _list(self, call: takes.List, _: Caller) -> Result:
        given = msgspec.structs.asdict(call) | {"path": absolute(call.path)}
        found = await (await self._access.helper(given.pop("host"))).ls(**given)
        lines = [
            name.replace("\n", "‹U+000A›") + (f"\t{size}" if size >= 0 else "")
            for name, size in found.entries
        ]
        if found.is_cut:
            lines.append("[Cut short at max_entries.]")
        return result(
            "\n".join(lines) or "Nothing is there.", entries=len(found.entries), truncated=found.is_cut
        )

    def _patching(self, call: takes.Patch, caller: Caller) -> Intent:
        host = self._access.known(call.host)
        workdir = absolute(call.workdir)
        # A slip in the format needs no host to find.
        _check_format(call.patch)
        added = "\n".join(line for line in call.patch.split("\n") if line.startswith("+"))
        reason = self._words("fleet.asks_to_patch", workdir=workdir)

        async def rehearse(helper: "Helper") -> Rehearsal:
            outcome = await self._apply(helper, call, caller, {}, dry_run=True)
            if outcome.state == "already_applied":
                return Rehearsal(result=_told(outcome))
            notes = "".join(f"\n{note}" for note in outcome.notes[:_MOST_NOTES])
            # Not on files that have changed while the card waited.
            run = partial(self._patch, call, caller, outcome.digests)
            return Rehearsal(reason + notes, msgspec.to_builtins(outcome.files), run)

        if call.dry_run:
            return Intent(self._words("fleet.asks_to_try", workdir=workdir), host)
        return Intent(reason, host, writes=added, rehearse=self._access.rehearsing(host, reason, rehearse))

    async def _patch(self, call: takes.Patch, caller: Caller, shown: dict[str, str] | None = None) -> Result:
        helper = await self._access.helper(call.host)
        call = msgspec.structs.replace(call, patch_id=call.patch_id or _new_id("p"))
        try:
            outcome = await self._apply(helper, call, caller, shown or {}, dry_run=call.dry_run)
        except Refusal:
            raise
        except RemoteError as error:
            raise ToolError(
                f"{call.host} did not answer, so the patch may or may not be applied. "
                f"Send it again with patch_id {call.patch_id}, which cannot apply twice."
            ) from error
        if outcome.state == "applied":
            self._note(caller, call.host, outcome)
        return _told(outcome)

    async def _apply(
        self, helper: "Helper", call: takes.Patch, caller: Caller, shown: dict[str, str], *, dry_run: bool
    ) -> Outcome:
        seen = self._seen[caller.session_id, call.host]
        outcome = await helper.patch(
            workdir=absolute(call.workdir),
            patch=call.patch,
            patch_id=call.patch_id or _new_id("p"),
            dry_run=dry_run,
            strict=call.strict,
            expected=seen | shown,
        )
        return _unless_conflict(outcome)

    def _note(self, caller: Caller, host: str, outcome: Outcome) -> None:
        seen = self._seen[caller.session_id, host]
        for path, digest in outcome.digests.items():
            if digest and path in seen:
                seen[path] = digest
            else:
                seen.pop(path, None)

    def _rolling_back(self, call: takes.Rollback, caller: Caller) -> Intent:
        host = self._access.known(call.host)
        reason = self._words(
            "fleet.asks_to_force" if call.force else "fleet.asks_to_roll_back", id=call.patch_id
        )

        async def rehearse(helper: "Helper") -> Rehearsal:
            outcome = await self._undo(helper, call, dry_run=True)
            if outcome.state == "already_rolled_back":
                return Rehearsal(result=_told(outcome))
            paths = [file.path for file in outcome.files]
            return Rehearsal("\n".join([reason, *paths, *outcome.notes[:_MOST_NOTES]]))

        return Intent(reason, host, rehearse=self._access.rehearsing(host, reason, rehearse))

    async def _rollback(self, call: takes.Rollback, caller: Caller) -> Result:
        outcome = await self._undo(await self._access.helper(call.host), call, dry_run=False)
        self._note(caller, call.host, outcome)
        return _told(outcome)

    async def _undo(self, helper: "Helper", call: takes.Rollback, *, dry_run: bool) -> Outcome:
        outcome = await helper.rollback(
            patch_id=call.patch_id, force=call.force, saved_as=_new_id("r"), dry_run=dry_run
        )
        return _unless_conflict(outcome, "With force, what has changed is saved and then replaced.")


def _check_format(patch: str) -> None:
    try:
        parse(patch)
    except Failure as error:
        raise ToolError(str(error)) from error
