"""Telling what nobody wants to read: generated files, and folders of installed packages."""

import re
from collections import Counter
from collections.abc import Iterable

_GENERATED = re.compile(
    r"(?:^|/)(?:[^/]*\.lockb?|package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml"
    r"|go\.sum|packages\.lock\.json|[^/]*(?:\.min\.(?:js|css)|\.(?:js|css)\.map"
    r"|\.pb\.(?:go|h|cc)|_pb2(?:_grpc)?\.pyi?|\.generated\.\w+|\.snap))$"
)
_INSTALLED = re.compile(
    r"(?:^|/)(?:node_modules|\.?venv|site-packages|__pycache__|target|dist|build|vendor|\.next|\.tox)/"
)
_MOST_INSTALLED = 50
_MOST_NEW = 5000


def is_generated(path: str) -> bool:
    return _GENERATED.search(path) is not None


def folder_of(path: str) -> str:
    """The row that would stand for a new file."""
    if found := _INSTALLED.search(path):
        return path[: found.end()]
    return path[: path.find("/") + 1] or "./"


def fold_bulk(paths: Iterable[str]) -> tuple[list[str], dict[str, int]]:
    """Of new files: those to list, and the folders that stand for the rest, each with its count."""
    counts = Counter[str]()
    groups: dict[str, list[str]] = {}
    for path in paths:
        folder = folder_of(path)
        counts[folder] += 1
        if counts[folder] <= (_MOST_INSTALLED if _INSTALLED.search(folder) else _MOST_NEW):
            groups.setdefault(folder, []).append(path)
    folded = {folder: count for folder, count in counts.items() if count > len(groups[folder])}
    left = counts.total() - sum(folded.values())
    for folder, count in counts.most_common():
        if left > _MOST_NEW and folder not in folded:
            folded[folder] = count
            left -= count
    return [path for folder, group in groups.items() if folder not in folded for path in group], folded
