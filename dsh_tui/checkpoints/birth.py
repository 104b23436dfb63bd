"""When a file was made, which Python's `stat` does not say on Linux."""

import ctypes
import os
import struct
import sys
from functools import cache
from typing import Any

_CURRENT_DIRECTORY = -100
_NO_FOLLOW = 0x100
_WANTS_BIRTH = 0x800
_SIZE = 256
_BIRTH_OFFSET = 80


@cache
def _statx() -> Any:
    return getattr(ctypes.CDLL(None), "statx", None)


def birth_of(path: str) -> int | None:
    """In nanoseconds. None where the system or the file system does not keep it."""
    if sys.platform == "darwin":
        return int(os.lstat(path).st_birthtime * 10**9)
    found = ctypes.create_string_buffer(_SIZE)
    if not _statx() or _statx()(_CURRENT_DIRECTORY, os.fsencode(path), _NO_FOLLOW, _WANTS_BIRTH, found):
        return None
    [given] = struct.unpack_from("I", found, 0)
    seconds, nanoseconds = struct.unpack_from("qI", found, _BIRTH_OFFSET)
    return seconds * 10**9 + nanoseconds if given & _WANTS_BIRTH and seconds else None
