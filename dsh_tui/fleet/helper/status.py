"""How this machine is doing, and its jobs."""

from __future__ import annotations

import contextlib
import os
import pwd
import re
import shutil
import subprocess
from pathlib import Path

from dsh_tui.fleet.helper.base import Json
from dsh_tui.fleet.helper.jobs import described, every_job, is_active
from dsh_tui.fleet.helper.runner import job_of

_GPU_SECONDS = 8
_HOLDER_SECONDS = 2
_MOST_WITH_FIGURES = 50
_MOST_TAILS = 100_000


def _memory() -> tuple[int, int] | None:
    if not (path := Path("/proc/meminfo")).exists():
        return None
    sizes = {name: int(size) << 10 for name, size in re.findall(r"(\w+): +(\d+)", path.read_text())}
    return sizes["MemTotal"] - sizes.get("MemAvailable", sizes["MemFree"]), sizes["MemTotal"]


def _gpus(query: list[str]) -> Json:
    if shutil.which(query[0]) is None:
        return {}
    process = subprocess.Popen(query, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace")
    try:
        said = process.communicate(timeout=_GPU_SECONDS)[0]
    except subprocess.TimeoutExpired:
        # Without waiting: a driver that hangs does not let it die.
        process.kill()
        return {"gpu_trouble": f"{query[0]} did not answer in {_GPU_SECONDS} s."}
    return (
        {"gpu_trouble": said.strip()[:300] or f"{query[0]} failed."}
        if process.returncode
        else {"gpu_csv": said}
    )


def _listed(program: str, query: str) -> list[list[str]]:
    process = subprocess.Popen(
        [program, query, "--format=csv,noheader"], stdout=subprocess.PIPE, errors="replace"
    )
    try:
        said = process.communicate(timeout=_HOLDER_SECONDS)[0]
    except subprocess.TimeoutExpired:
        process.kill()
        return []
    return [row for line in said.splitlines() if len(row := line.split(", ")) == 2]


def _holders(program: str, jobs: list[Json]) -> dict[str, list[str]]:
    """By a GPU's number: our job, or else the user and the program, of each process on it."""
    names = {job["id"]: job["session"] for job in jobs}
    processes = _listed(program, "--query-compute-apps=gpu_uuid,pid")
    numbers = {row[0]: row[1] for row in _listed(program, "--query-gpu=uuid,index")} if processes else {}
    holders: dict[str, list[str]] = {}
    for uuid, pid in processes:
        name = f"pid {pid}"
        # It may be in another container, or a user's that the machine hides.
        with contextlib.suppress(OSError, KeyError, ValueError):
            folder = Path("/proc", str(int(pid)))
            user = pwd.getpwuid(folder.stat().st_uid).pw_name
            name = names.get(job_of(int(pid))) or f"{user} ({(folder / 'comm').read_text().strip()})"
        if uuid in numbers and name not in holders.setdefault(numbers[uuid], []):
            holders[numbers[uuid]].append(name)
    return holders


def status(
    gpu_query: list[str],
    session: str,
    workdir: str,
    log_tail_lines: int,
    job_limit: int,
    most_queued: int,
    has_slurm: bool,
) -> Json:
    """Up to `most_queued` of Slurm's active jobs do not count towards the `job_limit`."""
    disk = shutil.disk_usage(place := workdir or str(Path.home()))
    room = _MOST_TAILS
    every = every_job(has_slurm, session)
    jobs = [job for job in every if f"{job['workdir']}/".startswith(f"{workdir.rstrip('/')}/")]
    job_limit += min(most_queued, len([job for job in jobs if "slurm_id" in job and is_active(job)]))
    for at, job in enumerate(jobs[:job_limit]):
        with_figures = job["state"] == "running" and at < _MOST_WITH_FIGURES
        jobs[at] = described(job, log_tail_lines if room > 0 else 0, with_figures)
        room -= sum(map(len, jobs[at]["tail"]))
    gpus = _gpus(gpu_query)
    return {
        "load": os.getloadavg(),
        "cores": os.cpu_count() or 1,
        "memory": _memory(),
        "disk": (disk.used, disk.used + disk.free),
        "disk_path": place,
        "jobs": jobs[:job_limit],
        "left_out": len(jobs[job_limit:]),
        "gpu_holders": _holders(gpu_query[0], every) if "gpu_csv" in gpus else {},
        **gpus,
    }
