"""Copying a skill, with the strict front matter that DSH wants."""

import json
import re
import shutil
import tempfile
from pathlib import Path

from dsh_tui.config.command_files import read_text, split_front_matter
from dsh_tui.config.files import Explained

FILE = "SKILL.md"
_SWITCHES = ("disable-model-invocation", "user-invocable")
_LARGEST = 100 * 1024 * 1024
_MOST_FILES = 10_000


def skill_in(folder: Path) -> tuple[str, str]:
    """Its name, and the text of its file as DSH reads it. Raises Explained."""
    fields, body = split_front_matter(read_text(folder / FILE))
    names = (
        "-".join(re.findall("[a-z0-9]+", text.lower())) for text in (fields.get("name", ""), folder.name)
    )
    description = fields.get("description") or body.partition("\n")[0].lstrip("# ")
    if not (name := next(filter(None, names), "")) or not description:
        raise Explained("import.bad_skill")
    size = 0
    for count, path in enumerate(folder.rglob("*")):
        if (size := size + path.lstat().st_size) > _LARGEST or count > _MOST_FILES:
            raise Explained("import.large_skill", size=_LARGEST >> 20, count=_MOST_FILES)
    lines = [f"name: {json.dumps(name)}", f"description: {json.dumps(description, ensure_ascii=False)}"]
    lines += [
        f"{key}: {value}" for key in _SWITCHES if (value := fields.get(key, "").lower()) in ("true", "false")
    ]
    return name, "\n".join(["---", *lines, "---", "", body, ""])


def copy_skill(folder: Path, text: str, target: Path) -> None:
    """It appears whole or not at all. Raises OSError."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".") as scratch:
        copy = shutil.copytree(
            folder, Path(scratch, "skill"), symlinks=True, ignore=shutil.ignore_patterns(".git")
        )
        copy.chmod(0o755)
        (copy / FILE).unlink()
        (copy / FILE).write_text(text, encoding="utf-8")
        copy.rename(target)
