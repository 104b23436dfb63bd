"""Jobs that run on this very machine, each under a keeper in tmux."""

from __future__ import annotations

import contextlib
import fcntl
import linecache
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from dsh_tui.fleet.helper import runner
from dsh_tui.fleet.helper.base import Failure, Json, load, make_private, save, state_folder, write_synced

_START_SECONDS = 15


def records() -> Path:
    return state_folder("jobs")


def is_alive(folder: Path) -> bool:
    try:
        with (folder / "alive").open() as alive:
            fcntl.flock(alive, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def job_in(folder: Path) -> Json | None:
    # In this order, as the keeper holds its lock from before its start until after its end.
    has_started = (folder / "started.json").exists()
    is_kept = is_alive(folder)
    ended = load(folder / "ended.json")
    job = load(folder / "job.json")
    if job is None or not has_started:
        return None
    if ended is None:
        return {**job, "state": "running" if is_kept else "unknown"}
    state = "failed" if ended["exit_code"] else "succeeded"
    if ended["stopped"]:
        state = "stopped"
    facts = {"exit_code": ended["exit_code"], "ended": ended["at"], "killed": ended.get("killed", False)}
    return {**job, "state": state, **facts}


def _tmux(*arguments: str) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            ["tmux", *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=_START_SECONDS,
        )
    except FileNotFoundError as error:
        raise Failure("tmux is not installed, or not on the PATH that an SSH command gets.") from error
    except subprocess.TimeoutExpired as error:
        raise Failure("tmux does not answer.") from error


def has_session(name: str) -> bool:
    return not _tmux("has-session", "-t", f"={name}").returncode


def start(folder: Path, job: Json) -> None:
    save(make_private(folder) / "job.json", job)
    write_synced(folder / "runner.py", "".join(linecache.getlines(runner.__file__)).encode())
    keeper = sys.executable, "-I", "-S", "-X", "utf8", str(folder / "runner.py")
    if (made := _tmux("new-session", "-d", "-s", job["session"], *keeper)).returncode:
        raise Failure(f"tmux failed: {made.stderr.strip()}")
    deadline = time.monotonic() + _START_SECONDS
    while not (folder / "started.json").exists():
        if time.monotonic() > deadline:
            _tmux("kill-session", "-t", f"={job['session']}")
            raise Failure(
                "The job did not start. The disk may be full, or tmux's configuration ends new sessions."
            )
        time.sleep(runner.STEP_SECONDS / 5)


def stop(folder: Path, grace_seconds: float) -> None:
    if is_alive(folder) and (started := load(folder / "started.json")):
        # A full disk is a good reason to stop a job, which then gets the usual grace.
        with contextlib.suppress(OSError):
            save(folder / "stop.json", {"grace": grace_seconds})
        with contextlib.suppress(ProcessLookupError):
            os.kill(started["pid"], signal.SIGTERM)
        deadline = time.monotonic() + grace_seconds + _START_SECONDS
        while is_alive(folder) and time.monotonic() < deadline:
            time.sleep(runner.STEP_SECONDS)
