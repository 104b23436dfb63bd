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
JOB_VARIABLE = "DSH_TUI_JOB"
# The trap has bash wait for a command that is told to end, and exit with that command's code. The profile
# may change the directory. conda sets itself up in a part of .bashrc that only an interactive shell reaches.
_PREPARING = r"""
trap exit TERM;
cd -- "$DSH_TUI_WORKDIR" || exit;
if [ -n "$DSH_TUI_SETUP" ]; then
  DSH_TUI_WORKDIR=$PWD;
  eval "$(sed -En '/^# >>> (conda|mamba) init/,/^# <<< (conda|mamba) init/p' ~/.bashrc 2>/dev/null)";
  eval "$DSH_TUI_SETUP" || {
    set -- $?; echo "[dsh-tui: the host's set-up line exited with $1]" >&2; exit "$1";
  };
  cd -- "$DSH_TUI_WORKDIR" || exit;
fi;
"""
# 129, 130 and 143 are background processes that the command has ended itself.
_WAITING_FOR_THE_REST = r"""
dsh_tui_rest() {
  for one in $(jobs -p); do
    wait "$one" && one=0 || one=$?;
    if ((code == 0 && one != 0 && one != 129 && one != 130 && one != 143)); then
      code=$one; echo "[dsh-tui: a background process exited with $one]" >&2;
    fi;
  done;
};
"""
_LEAVING_THE_REST = r"""
dsh_tui_rest() {
  [ -z "$(jobs -rp)" ] || echo "[dsh-tui: background processes end with the job, as it has no wait]" >&2;
};
"""
# `|| exit` and `&&` keep their meaning, which pipefail would change. 141 is a writer whose reader has had
# enough. A command with a trap for its exit may mean to end its background processes there.
_ENDING_A_JOB = r"""
disown -a;
export DSH_TUI_JOB=$DSH_TUI_JOB_ID;
dsh_tui_end() {
  local code=$1 stage=0 one; shift;
  for one in "$@"; do
    stage=$((stage + 1));
    if ((code == 0 && $# > 1 && one != 0 && one != 141)); then
      code=$one; echo "[dsh-tui: stage $stage of $# in the pipeline exited with $one]" >&2;
    fi;
  done;
  [ -n "$(trap -p EXIT)" ] || dsh_tui_rest;
  exit "$code";
};
DSH_TUI_COMMAND+=$'\n\ndsh_tui_end $? "${PIPESTATUS[@]}"';
"""
_RUNNING = 'eval "unset DSH_TUI_WORKDIR DSH_TUI_SETUP DSH_TUI_JOB_ID DSH_TUI_COMMAND; $DSH_TUI_COMMAND"'


def shell_for(
    workdir: str, command: str, setup: str, job_id: str = "", *, waits: bool = True
) -> tuple[list[str], dict[str, str]]:
    """The login shell that runs a command, and the variables that it needs. A job `waits` for what it has
    put in the background."""
    rest = _WAITING_FOR_THE_REST if waits else _LEAVING_THE_REST
    script = _PREPARING + (rest + _ENDING_A_JOB if job_id else "") + _RUNNING
    variables = {"WORKDIR": workdir, "COMMAND": command, "SETUP": setup, "JOB_ID": job_id}
    # On one line, so that bash's messages count the command's own lines.
    return ["bash", "-lc", script.replace("\n", " ")], {
        f"DSH_TUI_{name}": value for name, value in variables.items()
    }


def login_shell(
    workdir: str, command: str, setup: str, job_id: str = "", **streams: Any
) -> subprocess.Popen[bytes]:
    """In a session of its own."""
    argv, variables = shell_for(workdir, command, setup, job_id)
    # Without a terminal, Python would keep its output back.
    environment = {"PYTHONUNBUFFERED": "1", **os.environ, **variables}
    return subprocess.Popen(
        argv, stdin=subprocess.DEVNULL, start_new_session=True, env=environment, **streams
    )


