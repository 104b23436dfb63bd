"""What the helper's parts share: its error, its folder, and careful reading and writing."""

from __future__ import annotations

import contextlib
import json
import os
import signal
import stat
from pathlib import Path
from typing import Any, BinaryIO, Dict, Iterator

Json = Dict[str, Any]
FORMAT_VERSION = 1
LARGEST_PATCHED = 16 << 20


class Failure(Exception):
    """The text is for the model."""


class Cancelled(BaseException):
    """Whoever asked has withdrawn the call, or is gone."""


def shared_folder() -> Path:
    """Not by XDG_STATE_HOME, which only some ways of logging in set."""
    return Path.home() / ".local" / "state" / "dsh-tui"


def state_folder(name: str) -> Path:
    """One for each machine, as those of a cluster share a home."""
    return shared_folder() / "fleet" / os.uname().nodename / name


def make_private(folder: Path) -> Path:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def open_regular(path: str | Path) -> BinaryIO:
    """A pipe or a device would never end."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise Failure(f"{path} is not an ordinary file.")
    return os.fdopen(descriptor, "rb")


def check_directory(path: str) -> None:
    if not os.path.isdir(path):
        raise Failure(f"{path} is not a directory.")


def write_synced(path: Path, data: bytes, mode: int = 0o600) -> None:
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NOFOLLOW, mode), "wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def save(path: Path, record: Json) -> None:
    write_synced(
        draft := path.with_suffix(f".{os.getpid()}.new"),
        json.dumps({**record, "version": FORMAT_VERSION}).encode(),
    )
    draft.replace(path)


def load(path: Path) -> Json | None:
    try:
        record: Json = json.loads(path.read_bytes())
    except FileNotFoundError:
        return None
    except ValueError as error:
        raise Failure(f"{path} is damaged: {error}") from error
    if record.get("version") != FORMAT_VERSION:
        raise Failure(f"{path} was written by a newer dsh-tui.")
    return record


@contextlib.contextmanager
def to_the_end() -> Iterator[None]:
    """No cancel or lost connection interrupts this. A handler, as a child would inherit SIG_IGN."""
    before = signal.signal(signal.SIGTERM, lambda *_: None)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
