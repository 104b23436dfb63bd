"""How this machine is doing, and its jobs."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import time
from pathlib import Path

from dsh_tui.fleet.helper.base import Json
from dsh_tui.fleet.helper.jobs import every_job, tail

_GPU_SECONDS = 8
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


def status(gpu_query: list[str], session: str, workdir: str, log_tail_lines: int, job_limit: int) -> Json:
    disk = shutil.disk_usage(place := workdir or str(Path.home()))
    now = time.time()
    room = _MOST_TAILS
    jobs = [
        job
        for job in every_job()
        if session in ("", job["session"]) and f"{job['workdir']}/".startswith(f"{workdir.rstrip('/')}/")
    ]
    for job in jobs[:job_limit]:
        job.update(seen=now, tail=tail(job["log_path"], log_tail_lines if room > 0 else 0))
        room -= sum(map(len, job["tail"]))
    return {
        "load": os.getloadavg(),
        "cores": os.cpu_count() or 1,
        "memory": _memory(),
        "disk": (disk.used, disk.used + disk.free),
        "disk_path": place,
        "jobs": jobs[:job_limit],
        "left_out": len(jobs[job_limit:]),
        **_gpus(gpu_query),
    }
