"""What the helper answers. A host is not trusted to keep to these shapes, so they are checked."""

from enum import StrEnum, auto
from typing import Annotated

from msgspec import Meta, Struct, to_builtins

from dsh_tui.remote.samples import Gpu, Space, gpus_in
from dsh_tui.remote.store import SlurmMemory, SlurmPartition, SlurmTime

JOB_NAME = r"^[A-Za-z0-9_][A-Za-z0-9_-]{0,63}$"
_LOW_SHARE = 0.05
_LOW_BYTES = 20 << 30
_Time = Annotated[float, Meta(ge=0, le=1e11)]


def span(seconds: float) -> str:
    """In its two largest units."""
    minutes, rest = divmod(max(0, int(seconds)), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return f"{hours // 24}d{hours % 24:02}h" if hours >= 24 else f"{hours}h{minutes:02}m"
    return f"{minutes}m{rest:02}s" if minutes else f"{rest}s"


class JobState(StrEnum):
    QUEUED = auto()
    RUNNING = auto()
    SUCCEEDED = auto()
    FAILED = auto()
    STOPPED = auto()
    TIMED_OUT = auto()
    CANCELLED = auto()
    UNKNOWN = auto()


class Resources(Struct, frozen=True, omit_defaults=True):
    """What a job asks of Slurm. What it leaves out is the host's default."""

    gpus: int | None = None
    cpus: int | None = None
    memory: SlurmMemory = ""
    time: SlurmTime = ""
    partition: SlurmPartition = ""

    def __str__(self) -> str:
        return " ".join(f"{name}={value}" for name, value in to_builtins(self).items())


class Wish(Struct, frozen=True):
    """A job that is to be launched."""

    session: str
    workdir: str
    command: str
    log_path: str
    append_log: bool = False
    resources: Resources = Resources()


class Job(Struct, frozen=True):
    """Its times are by its host's clock."""

    id: Annotated[str, Meta(pattern=r"^\w{1,64}\Z")]
    session: str
    workdir: str
    command: str
    log_path: str
    state: JobState
    started: _Time
    seen: _Time
    ended: _Time | None = None
    exit_code: int | None = None
    tail: tuple[str, ...] = ()
    killed: bool = False
    """It did not end within its grace."""
    figures: dict[str, tuple[float | None, ...]] = {}
    """Those in its log, by name. None stands for a NaN."""
    slurm_id: str = ""
    reason: str = ""
    """Slurm's, for why it waits or has ended."""
    nodes: str = ""
    resources: Resources = Resources()

    @property
    def is_active(self) -> bool:
        return self.state in (JobState.QUEUED, JobState.RUNNING)

    @property
    def has_gone_wrong(self) -> bool:
        return self.state in (JobState.FAILED, JobState.TIMED_OUT, JobState.UNKNOWN)

    def brief(self) -> dict[str, object]:
        """For a card or a script."""
        extras = {"killed": self.killed, "slurm_id": self.slurm_id, "reason": self.reason}
        usual = {
            "id": self.id,
            "session": self.session,
            "state": self.state.value,
            "exit_code": self.exit_code,
        }
        return usual | {name: value for name, value in extras.items() if value}

    @property
    def seconds(self) -> float:
        return max(0.0, (self.ended or self.seen) - self.started)


class Status(Struct, frozen=True):
    load: tuple[float, float, float]
    cores: int
    memory: Space | None
    disk: Space
    disk_path: str
    jobs: tuple[Job, ...]
    left_out: int
    """Jobs past the limit."""
    gpu_csv: str = ""
    gpu_trouble: str = ""
    gpu_holders: dict[str, tuple[str, ...]] = {}
    """By a GPU's number."""

    @property
    def gpus(self) -> tuple[Gpu, ...]:
        return gpus_in(self.gpu_csv)

    @property
    def disk_free(self) -> int:
        return self.disk.total - self.disk.used

    @property
    def is_disk_low(self) -> bool:
        return self.disk_free < max(_LOW_BYTES, self.disk.total * _LOW_SHARE)


class Lines(Struct, frozen=True):
    real: str
    digest: str
    lines: list[str]
    following: int | None
    is_cut: bool
    """Its only line is."""
    first: int
    total: int | None
    """The lines of a huge file are counted only for reading its end."""


class LogPiece(Struct, frozen=True):
    data: bytes
    following: int


class Found(Struct, frozen=True):
    files: dict[str, list[tuple[int, str, bool]]]
    """Each line's number and text, and whether it is a match rather than context."""
    matches: int
    cut_by: str


class Entries(Struct, frozen=True):
    entries: list[tuple[str, int]]
    """A size is negative for what is not a file."""
    is_cut: bool


class Ran(Struct, frozen=True):
    stdout: str
    stderr: str
    exit_code: int | None
    """None after a timeout."""


class ChangedFile(Struct, frozen=True, omit_defaults=True):
    action: str
    path: str
    move_to: str = ""
    added: int = 0
    removed: int = 0
    diff: str = ""


class Outcome(Struct, frozen=True):
    """Of a patch or a rollback."""

    state: str
    id: str
    workdir: str = ""
    files: tuple[ChangedFile, ...] = ()
    notes: tuple[str, ...] = ()
    digests: dict[str, str] = {}
    saved_as: str = ""
