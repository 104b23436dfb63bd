"""Taking back the files of a session's last turn, with nobody to ask."""

from dataclasses import dataclass

from dsh_tui.checkpoints.asking import RESTORED_KIND, Ask, news_of_restore
from dsh_tui.checkpoints.limits import Gap, NotCovered
from dsh_tui.checkpoints.requests import Coverage, Inspect, Plan, Preview, Recover, Restore, Restored, Subject
from dsh_tui.config.files import Explained
from dsh_tui.headless.watching import Status, Watch


@dataclass(frozen=True, slots=True)
class Undone:
    restored: Restored
    gap: Gap | None = None
    """Why some of the turn's changes may be missing from it."""

    @property
    def is_whole(self) -> bool:
        return not (self.restored.left or self.gap)

    def as_json(self) -> dict[str, object]:
        return {
            "restored": [{"path": file.path, "action": file.effect} for file in self.restored.done],
            "left": [{"path": file.path, "reason": file.hold} for file in self.restored.left],
            "not_recorded": self.gap and self.gap.reason,
        }


async def undo_last_turn(watch: Watch, ask: Ask) -> Undone:
    """A second call goes no further back. One that was killed is finished. Raises Explained."""
    if await watch.until_over(0) is not Status.FINISHED:
        raise Explained("script.undo_busy", id=watch.session_id)
    directory = watch.document.session.root
    coverage: Coverage = await ask(Inspect(directory))
    if coverage.cut_off and coverage.cut_off.session == watch.session_id:
        undone = Undone(await ask(Recover(directory, coverage.cut_off.id, finish=True)))
    else:
        undone = await _undo(watch, ask, directory)
    if undone.restored.done:
        await watch.api.inform(watch.session_id, RESTORED_KIND, news_of_restore(undone.restored.done))
    return undone


async def _undo(watch: Watch, ask: Ask, directory: str) -> Undone:
    if not (messages := await watch.last_turns_messages()):
        raise Explained("undo.nothing")
    subject = Subject(tuple(message.message_id for message in messages))
    plan: Plan = await ask(Preview(directory, subject))
    gap = next(iter(plan.gaps), None)
    if gap and not plan.files:
        raise NotCovered(gap)
    if not plan.safe_keys:
        return Undone(Restored(left=plan.files), gap)
    return Undone(await ask(Restore(directory, subject, watch.session_id, plan.safe_keys)), gap)
