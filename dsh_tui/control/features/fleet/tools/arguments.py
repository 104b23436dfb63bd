"""What the fleet's tools take. The model reads these docstrings."""

from typing import Annotated, Literal

from msgspec import UNSET, Meta, UnsetType

from dsh_tui.fleet.values import JOB_NAME
from dsh_tui.remote.store import SlurmMemory, SlurmPartition, SlurmTime
from dsh_tui.tools.toolbox import Arguments

_Path = Annotated[str, Meta(max_length=4096, description="Absolute, or from ~.")]
_Session = Annotated[
    str,
    Meta(
        pattern=JOB_NAME,
        description="Of letters, digits, - and _. It names the job in tmux too.",
    ),
]
_Command = Annotated[str, Meta(min_length=1, max_length=30_000, description="For bash.")]
_Glob = Annotated[
    str, Meta(max_length=500, description="Such as *.py. With a slash, it is for the relative path.")
]
_PatchId = Annotated[str, Meta(pattern=r"^[A-Za-z0-9_][A-Za-z0-9_.-]{0,63}$")]


class OnHost(Arguments, frozen=True, rename=None):
    host: Annotated[str, Meta(max_length=200, description="A host's name, from tty_books.")]


class Status(OnHost, frozen=True):
    """A host's load, memory, disk and GPUs, and the jobs that orca_launch started there, each with its
    state, exit code and the end of its log. `session` and `workdir` narrow the jobs."""

    session: _Session = ""
    workdir: _Path = ""
    log_tail_lines: Annotated[int, Meta(ge=0, le=200)] = 10
    job_limit: Annotated[int, Meta(ge=1, le=100)] = 20


class Read(OnHost, frozen=True):
    """Read a text file on a host, as numbered lines. `last_lines` reads its end instead."""

    path: _Path
    start_line: Annotated[int, Meta(ge=1)] = 1
    end_line: Annotated[int, Meta(ge=1)] | UnsetType = UNSET
    max_bytes: Annotated[int, Meta(ge=1, le=1_048_576)] = 262_144
    last_lines: Annotated[int, Meta(ge=1)] | UnsetType = UNSET


class Grep(OnHost, frozen=True):
    """Search a file or a tree on a host with a Python regular expression. It skips hidden, vendored and
    binary files, and stops after 30 seconds."""

    path: _Path
    pattern: Annotated[str, Meta(min_length=1, max_length=2000)]
    fixed_string: bool = False
    ignore_case: bool = False
    glob: _Glob = ""
    context_lines: Annotated[int, Meta(ge=0, le=20)] = 0
    max_matches: Annotated[int, Meta(ge=1, le=2000)] = 100


class List(OnHost, frozen=True):
    """List a directory on a host, with file sizes. Links and hidden or vendored ones are not entered."""

    path: _Path
    depth: Annotated[int, Meta(ge=1, le=20)] = 1
    glob: _Glob = ""
    max_entries: Annotated[int, Meta(ge=1, le=5000)] = 300


class Run(OnHost, frozen=True):
    """Run a command in a login shell on a host, without input. For long work, use orca_launch."""

    workdir: _Path
    command: _Command
    timeout_seconds: Annotated[int, Meta(ge=1, le=3600)] = 60


class Launch(OnHost, frozen=True):
    """Start a long job on a host. It outlives this session, and its output goes to `log_path`.
    With `notify` you get a message when it ends, so do not poll for that. On a Slurm host it is submitted
    with sbatch, and `gpus`, `cpus`, `memory` (32G), `time` (D-HH:MM:SS) and `partition` replace the host's
    defaults."""

    workdir: _Path
    session: _Session
    command: _Command
    log_path: _Path
    append_log: bool = False
    notify: bool = False
    gpus: Annotated[int, Meta(ge=0)] | UnsetType = UNSET
    cpus: Annotated[int, Meta(ge=1)] | UnsetType = UNSET
    memory: SlurmMemory = ""
    time: SlurmTime = ""
    partition: SlurmPartition = ""


class Stop(OnHost, frozen=True):
    """Stop a job that orca_launch started: SIGTERM, then SIGKILL after `grace_seconds`, or scancel."""

    session: _Session
    grace_seconds: Annotated[int, Meta(ge=0, le=600)] = 10


class Patch(OnHost, frozen=True):
    """Change files under `workdir` on a host, all or none, with a backup that orca_rollback restores.
    `strict` refuses inexact and ambiguous matches. A retry with the same `patch_id` never applies twice."""

    workdir: _Path
    patch: Annotated[
        str,
        Meta(
            max_length=1_000_000,
            description="In the apply_patch format, with some context, and paths from workdir:\n"
            "*** Begin Patch\n*** Add File: new.py\n+line\n*** Delete File: old.py\n*** Update File: a.py\n"
            "*** Move to: b.py (optional)\n@@ an earlier line, such as def f(): (optional)\n"
            " context\n-old\n+new\n*** End of File (only if the hunk is at the end)\n*** End Patch",
        ),
    ]
    dry_run: bool = False
    strict: bool = False
    patch_id: _PatchId = ""


class Rollback(OnHost, frozen=True):
    """Undo an orca_patch of the last 14 days. It refuses if a file has changed since, unless `force`,
    which saves that version first."""

    patch_id: _PatchId
    force: bool = False


class Grants(Arguments, frozen=True, rename=None):
    """List or revoke the user's standing permissions for orca_run and orca_launch. `host` and `workdir`
    narrow which. Only the user can give one."""

    action: Literal["list", "revoke"] = "list"
    host: Annotated[str, Meta(max_length=200)] = ""
    workdir: _Path = ""
