"""One job's keeper, which tmux runs from a copy in the job's folder. So it imports nothing of ours."""

from __future__ import annotations

import contextlib
import fcntl
import json
import os
import signal
import subprocess
import time
from pathlib import Path
from typing import Any

USUAL_GRACE = 10
STEP_SECONDS = 0.05
# The trap has bash wait for a command that is told to end, and exit with that command's code.
_WRAPPER = (
    'trap exit TERM; cd -- "$DSH_TUI_WORKDIR" && '
    'eval "unset DSH_TUI_WORKDIR DSH_TUI_COMMAND; $DSH_TUI_COMMAND"'
)


def login_shell(workdir: str, command: str, **streams: Any) -> subprocess.Popen[bytes]:
    """In a session of its own. The profile may change the directory, so that is entered after it."""
    return subprocess.Popen(
        ["bash", "-lc", _WRAPPER],
        stdin=subprocess.DEVNULL,
        start_new_session=True,
        # Without a terminal, Python would keep its output back.
        env={"PYTHONUNBUFFERED": "1", **os.environ, "DSH_TUI_WORKDIR": workdir, "DSH_TUI_COMMAND": command},
        **streams,
    )


def exit_code(process: subprocess.Popen[bytes]) -> int:
    """As a shell reports it."""
    code = process.wait()
    return code if code >= 0 else 128 - code


def _signal_session(leader: int, number: int) -> bool:
    """Each of its process groups, as `timeout` and others make their own. False if none is left."""
    groups = {leader}
    is_any_left = False
    for path in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if os.getsid(int(path.name)) == leader:
                groups.add(os.getpgid(int(path.name)))
    for group in groups:
        with contextlib.suppress(OSError):
            os.killpg(group, number)
            is_any_left = True
    return is_any_left


def end_group(process: subprocess.Popen[bytes], grace: float) -> None:
    deadline = time.monotonic() + grace
    is_any_left = _signal_session(process.pid, signal.SIGTERM)
    while is_any_left and time.monotonic() < deadline:
        time.sleep(STEP_SECONDS)
        process.poll()
        is_any_left = _signal_session(process.pid, 0)
    if is_any_left:
        _signal_session(process.pid, signal.SIGKILL)


def _leave(path: Path, **facts: object) -> None:
    (draft := path.with_suffix(".new")).write_text(json.dumps({"version": 1, **facts}))
    draft.replace(path)


def keep(folder: Path) -> None:
    """Its lock on `alive` says that the job runs, which no reused process id can fake."""
    job = json.loads((folder / "job.json").read_bytes())
    stops = []
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(number, lambda *_: stops.append(True))
    with (folder / "alive").open("w") as alive, Path(job["log_path"]).open("ab") as log:
        fcntl.flock(alive, fcntl.LOCK_EX)
        # Room for the exit code, should the job fill the disk.
        (spare := folder / "spare").write_bytes(bytes(8192))
        process = login_shell(job["workdir"], job["command"], stdout=log, stderr=log)
        try:
            _leave(folder / "started.json", pid=os.getpid())
            viewer = subprocess.Popen(["tail", "-n", "100", "-f", job["log_path"]])
        except OSError:
            end_group(process, 0)
            raise
        while not stops and process.poll() is None:
            time.sleep(4 * STEP_SECONDS)
        if is_stopped := process.poll() is None:
            asked = folder / "stop.json"
            end_group(process, json.loads(asked.read_bytes())["grace"] if asked.exists() else USUAL_GRACE)
        spare.unlink()
        _leave(folder / "ended.json", at=time.time(), exit_code=exit_code(process), stopped=is_stopped)
        viewer.kill()
    # With `remain-on-exit`, the session would keep its name.
    subprocess.run(["tmux", "kill-pane", "-t", os.environ["TMUX_PANE"]], check=False)


if __name__ == "__main__":
    keep(Path(__file__).parent)
