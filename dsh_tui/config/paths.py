"""Where our own files live."""

import os
from dataclasses import dataclass
from pathlib import Path

import platformdirs

APP = "dsh-tui"


@dataclass(frozen=True, slots=True)
class Paths:
    config: Path
    state: Path
    logs: Path

    @classmethod
    def of_user(cls) -> "Paths":
        return cls(
            platformdirs.user_config_path(APP),
            platformdirs.user_state_path(APP),
            platformdirs.user_log_path(APP),
        )

    @property
    def settings(self) -> Path:
        return self.config / "config.toml"

    @property
    def history(self) -> Path:
        return self.state / "history.jsonl"

    @property
    def log(self) -> Path:
        return self.logs / "dsh-tui.log"


def bundled(folder: str) -> Path:
    """A data folder: inside the package once installed, beside it in a checkout."""
    package = Path(__file__).parent.parent
    installed = package / "data" / folder
    return installed if installed.is_dir() else package.parent / folder


def home_relative(path: str | Path) -> str:
    """A path as people write it, with `~` for their home."""
    path, home = Path(path), Path.home()
    return (
        str("~" / path.relative_to(home)) if path.is_relative_to(home) and home != home.parent else str(path)
    )


def expanded(path: str | Path) -> Path:
    """Unlike `Path.expanduser`, it takes `~nobody` for a plain name."""
    return Path(os.path.expanduser(path)).absolute()  # noqa: PTH111
