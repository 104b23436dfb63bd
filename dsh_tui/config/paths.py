"""Where our own files live."""

import errno
import hashlib
import itertools
import os
import stat
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import platformdirs

APP = "dsh-tui"
_MOST_FILES = 50
_MOST_SCANNED = 20_000


@dataclass(frozen=True, slots=True)
class Paths:
    config: Path
    state: Path
    logs: Path
    data: Path
    """For what people would miss: nothing there is ever cleaned up unasked."""

    @classmethod
    def of_user(cls) -> "Paths":
        return cls(
            platformdirs.user_config_path(APP),
            platformdirs.user_state_path(APP),
            platformdirs.user_log_path(APP),
            platformdirs.user_data_path(APP),
        )

    @property
    def settings(self) -> Path:
        return self.config / "config.toml"

    @property
    def rules(self) -> Path:
        return self.config / "rules.toml"

    @property
    def history(self) -> Path:
        return self.state / "history.jsonl"

    @property
    def worktrees(self) -> Path:
        return self.data.resolve() / "worktrees"

    @property
    def log(self) -> Path:
        return self.logs / "dsh-tui.log"

    @property
    def host_log(self) -> Path:
        return self.logs / "host.log"


def claude_home(environment: Mapping[str, str]) -> Path:
    return expanded(environment.get("CLAUDE_CONFIG_DIR") or Path(environment.get("HOME") or "~", ".claude"))


def top_of(directory: str | Path) -> Path:
    """That of its git checkout, or else itself."""
    path = Path(os.path.realpath(directory))
    inside = (one for one in (path, *path.parents) if not Path.home().is_relative_to(one))
    return next((folder for folder in inside if os.path.lexists(folder / ".git")), path)


def project_folders(directory: str | Path) -> list[Path]:
    """From it up to the top of its checkout."""
    start = Path(os.path.realpath(directory))
    top = top_of(start)
    return [folder for folder in (start, *start.parents) if folder.is_relative_to(top)]


def skills() -> list[Path]:
    return sorted(bundled("skills").glob("*/SKILL.md"))


def bundled(folder: str) -> Path:
    """A data folder: inside the package once installed, beside it in a checkout."""
    package = Path(__file__).parent.parent
    installed = package / "data" / folder
    return installed if installed.is_dir() else package.parent / folder


def home_relative(path: str | Path) -> str:
    """A path as people write it, with `~` for their home."""
    path = Path(path)
    home = Path.home()
    return (
        str("~" / path.relative_to(home)) if path.is_relative_to(home) and home != home.parent else str(path)
    )


def expanded(path: str | Path) -> Path:
    """Unlike `Path.expanduser`, it takes `~nobody` for a plain name."""
    return Path(os.path.expanduser(path)).absolute()  # noqa: PTH111


def private_path(key: Path, suffix: str) -> Path:
    """For what grants control. Not in TMPDIR: it is /tmp that bubblewrap hides from the agent."""
    return Path(f"/tmp/{APP}-{os.getuid()}", f"{hashlib.sha256(os.fsencode(key)).hexdigest()[:16]}.{suffix}")


def make_private(folder: Path) -> None:
    """Raises OSError unless it is ours alone."""
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid() or found.st_mode & 0o077:
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(folder))


def replace_file(path: Path, data: bytes) -> None:
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            draft.chmod(stat.S_IMODE(path.stat().st_mode))
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def paths_like(directory: Path, query: str) -> list[str]:
    """The completions of a path as it was typed, without `~`."""
    folder, _, start = os.path.expanduser(query).rpartition("/")  # noqa: PTH111
    try:
        with os.scandir(directory / f"{folder}/") as entries:
            names = [
                entry.name + ("/" if entry.is_dir() else "")
                for entry in itertools.islice(entries, _MOST_SCANNED)
                if entry.name.casefold().startswith(start.casefold()) and (start or entry.name[0] != ".")
            ]
    except OSError:
        return []
    return [f"{folder}/{name}" for name in sorted(names)[:_MOST_FILES]]
