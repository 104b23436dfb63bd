"""The jobs that we have registered on a host: starting, listing, stopping and awaiting them."""

from __future__ import annotations

import contextlib
import os
import shutil
import time
from pathlib import Path

from dsh_tui.fleet.helper import logs, slurm, tmux_jobs
from dsh_tui.fleet.helper.base import Failure, Json, check_directory, load, make_private, to_the_end

KEPT_SECONDS = 30 * 86_400
_LOOK_SECONDS = 0.5
_CONTROLLER_REST = 2
_CONTROLLER_SECONDS = 30
"""While a Slurm job is followed, the controller is asked at least this often."""


def is_active(job: Json) -> bool:
    return job["state"] in ("queued", "running")


def _last_news(job: Json) -> float:
    return float(job.get("ended") or job["started"])


def _folders(records: Path) -> list[Path]:
    return [path.parent for path in records.glob("*/job.json")]


def _is_of_slurm(job_id: str) -> bool:
    return (slurm.records() / job_id).exists()


def every_job(has_slurm: bool, session: str = "") -> list[Json]:
    """Those that run come first, then the queued, and then the latest."""

    def named(records: Path) -> list[Path]:
        found = []
        for folder in _folders(records):
            # One that is damaged must not hide the others.
            with contextlib.suppress(Failure):
                if not session or (load(folder / "job.json") or {}).get("session") == session:
                    found.append(folder)
        return found

    jobs = slurm.jobs_in(named(slurm.records())) if has_slurm else []
    for folder in named(tmux_jobs.records()):
        with contextlib.suppress(Failure):
            jobs += filter(None, [tmux_jobs.job_in(folder)])
    return sorted(jobs, key=lambda job: (job["state"] != "running", not is_active(job), -_last_news(job)))


def described(job: Json, log_tail_lines: int, with_figures: bool = False) -> Json:
    has_log = job["state"] != "queued"
    return {
        **job,
        "seen": time.time(),
        "tail": logs.tail(job["log_path"], log_tail_lines) if has_log else [],
        "figures": logs.figures(job["log_path"]) if has_log and with_figures else {},
    }


def check_launch(workdir: str, session: str, log_path: str, append_log: bool, has_slurm: bool) -> Json:
    check_directory(workdir)
    if any(map(is_active, every_job(has_slurm, session))) or (
        not has_slurm and tmux_jobs.has_session(session)
    ):
        raise Failure(f"The session {session} exists. Pick another name.")
    if os.path.lexists(log_path) and not append_log:
        raise Failure(logs.EXISTS.format(log_path))
    return {}


def _remove_old_records() -> None:
    for folder in _folders(tmux_jobs.records()):
        with contextlib.suppress(Failure):
            job = tmux_jobs.job_in(folder)
            if job and not is_active(job) and _last_news(job) < time.time() - KEPT_SECONDS:
                shutil.rmtree(folder, ignore_errors=True)
    for path in slurm.records().glob("*/ended.json"):
        with contextlib.suppress(OSError):
            if path.stat().st_mtime < time.time() - KEPT_SECONDS:
                shutil.rmtree(path.parent)


def launch(
    job_id: str,
    workdir: str,
    session: str,
    command: str,
    log_path: str,
    append_log: bool,
    setup: str,
    has_slurm: bool,
    resources: Json,
    sbatch_flags: list[str],
) -> Json:
    check_launch(workdir, session, log_path, append_log, has_slurm)
    _remove_old_records()
    folder = make_private(slurm.records() if has_slurm else tmux_jobs.records()) / job_id
    job = {"id": job_id, "session": session, "workdir": workdir, "command": command, "log_path": log_path}
    record = {**job, "setup": setup, "resources": resources, "started": time.time()}
    with to_the_end():
        is_new_log = logs.create(Path(log_path), append_log)
        try:
            if has_slurm:
                slurm.start(folder, record, sbatch_flags)
            else:
                tmux_jobs.start(folder, record)
        except (Failure, OSError):
            shutil.rmtree(folder, ignore_errors=True)
            if is_new_log:
                Path(log_path).unlink()
            raise
    if has_slurm:
        return described({**record, **(load(folder / "job.json") or {}), "state": "queued"}, 0)
    return look(job_id, 0)


def look_at_all(job_ids: list[str]) -> list[Json]:
    """Those that are still registered."""
    jobs = slurm.jobs_in([slurm.records() / one for one in job_ids if _is_of_slurm(one)])
    jobs += filter(None, (tmux_jobs.job_in(tmux_jobs.records() / one) for one in job_ids))
    return [described(job, 0) for job in jobs]


def look(job_id: str, log_tail_lines: int) -> Json:
    for job in look_at_all([job_id]):
        return described(job, log_tail_lines, with_figures=log_tail_lines > 0)
    raise Failure("That job is no longer registered on this host.")


def find(session: str, has_slurm: bool, may_have_ended: bool) -> Json:
    """The one under exactly that name: the active one, or else the latest."""
    if (job := next(iter(every_job(has_slurm, session)), None)) is None:
        raise Failure(f"No job named {session} was launched by dsh-tui on this host.")
    if not (is_active(job) or may_have_ended):
        raise Failure(f"The job {session} is not running: its state is {job['state']}.")
    return described(job, 0)


def stop(job_id: str, grace_seconds: float, log_tail_lines: int) -> Json:
    if _is_of_slurm(job_id):
        slurm.stop(slurm.records() / job_id)
    else:
        tmux_jobs.stop(tmux_jobs.records() / job_id, grace_seconds)
    return look(job_id, log_tail_lines)


def wait(job_ids: list[str], queued_ids: list[str]) -> Json:
    """Until there may be news of one. It looks only at files, which costs a Slurm controller nothing."""
    submitted = [slurm.records() / one for one in job_ids if _is_of_slurm(one)]
    kept = [tmux_jobs.records() / one for one in job_ids if not _is_of_slurm(one)]
    deadline = time.monotonic() + _CONTROLLER_SECONDS
    while all(map(tmux_jobs.is_alive, kept)):
        time.sleep(_CONTROLLER_REST if submitted else _LOOK_SECONDS)
        if submitted and time.monotonic() > deadline:
            break
        if any(
            slurm.has_started(one) if one.name in queued_ids else slurm.has_exited(one) for one in submitted
        ):
            break
    return {}
