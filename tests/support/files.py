"""Small trees of files."""

import contextlib
import os
from pathlib import Path


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def names_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir())


def contents_of(folder):
    """Each file below it, with its bytes. A running program may remove some meanwhile."""
    contents = {}
    for parent, _, names in os.walk(folder):
        for path in (Path(parent, name) for name in names):
            with contextlib.suppress(FileNotFoundError):
                if path.is_file():
                    contents[path] = path.read_bytes()
    return contents


def files_holding(folder, text):
    return [path for path, content in contents_of(folder).items() if text.encode() in content]