def exit_code(process: subprocess.Popen[bytes]) -> int:
    """As a shell reports it."""
    code = process.wait()
    return code if code >= 0 else 128 - code


def _members(leader: int) -> list[int]:
    """The live processes of a session. A zombie may wait for ever to be reaped."""
    found = []
    for path in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            is_ours = os.getsid(int(path.name)) == leader
            if is_ours and (path / "stat").read_bytes().rpartition(b") ")[2][:1] != b"Z":
                found.append(int(path.name))
    return found


def job_of(pid: int) -> str:
    """The id of the job that has started a process, if it is one of ours."""
    with contextlib.suppress(OSError):
        for variable in Path(f"/proc/{pid}/environ").read_bytes().decode(errors="replace").split("\0"):
            if variable.startswith(f"{JOB_VARIABLE}="):
                return variable.partition("=")[2]
    return ""


def _signal_session(leader: int, number: int) -> None:
    """Each of its process groups, as `timeout` and others make their own."""
    groups = {leader}
    for pid in _members(leader):
        with contextlib.suppress(OSError):
            groups.add(os.getpgid(pid))
    for group in groups:
        with contextlib.suppress(OSError):
            os.killpg(group, number)


def end_group(process: subprocess.Popen[bytes], grace: float) -> bool:
    """True if it had to be killed."""
    deadline = time.monotonic() + grace
    _signal_session(process.pid, signal.SIGTERM)
    while process.poll() is None or _members(process.pid):
        if time.monotonic() >= deadline:
            _signal_session(process.pid, signal.SIGKILL)
            return True
        time.sleep(STEP_SECONDS)
    return False


def _leave(path: Path, **facts: object) -> None:
    (draft := path.with_suffix(".new")).write_text(json.dumps({"version": 1, **facts}))
    draft.replace(path)


def keep(folder: Path) -> None:
    """Its lock on `alive` says that the job runs, which no reused process id can fake."""
    job = json.loads((folder / "job.json").read_bytes())
    pane = os.environ["TMUX_PANE"]
    stops = []
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stops.append(True))
    # These come from the keys of someone who has attached to read the log.
    for number in (signal.SIGINT, signal.SIGQUIT):
        signal.signal(number, lambda *_: subprocess.run(["tmux", "detach-client", "-s", pane], check=False))
    with (folder / "alive").open("w") as alive, Path(job["log_path"]).open("ab") as log:
        fcntl.flock(alive, fcntl.LOCK_EX)
        # Room for the exit code, should the job fill the disk.
        (spare := folder / "spare").write_bytes(bytes(8192))
        process = login_shell(job["workdir"], job["command"], job["setup"], job["id"], stdout=log, stderr=log)
        try:
            _leave(folder / "started.json", pid=os.getpid())
            viewer = subprocess.Popen(["tail", "-n", "100", "-f", job["log_path"]], start_new_session=True)
        except OSError:
            end_group(process, 0)
            raise
        while not stops and process.poll() is None:
            time.sleep(4 * STEP_SECONDS)
        # What the profile has left in the background is not the job's.
        while not stops and job["id"] in map(job_of, _members(process.pid)):
            time.sleep(20 * STEP_SECONDS)
        is_killed = False
        if is_stopped := process.poll() is None or job["id"] in map(job_of, _members(process.pid)):
            asked = folder / "stop.json"
            grace = json.loads(asked.read_bytes())["grace"] if asked.exists() else USUAL_GRACE
            is_killed = end_group(process, grace)
        spare.unlink()
        code = exit_code(process)
        _leave(folder / "ended.json", at=time.time(), exit_code=code, stopped=is_stopped, killed=is_killed)
        viewer.kill()
    # With `remain-on-exit`, the session would keep its name.
    subprocess.run(["tmux", "kill-pane", "-t", pane], check=False)


if __name__ == "__main__":
    keep(Path(__file__).parent)
