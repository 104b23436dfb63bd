"""`doctor --pipeline`: a background session from end to end, in the demo's home and on a scripted model."""

import json
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from dsh_tui.config.catalog import Catalog
from dsh_tui.control.features.reports.doctor import Check
from dsh_tui.control.pages.report import Health
from dsh_tui.demo.model import ModelRequest, Reply
from dsh_tui.demo.stage import Stage, stage
from dsh_tui.programs import python

_FILE = "pipeline.txt"
_REPLY = "The file is written."
_STEP_SECONDS = 180


class _Broken(Exception):
    pass


def _script(request: ModelRequest) -> Reply:
    if request.is_side_call or any(message["role"] == "assistant" for message in request.body["messages"]):
        return Reply(_REPLY)
    return Reply(tools=[("bash", {"description": "Write a file", "command": f"echo works > {_FILE}"})])


def _command(place: Stage, *arguments: str) -> Any:
    """As a script would run it. Raises _Broken."""
    try:
        done = subprocess.run(
            python("-m", "dsh_tui", *arguments, "--json"),
            cwd=place.project,
            env=place.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=_STEP_SECONDS,
        )
    except subprocess.TimeoutExpired as error:
        raise _Broken(error) from error
    if done.returncode:
        raise _Broken(done.stderr.strip() or done.stdout)
    return json.loads(done.stdout)


def check_pipeline(environment: Mapping[str, str], binary: Path | None, words: Catalog) -> Iterator[Check]:
    """Blocks. It ends at the first step that fails."""
    with stage(environment, script=_script) as place:
        step = "host start"
        try:
            _command(place, "host", "start", *(["--dsh-bin", str(binary)] if binary else []))
            yield Check("pipeline", Health.OK, step)
            step = "session start"
            session_id = _command(place, "session", "start", "--text", "Write a file.", "--no-wait")[
                "session"
            ]
            yield Check("pipeline", Health.OK, step)
            step = "session wait"
            _command(place, "session", "wait", session_id, "--deadline-sec", "60")
            messages = _command(place, "session", "read", session_id)["messages"]
            if not (place.project / _FILE).exists() or messages[-1]["text"] != _REPLY:
                raise _Broken(words("doctor.no_result", said=" / ".join(one["text"] for one in messages[1:])))
            yield Check("pipeline", Health.OK, f"{step}: {words('doctor.result')}")
        except _Broken as error:
            yield Check("pipeline", Health.FAILED, f"{step}: {error}")
        finally:
            try:
                _command(place, "host", "stop", "--force")
                stopped = Check("pipeline", Health.OK, "host stop")
            except _Broken as error:
                stopped = Check("pipeline", Health.FAILED, f"host stop: {error}")
        yield stopped
