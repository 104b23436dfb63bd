"""Taking checkpoints in one workspace, as steps begin and end. Every method blocks."""

import contextlib
import logging
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

from dsh_tui.checkpoints import limits
from dsh_tui.checkpoints.blame import blame
from dsh_tui.checkpoints.counting import counted
from dsh_tui.checkpoints.disk import folders_above, folders_of
from dsh_tui.checkpoints.limits import Gap, NotCovered
from dsh_tui.checkpoints.listing import UserRepository
from dsh_tui.checkpoints.neighbours import claimed_by_neighbours
from dsh_tui.checkpoints.records import Change, Kind, Records, Step
from dsh_tui.checkpoints.requests import Counted, Hold, Subject
from dsh_tui.checkpoints.scanning import Scanner
from dsh_tui.checkpoints.store import Store, try_lock
from dsh_tui.runtime.launch import dsh_home

log = logging.getLogger(__name__)
_LASTING = (limits.HOME, limits.TOO_MANY, limits.TOO_LARGE)
"""These are not tried again before the next message."""


@dataclass(frozen=True, slots=True)
class _OpenStep:
    step: Step
    lock: IO[bytes] | None
    """While it is held, other processes know that the step is alive."""
    baseline: str | None


class Recorder:
    """It owns the steps that this process has open. A step runs whether or not it can be recorded."""

    def __init__(self, state: Path, root: str, environment: Mapping[str, str]) -> None:
        self.store = Store(state / "checkpoints", root)
        self.gap: Gap | None = None
        """Why the newest checkpoint could not be taken."""
        self._root = root
        self._user = UserRepository(root, self.store.git, environment)
        self.is_home = Path.home().resolve().is_relative_to(root)
        self._left_out = [self._relative(str(one)) for one in (state, dsh_home(environment).expanduser())]
        self._open: dict[str, _OpenStep] = {}
        self._unnoted: dict[str, Gap] = {}
        """By message, the gaps that the store could not be told of."""

    @property
    def has_open_steps(self) -> bool:
        return bool(self._open)

    def prepare(self, session: str = "", message: str = "", turn: int = 0) -> None:
        """As a window opens, and when the person's message starts a turn."""
        self.gap = None
        with contextlib.suppress(NotCovered), self._recording_for("") as (records, scanner):
            if message:
                records.note_message(message)
            if not self._checkpoint(records, scanner, between_turns=True):
                self.store.tidy(records)
            for opened in list(self._open.values()):
                if opened.step.session == session and opened.step.kind is Kind.JOB:
                    self._reopen(records, opened, replace(opened.step, message=message, turn=turn))

    def begin(self, step: Step) -> None:
        if step.kind is Kind.FILE:
            step = replace(step, path=self._relative(step.path))
        with contextlib.suppress(NotCovered), self._recording_for(step.message) as (records, scanner):
            records.note_message(step.message, has_commands=step.kind is not Kind.FILE)
            if step.kind is Kind.FILE:
                self.look_closely(records, scanner, [step.path], pin=True)
            else:
                self._checkpoint(records, scanner)
            self._start(records, scanner, step)

    def begin_late(self, step: Step) -> None:
        """The step has not waited, so all that has changed since the last checkpoint may be its work."""
        with contextlib.suppress(NotCovered), self._recording_for(step.message) as (records, scanner):
            records.note_message(step.message, has_commands=True, gap=limits.AWAY)
            self._start(records, scanner, replace(step, kind=Kind.JOB, path=""))

    def end(
        self, step_id: str, directory: str = "", *, goes_on: bool = False, is_late: bool = False
    ) -> tuple[Counted, ...]:
        """Returns the files that a command has changed. One that `goes_on` is a job from now on."""
        if (opened := self._open.get(step_id)) is None:
            return ()
        step = opened.step
        files: tuple[Counted, ...] = ()
        with contextlib.suppress(NotCovered), self._recording_for(step.message) as (records, scanner):
            if is_late and step in records.steps():
                records.note_message(step.message, gap=limits.AWAY)
                records.doubt_step(step)
                step = replace(step, kind=Kind.JOB, path="")
                self._reopen(records, opened, step)
            if all(one.id != step.id for one in records.steps()):
                records.note_message(step.message, gap=self.gap or limits.DAMAGED)
            elif step.kind is Kind.FILE:
                self._credit(records, scanner.look_at([*folders_above(step.path), step.path]))
            else:
                if not self._checkpoint(records, scanner) or scanner.baseline != opened.baseline:
                    records.note_message(step.message, gap=self.gap or limits.DAMAGED)
                files = counted(self.store, records, directory, records.changes_of_step(step))
            if goes_on:
                self._reopen(records, opened, replace(step, kind=Kind.JOB))
            else:
                records.close_step(step.id)
                self.store.lock_of(step).unlink(missing_ok=True)
        if not goes_on:
            del self._open[step_id]
            if opened.lock:
                opened.lock.close()
        return files

    def end_all(self) -> None:
        for step_id in list(self._open):
            self.end(step_id)

    def skip(self, message: str, gap: Gap) -> None:
        """A step runs unrecorded."""
        self._unnoted[message] = gap

    @contextlib.contextmanager
    def locked(self) -> Iterator[tuple[Records, Scanner]]:
        """Raises NotCovered."""
        with self.store.locked() as records:
            for message, gap in self._unnoted.items():
                records.note_message(message, gap=gap)
            yield records, Scanner(self.store, records, self._user, self._left_out)
        self._unnoted.clear()

    def catch_up(self, records: Records, scanner: Scanner) -> None:
        """Record what the steps that are under way, or were cut off, have done so far."""
        steps = records.steps()
        files = [step for step in steps if step.kind is Kind.FILE]
        self._credit(records, scanner.look_at([step.path for step in files]))
        if len(files) < len(steps):
            self._checkpoint(records, scanner)
        else:
            self._bury(records)

    def look_closely(
        self, records: Records, scanner: Scanner, paths: Collection[str], *, pin: bool = False
    ) -> None:
        """At some files and their folders, which need not be among those that a checkpoint covers."""
        # Only a checkpoint can tell a new file from an ignored one.
        if records.steps():
            self.catch_up(records, scanner)
        scanner.look_at(sorted(folders_of(paths)))
        scanner.look_at(paths, pin=pin)

    def _checkpoint(self, records: Records, scanner: Scanner, *, between_turns: bool = False) -> bool:
        if self.is_home:
            self.gap = limits.HOME
        if self.gap not in _LASTING:
            records.commit()
            try:
                self._credit(records, scanner.scan(between_turns=between_turns))
                self._bury(records)
                records.commit()
                scanner.update_index(always=between_turns)
                self.store.tidy(records)
            except NotCovered as error:
                records.roll_back()
                self.gap = error.gap
                # What is then ignored must not go on counting against the limit.
                records.forget_files()
            else:
                self.gap = None
                return True
        records.set_fact("baseline", None)
        self._bury(records)
        return False

    def _credit(self, records: Records, changes: Sequence[Change]) -> None:
        if not (changes and (steps := records.steps())):
            return
        dead = {step.id for step in steps if self._is_dead(step)}
        restores = (Subject(restore=one.id) for one in records.unfinished_restores())
        restored = {(move.path, move.new) for one in restores for move in records.changes_of(one)}
        shared = claimed_by_neighbours(self.store, changes)
        for change in changes:
            if (change.path, change.new) not in restored:
                for step, doubt in blame(change.path, steps, dead):
                    if change.path in shared and step.kind is not Kind.FILE:
                        doubt = doubt or Hold.SHARED
                    records.add_change(replace(change, doubt=doubt or change.doubt), step)

    def _bury(self, records: Records) -> None:
        """Close the steps whose process has ended."""
        for step in filter(self._is_dead, records.steps()):
            if step.kind is not Kind.FILE and records.fact("baseline") is None:
                records.note_message(step.message, gap=self.gap or limits.DAMAGED)
            records.close_step(step.id)
            self.store.lock_of(step).unlink(missing_ok=True)

    def _is_dead(self, step: Step) -> bool:
        return step.id not in self._open and not self.store.is_alive(step)

    def _start(self, records: Records, scanner: Scanner, step: Step) -> None:
        (self.store.folder / "steps").mkdir(exist_ok=True)
        self._open[step.id] = _OpenStep(step, try_lock(self.store.lock_of(step)), scanner.baseline)
        records.open_step(step)

    def _reopen(self, records: Records, opened: _OpenStep, step: Step) -> None:
        self._open[step.id] = replace(opened, step=step)
        records.open_step(step)

    def _relative(self, path: str) -> str:
        """It stays absolute if it is outside the workspace."""
        return os.path.realpath(path).removeprefix(f"{self._root}/")

    @contextlib.contextmanager
    def _recording_for(self, message: str) -> Iterator[tuple[Records, Scanner]]:
        """A failure is a gap in that message's record."""
        try:
            with self.locked() as parts:
                yield parts
        except NotCovered as error:
            log.warning("No checkpoint in %s: %s", self._root, error.gap)
            self.gap = error.gap
            if message:
                self.skip(message, error.gap)
            raise
