"""The jobs that we have registered on this machine: starting, listing, stopping and awaiting them."""

from __future__ import annotations

import contextlib
import fcntl
import linecache
import os
import shutil
import signal
import stat
import subprocess
import sys
import time
from pathlib import Path

from dsh_tui.fleet.helper import runner
from dsh_tui.fleet.helper.base import (
    Failure,
    Json,
    check_directory,
    load,
    make_private,
    open_regular,
    save,
    state_folder,
    to_the_end,
    write_synced,
)

KEPT_SECONDS = 30 * 86_400
_START_SECONDS = 15
_LOG_EXISTS = "The log {} exists. Pick another, or set append_log."
_TAIL_BYTES = 1 << 18
_LONGEST_LINE = 500


def _is_alive(folder: Path) -> bool:
    try:
        with (folder / "alive").open() as alive:
            fcntl.flock(alive, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def _job(folder: Path) -> Json | None:
    # In this order, as the keeper holds its lock from before its start until after its end.
    has_started = (folder / "started.json").exists()
    is_alive = _is_alive(folder)
    ended = load(folder / "ended.json")
    job = load(folder / "job.json")
    if job is None or not has_started:
        return None
    if ended is None:
        return {**job, "state": "running" if is_alive else "unknown"}
    state = "failed" if ended["exit_code"] else "succeeded"
    if ended["stopped"]:
        state = "stopped"
    return {**job, "state": state, "exit_code": ended["exit_code"], "ended": ended["at"]}


def _last_news(job: Json) -> float:
    return float(job.get("ended") or job["started"])


def every_job() -> list[Json]:
    """Those that run come first, and then the latest."""
    jobs: list[Json] = []
    for path in state_folder("jobs").glob("*/job.json"):
        # One that is damaged must not hide the others.
        with contextlib.suppress(Failure):
            jobs += filter(None, [_job(path.parent)])
    return sorted(jobs, key=lambda job: (job["state"] != "running", -_last_news(job)))


def tail(path: str, count: int) -> list[str]:
    """Of a line that a progress bar has overwritten, only the last state."""
    if not count:
        return []
    try:
        with open_regular(path) as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - min(_TAIL_BYTES, 4096 * count)))
            text = file.read(_TAIL_BYTES).decode(errors="replace").rstrip()
    except (OSError, Failure) as error:
        return [f"[The log cannot be read: {error.strerror if isinstance(error, OSError) else error}]"]
    lines = text.split("\n")[-count:] if text else []
    return [line.rstrip("\r").rpartition("\r")[2][:_LONGEST_LINE] for line in lines]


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


def _create_log(path: Path, append: bool) -> bool:
    """True if it is new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        path.open("x").close()
    except FileExistsError as error:
        if not append:
            raise Failure(_LOG_EXISTS.format(path)) from error
        if not (stat.S_ISREG(path.stat().st_mode) and os.access(path, os.W_OK)):
            raise Failure(f"The log {path} is not a file that can be written.") from error
        return False
    return True


def _start(folder: Path, job: Json) -> None:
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


def check_launch(workdir: str, session: str, log_path: str, append_log: bool) -> Json:
    check_directory(workdir)
    is_running = any(one["session"] == session and one["state"] == "running" for one in every_job())
    if is_running or not _tmux("has-session", "-t", f"={session}").returncode:
        raise Failure(f"The session {session} exists. Pick another name.")
    if os.path.lexists(log_path) and not append_log:
        raise Failure(_LOG_EXISTS.format(log_path))
    return {}


def launch(job_id: str, workdir: str, session: str, command: str, log_path: str, append_log: bool) -> Json:
    check_launch(workdir, session, log_path, append_log)
    jobs = make_private(state_folder("jobs"))
    for one in every_job():
        if one["state"] != "running" and _last_news(one) < time.time() - KEPT_SECONDS:
            shutil.rmtree(jobs / one["id"], ignore_errors=True)
    job = {"id": job_id, "session": session, "workdir": workdir, "command": command, "log_path": log_path}
    with to_the_end():
        is_new_log = _create_log(Path(log_path), append_log)
        try:
            _start(jobs / job_id, {**job, "started": time.time()})
        except (Failure, OSError):
            shutil.rmtree(jobs / job_id, ignore_errors=True)
            if is_new_log:
                Path(log_path).unlink()
            raise
    return look(job_id, 0)


def look(job_id: str, log_tail_lines: int) -> Json:
    if (job := _job(state_folder("jobs") / job_id)) is None:
        raise Failure("That job is no longer registered on this host.")
    return {**job, "tail": tail(job["log_path"], log_tail_lines), "seen": time.time()}


def find(session: str) -> Json:
    """The one that runs under exactly that name."""
    if (job := next((one for one in every_job() if one["session"] == session), None)) is None:
        raise Failure(f"No job named {session} was launched by orca_launch on this host.")
    if job["state"] != "running":
        raise Failure(f"The job {session} is not running: its state is {job['state']}.")
    return look(job["id"], 0)


def stop(job_id: str, grace_seconds: float, log_tail_lines: int) -> Json:
    folder = state_folder("jobs") / job_id
    if _is_alive(folder) and (started := load(folder / "started.json")):
        # A full disk is a good reason to stop a job, which then gets the usual grace.
        with contextlib.suppress(OSError):
            save(folder / "stop.json", {"grace": grace_seconds})
        with contextlib.suppress(ProcessLookupError):
            os.kill(started["pid"], signal.SIGTERM)
        deadline = time.monotonic() + grace_seconds + _START_SECONDS
        while _is_alive(folder) and time.monotonic() < deadline:
            time.sleep(runner.STEP_SECONDS)
    return look(job_id, log_tail_lines)


def wait(job_ids: list[str]) -> Json:
    """Until one of them has ended."""
    while all(_is_alive(state_folder("jobs") / one) for one in job_ids):
        time.sleep(10 * runner.STEP_SECONDS)
    return {}
