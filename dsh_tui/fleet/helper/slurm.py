"""Jobs that go through Slurm. The controller forgets a job minutes after its end, and accounting may be off,
so each leaves its own marks: the file `started`, and its code in the file `exit`."""

from __future__ import annotations

import contextlib
import os
import re
import shlex
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

from dsh_tui.fleet.helper import logs, runner
from dsh_tui.fleet.helper.base import Failure, Json, load, make_private, save, shared_folder

_ANSWER_SECONDS = 15
_STOP_SECONDS = 40
"""Slurm usually kills a job 30 s after it has told it to end."""
_NOTICE_LINES = 40
_MARK = "dsh-tui|"
# A login shell, as many clusters set Slurm up in the profile. Its filters there would hide jobs.
_THROUGH_PROFILE = 'unset "${!SQUEUE_@}" "${!SCANCEL_@}" "${!SBATCH_WAIT@}"; exec "$@"'
_FLAGS = {
    "gpus": "--gres=gpu:{}",
    "cpus": "--cpus-per-task={}",
    "memory": "--mem={}",
    "time": "--time={}",
    "partition": "--partition={}",
}
_QUEUED = ("PENDING", "CONFIGURING", "REQUEUED", "REQUEUE_HOLD", "REQUEUE_FED", "RESV_DEL_HOLD")
_ENDINGS = {
    "COMPLETED": "succeeded",
    "CANCELLED": "cancelled",
    "TIMEOUT": "timed_out",
    "DEADLINE": "timed_out",
    **dict.fromkeys(("FAILED", "OUT_OF_MEMORY", "NODE_FAIL", "BOOT_FAIL", "PREEMPTED"), "failed"),
}
_WORTH_NAMING = ("OUT_OF_MEMORY", "NODE_FAIL", "BOOT_FAIL", "PREEMPTED", "DEADLINE")


class _Row(NamedTuple):
    state: str = ""
    """Empty for a job that the controller does not list."""
    reason: str = ""
    nodes: str = ""


def records() -> Path:
    """Any login node of the cluster finds them."""
    return shared_folder() / "slurm-jobs"


def _ask(*argv: str, script: str = "") -> str:
    try:
        done = subprocess.run(
            ["bash", "-lc", _THROUGH_PROFILE, "bash", *argv],
            input=script,
            capture_output=True,
            errors="replace",
            timeout=_ANSWER_SECONDS,
        )
    except subprocess.TimeoutExpired as error:
        raise Failure(f"Slurm's controller did not answer {argv[0]} in {_ANSWER_SECONDS} s.") from error
    if done.returncode == 127:
        raise Failure(f"{argv[0]} is not on the PATH of a login shell. Is this a Slurm cluster?")
    if done.returncode:
        raise Failure(f"{argv[0]} failed: {done.stderr.strip()[-600:]}")
    return done.stdout


def _queue() -> dict[str, _Row]:
    """By id and name, as ids come round again. An array stands as its most telling task."""
    shape = f"--format={_MARK}%T|%r|%N|%F|%j"
    listed = _ask("squeue", "--noheader", "--all", "--states=all", f"--user={os.getuid()}", shape)
    tasks = [line.partition(_MARK)[2].split("|") for line in listed.split("\n") if _MARK in line]
    tasks.sort(key=lambda fields: _weight(fields[0]))
    return {"|".join(fields[-2:]): _Row(*fields[:3]) for fields in tasks}


def _weight(state: str) -> int:
    if state in _ENDINGS:
        return 0 if state == "COMPLETED" else 1
    return 2 if state in _QUEUED else 3


def _script(folder: Path, job: Json) -> str:
    # A monitor in the background must not hold the GPUs until the time limit.
    waits = job["command"].rstrip().endswith("&")
    argv, variables = runner.shell_for(job["workdir"], job["command"], job["setup"], job["id"], waits=waits)
    settings = [f"{name}={value}" for name, value in variables.items()]
    marks = shlex.quote(str(folder))
    return f"""#!/bin/sh
trap : TERM
rm -f {marks}/exit
: > {marks}/started
export PYTHONUNBUFFERED="${{PYTHONUNBUFFERED-1}}"
{shlex.join(["env", *settings, *argv])}
code=$?
echo $code > {marks}/exit.new && mv {marks}/exit.new {marks}/exit
exit $code
"""


