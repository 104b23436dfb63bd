"""The demo's surroundings: a throwaway home, a sample project and the scripted model."""

import contextlib
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from dsh_tui.demo.model import Script, ScriptedModel
from dsh_tui.demo.project import FILES
from dsh_tui.demo.story import Story

# Nothing else is passed on: no key, proxy or DSH setting of the user's reaches the demo.
_KEPT = (
    "LANG",
    "LC_",
    "TZ",
    "TERM",
    "USER",
    "SHELL",
    "DSH_TUI_",
    "COLOR",
    "NO_COLOR",
    "VISUAL",
    "EDITOR",
    "DISPLAY",
    "XAUTHORITY",
    "WAYLAND_",
    "XDG_RUNTIME_DIR",
    "TMUX",
    "SSH_CONNECTION",
    "PKG_NATIVE_CACHE_PATH",
)


@dataclass(frozen=True, slots=True)
class Stage:
    home: Path
    project: Path
    environment: dict[str, str]


@contextlib.contextmanager
def stage(environment: Mapping[str, str], pace: float = 1.0, script: Script | None = None) -> Iterator[Stage]:
    home = Path(tempfile.mkdtemp(prefix="dsh-tui-demo-")).resolve()
    try:
        project = home / "fetchkit"
        project.mkdir()
        (home / "tmp").mkdir()
        for name, text in FILES.items():
            (project / name).parent.mkdir(parents=True, exist_ok=True)
            (project / name).write_text(text, encoding="utf-8")
        kept = {name: value for name, value in environment.items() if name.startswith(_KEPT)}
        # The story runs `python3`, and the one that runs us is sure to exist.
        path = os.pathsep.join([str(Path(sys.base_prefix) / "bin"), environment.get("PATH", os.defpath)])
        with ScriptedModel(script or Story(pace)) as model:
            yield Stage(
                home, project, kept | {"PATH": path, "TMPDIR": str(home / "tmp")} | model.environment(home)
            )
    finally:
        shutil.rmtree(home, ignore_errors=True)
