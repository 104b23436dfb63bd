"""The agent's tools for files on a host."""

import codecs
import posixpath
import stat
import time
from functools import partial
from typing import Any

from dsh_tui.config.catalog import Catalog
from dsh_tui.config.logs import Secrets
from dsh_tui.control.features.remote.tools import sftp_arguments as takes
from dsh_tui.remote.errors import FileError
from dsh_tui.remote.files import Files, Item, absolute, existing, in_order, make_folders, remove, rename
from dsh_tui.remote.transfer import write_file
from dsh_tui.sanitize import reveal
from dsh_tui.tools.gate import Caller, Kind
from dsh_tui.tools.host_access import HostAccess
from dsh_tui.tools.toolbox import MASKED, Intent, Result, Tool, ToolError

_MOST_IN_A_TREE = 1000
_AROUND = 4096
"""Bytes that are read on either side, as half a secret is not known for one."""


def _name(item: Item) -> str:
    return (
        reveal(item.name).replace("\n", "‹U+000A›")
        + ("/" if item.is_folder else "")
        + ("@" if item.is_link else "")
    )


def _line(item: Item) -> str:
    modified = time.strftime("%F %R", time.gmtime(item.modified))
    return f"{stat.filemode(item.mode & 0xFFFF)} {item.size} {modified} {_name(item)}"


class SftpTools:
    def __init__(self, access: HostAccess, words: Catalog, secrets: Secrets) -> None:
        self._access = access
        self._words = words
        self._secrets = secrets

    def tools(self) -> list[Tool[Any]]:
        tool: partial[Tool[Any]] = partial(Tool, intent=self._on_host, is_offered=self._access.has_any)
        return [
            tool("sftp_list", Kind.READ, takes.List, self._list),
            tool("sftp_tree", Kind.READ, takes.Tree, self._tree),
            tool("sftp_read", Kind.READ, takes.Read, self._read),
            tool("sftp_write", Kind.WRITE, takes.Write, self._write, intent=self._writing),
            tool("sftp_mkdir", Kind.WRITE, takes.MakeFolder, self._make_folder),
            tool("sftp_rename", Kind.WRITE, takes.Rename, self._rename),
            tool("sftp_remove", Kind.WRITE, takes.Remove, self._remove, intent=self._removing),
        ]

    def _on_host(self, call: takes.OnHost, _: Caller) -> Intent:
        return Intent(host=self._access.known(call.book))

    async def _at(self, book: str, path: str) -> tuple[Files, str]:
        return (files := await self._access.files(book)), absolute(files, path)

    async def _list(self, call: takes.List, _: Caller) -> Result:
        files, path = await self._at(call.book, call.path)
        items = in_order(await files.list(path))
        lines = list(map(_line, items[: call.max_entries]))
        cut = f", of which the first {len(lines)} follow" if len(items) > len(lines) else ""
        return Result(
            "\n".join([f"{path}: {len(items)} entries{cut} (times in UTC)", *lines]), {"entries": len(items)}
        )

    async def _tree(self, call: takes.Tree, _: Caller) -> Result:
        """Level by level, so that one large directory does not hide those beside it."""
        files, root = await self._at(call.book, call.path)
        found: dict[str, list[Item]] = {}
        notes: dict[str, str] = {}
        level = [root]
        room = _MOST_IN_A_TREE
        for _depth in range(call.max_depth):
            for folder in level:
                try:
                    items = in_order(await files.list(folder)) if room else None
                except FileError as error:
                    if folder == root:
                        raise
                    notes[folder] = f" [{error.problem.values.get('cause', 'too large')}]"
                    continue
                found[folder] = (items or [])[:room]
                room -= len(found[folder])
                if items is None or len(items) > len(found[folder]):
                    notes[folder] = " [cut short]"
            level = [
                posixpath.join(at, one.name) for at in level for one in found.get(at, ()) if one.is_folder
            ]

        def lines(folder: str, indent: str) -> list[str]:
            return [
                line
                for one in found.get(folder, ())
                if (path := posixpath.join(folder, one.name))
                for line in (indent + _name(one) + notes.get(path, ""), *lines(path, f"{indent}  "))
            ]

        return Result(
            "\n".join([root + notes.get(root, ""), *lines(root, "  ")]), {"entries": _MOST_IN_A_TREE - room}
        )

    async def _read(self, call: takes.Read, _: Caller) -> Result:
        files, path = await self._at(call.book, call.path)
        if not (item := await existing(files, path, follow=True)).is_file:
            raise FileError("files.special", path=path)
        first = max(0, call.offset - _AROUND)
        data = b""
        start = call.offset - first
        end = call.offset - first + call.max_bytes
        async with files.open(path) as file:
            # The size says nothing of a file in /proc.
            while len(data) < end + _AROUND and (more := await file.read(first + len(data), files.block)):
                data += more
        while start < min(len(data), call.offset - first + 3) and call.offset and data[start] & 0xC0 == 0x80:
            start += 1
        try:
            text = codecs.getincrementaldecoder("utf-8")().decode(data[start:end], final=len(data) <= end)
        except UnicodeDecodeError:
            text = "\0"
        if "\0" in text or b"\0" in data[:start]:
            raise ToolError(f"{path} is binary, or not UTF-8 text. sftp_copy can fetch it.")
        end = start + len(text.encode())
        before, after = (part.decode(errors="ignore") for part in (data[:start], data[end : end + _AROUND]))
        if text != (masked := self._secrets.mask_within(before, text, after)):
            text = f"{masked}\n{MASKED}"
        more_to_come = (
            f"\n[{path} has {item.size} bytes. Continue at offset {first + end}.]" if end < len(data) else ""
        )
        return Result(text + more_to_come or "[Nothing is there to read.]", {"bytes": max(0, end - start)})

    def _writing(self, call: takes.Write, _: Caller) -> Intent:
        reason = self._words("remote.asks_to_append" if call.append else "remote.asks_to_write")
        return Intent(reason, self._access.known(call.book), writes=call.content)

    async def _write(self, call: takes.Write, _: Caller) -> Result:
        files, path = await self._at(call.book, call.path)
        await write_file(files, path, data := call.content.encode(errors="replace"), append=call.append)
        return Result(
            f"{'Appended' if call.append else 'Wrote'} {len(data)} bytes to {path}.", {"bytes": len(data)}
        )

    async def _make_folder(self, call: takes.MakeFolder, _: Caller) -> Result:
        files, path = await self._at(call.book, call.path)
        return Result(f"Made {path}." if await make_folders(files, path) else f"{path} is there already.")

    async def _rename(self, call: takes.Rename, _: Caller) -> Result:
        files, old = await self._at(call.book, call.path)
        await rename(files, old, new := absolute(files, call.to))
        return Result(f"Renamed {old} to {new}.")

    def _removing(self, call: takes.Remove, _: Caller) -> Intent:
        if {".", ".."} & set(call.path.split("/")) or call.path.rstrip("/") in ("", "~"):
            raise ToolError(
                "sftp_remove was refused: it takes neither /, the home, nor a path with . or .. in it."
            )
        reason = self._words("remote.asks_to_remove_all" if call.recursive else "remote.asks_to_remove")
        return Intent(reason, self._access.known(call.book))

    async def _remove(self, call: takes.Remove, _: Caller) -> Result:
        files, path = await self._at(call.book, call.path)
        count = await remove(files, path, recursive=call.recursive)
        return Result(f"Removed {path} ({count} entries).", {"entries": count})