def start(folder: Path, job: Json, flags: list[str]) -> None:
    if "\\" in job["log_path"]:
        raise Failure("Slurm cannot write a log whose path has a backslash.")
    if any(flag.startswith(("-M", "--cluster=", "--clusters")) or flag == "--cluster" for flag in flags):
        raise Failure(
            "A job on another cluster cannot be followed. Save that cluster's login node as a host."
        )
    log = job["log_path"].replace("%", "%%")
    wishes = [_FLAGS[name].format(value) for name, value in job["resources"].items() if value]
    ours = ["--parsable", "--ignore-pbs", "--open-mode=append", f"--output={log}", f"--error={log}"]
    ours += [f"--job-name={job['session']}", f"--chdir={job['workdir']}"]
    make_private(folder)
    said = _ask("sbatch", *flags, *wishes, *ours, script=_script(folder, job))
    if not (numbers := re.findall(r"^(\d+)(?:;.*)?$", said, re.MULTILINE)):
        raise Failure(f"sbatch gave no job id: {said[-300:]}")
    try:
        save(folder / "job.json", {**job, "slurm_id": numbers[-1]})
    except OSError:
        _ask("scancel", numbers[-1])
        raise


def jobs_in(folders: list[Path]) -> list[Json]:
    """The controller is asked once, and only if one of them is not known to have ended."""
    jobs = []
    unsettled = []
    for folder in folders:
        # One that is damaged must not hide the others.
        with contextlib.suppress(Failure):
            if job := load(folder / "job.json"):
                ended = load(folder / "ended.json")
                # Another cluster with the same home takes a queued job for cancelled.
                if ended and ("started" in ended or not has_started(folder)):
                    jobs.append({**job, **ended})
                else:
                    unsettled.append((folder, job, has_exited(folder)))
    queue = _queue() if unsettled else {}
    for folder, job, had_exited in unsettled:
        row = queue.get(f"{job['slurm_id']}|{job['session']}", _Row())
        if row.state in _QUEUED and had_exited:
            # It has been put back in the queue.
            for mark in ("exit", "started"):
                (folder / mark).unlink(missing_ok=True)
        jobs.append({**job, **_standing(folder, job, row)})
    return jobs


def has_started(folder: Path) -> bool:
    return (folder / "started").exists()


def has_exited(folder: Path) -> bool:
    return (folder / "exit").exists()


def _standing(folder: Path, job: Json, row: _Row) -> Json:
    if row.state in _QUEUED:
        return {"state": "queued", "reason": "" if row.reason == "None" else row.reason}
    facts: Json = {"nodes": row.nodes}
    if has_started(folder):
        facts["started"] = (folder / "started").stat().st_mtime
    if row.state and row.state not in _ENDINGS:
        return {**facts, "state": "running", "reason": "" if row.state == "RUNNING" else row.state}
    facts["ended"] = (folder / "exit").stat().st_mtime if has_exited(folder) else time.time()
    with contextlib.suppress(OSError, ValueError):
        facts["exit_code"] = int((folder / "exit").read_text())
    ending = row.state or _forgotten_ending(folder, job, facts.get("exit_code"))
    if not ending:
        return {"state": "unknown"}
    facts.update(state=_ENDINGS[ending], reason=ending if ending in _WORTH_NAMING else "")
    # On a shared disk, the code can come into sight a little after the job's end.
    if "exit_code" in facts or not row.state or ending not in ("COMPLETED", "FAILED"):
        # Without the file, the controller is only asked again.
        with contextlib.suppress(OSError):
            save(folder / "ended.json", facts)
    return facts


def _forgotten_ending(folder: Path, job: Json, exit_code: int | None) -> str:
    """In the controller's words. Slurm writes into the log why it ends a job."""
    for line in logs.tail(job["log_path"], _NOTICE_LINES):
        if f"JOB {job['slurm_id']} ON " in line and "CANCELLED AT" in line:
            causes = {"TIME LIMIT": "TIMEOUT", "PREEMPTION": "PREEMPTED", "NODE FAILURE": "NODE_FAIL"}
            return next((ending for cause, ending in causes.items() if cause in line), "CANCELLED")
    if exit_code is not None:
        return "FAILED" if exit_code else "COMPLETED"
    return "" if has_started(folder) else "CANCELLED"


def stop(folder: Path) -> None:
    def is_active() -> bool:
        return any(job["state"] in ("queued", "running") for job in jobs_in([folder]))

    if is_active() and (job := load(folder / "job.json")):
        _ask("scancel", job["slurm_id"])
        deadline = time.monotonic() + _STOP_SECONDS
        pause = 0.25
        while is_active() and time.monotonic() < deadline:
            time.sleep(pause)
            pause = min(2 * pause, 4)
