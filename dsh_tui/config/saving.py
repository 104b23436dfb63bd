"""Changing some values in a file that people edit, and nothing else in it."""

import codecs
import errno
import os
from collections.abc import Callable, Mapping
from pathlib import Path

import tomlkit
from filelock import FileLock
from tomlkit.exceptions import TOMLKitError

from dsh_tui.config.files import FORMAT_VERSION, Unreadable, problem, read_toml
from dsh_tui.config.paths import Paths, replace_file
from dsh_tui.sanitize import unix_lines

LOCK_TIMEOUT = 5.0


def save_settings(paths: Paths, values: Mapping[str, object]) -> None:
    def change(document: tomlkit.TOMLDocument) -> None:
        spelled = {name.lower(): name for name in document}
        for name, value in values.items():
            if isinstance(document.get(spelled.get(name, name)), dict):
                raise Unreadable(problem("file.a_section", paths.settings, name=name))
            if isinstance(value, tuple):
                value = "".join(value) if all(len(frame) == 1 for frame in value) else list(value)
            document[spelled.get(name, name)] = value

    edit_toml(paths.settings, change)


def edit_toml(file: Path, change: Callable[[tomlkit.TOMLDocument], None]) -> None:
    """Blocks. Raises Unreadable rather than overwrite a broken file, and OSError."""
    # Dotfile managers make the file a link.
    path = Path(os.path.realpath(file))
    file.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(file.with_name(".config.lock"), timeout=LOCK_TIMEOUT):
        data = f"version = {FORMAT_VERSION}\n".encode()
        if path.exists():
            read_toml(path)
            if not os.access(path, os.W_OK):
                raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
            data = path.read_bytes()
        try:
            change(document := tomlkit.parse(unix_lines(data.decode("utf-8-sig"))))
        except TOMLKitError as error:
            raise Unreadable(problem("file.unreadable", path, cause=error)) from error
        encoding = "utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "utf-8"
        text = document.as_string()
        replace_file(path, (text.replace("\n", "\r\n") if b"\r\n" in data else text).encode(encoding))
