"""A file that is dropped on a host's tab, where its path would lead nowhere."""

import os
import posixpath
import shlex
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from dsh_tui.control.chat.dialogs import Dialogs, bullets
from dsh_tui.control.core.services import Services
from dsh_tui.control.core.typed_paths import dropped_files
from dsh_tui.control.features.remote.copies import Copies
from dsh_tui.control.machines.remotes import Remotes
from dsh_tui.control.machines.tabs import TerminalTabs
from dsh_tui.terminal.terminal import Terminal

if TYPE_CHECKING:
    from dsh_tui.remote.transfer import Transfer

_LONGEST = 20_000
_STARTS = ("/", "'/", '"/', "file://")
_ON_EVERY_MACHINE = ("/etc/", "/usr/", "/bin/", "/sbin/", "/lib/", "/proc/", "/sys/", "/var/log/")
"""Such a path was pasted, and is meant for the host."""


def offer_upload(
    services: Services,
    dialogs: Dialogs,
    remotes: Remotes,
    tabs: TerminalTabs,
    copies: Copies,
    terminal: Terminal,
    text: str,
) -> bool:
    """False for any other paste."""
    host = terminal.recipe.host
    if not host or terminal.is_hosted or len(text) > _LONGEST or not text.startswith(_STARTS):
        return False
    paths = dropped_files(text, Path("/"))
    if not paths or any(str(path).startswith(_ON_EVERY_MACHINE) for path in paths):
        return False
    folder = terminal.directory
    key = "confirm.upload_dropped"

    async def prepare() -> "Transfer | None":
        from dsh_tui.remote.copy_words import replacements
        from dsh_tui.remote.files import absolute
        from dsh_tui.remote.transfer import Transfer

        there = await (await remotes.dial(host, True)).files()
        pairs = [
            (os.path.realpath(path), posixpath.join(absolute(there, folder), path.name)) for path in paths
        ]
        transfer = Transfer(remotes.machines.here, there, pairs)
        await transfer.plan()
        if transfer.overwrites:
            labels = ("confirm.cancel", "confirm.replace_yes")
            if (
                await dialogs.choose("confirm.replace", labels, replacements(transfer, services.words))
                != labels[1]
            ):
                return None
        return transfer

    def upload() -> None:
        names = [path.name for path in paths]
        copies.add(f"{', '.join(names[:3])} → {host}", prepare)
        tabs.paste_into(terminal, shlex.join(f"./{name}" for name in names) + " ")

    choices = [
        dialogs.choice(key, "confirm.upload_dropped_yes", upload),
        dialogs.choice(key, "confirm.paste_path", partial(tabs.paste_into, terminal, text)),
    ]
    dialogs.offer(key, key, choices, f"→ {host}:{folder}\n{bullets([str(path) for path in paths])}")
    return True
