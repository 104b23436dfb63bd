"""What a session's last turn came to, as an exit code and as JSON."""

import contextlib
import re
from collections.abc import Awaitable, Callable
from dataclasses import asdict, dataclass, field, replace

from dsh_tui.checkpoints.asking import Ask
from dsh_tui.checkpoints.limits import Gap, NotCovered
from dsh_tui.checkpoints.requests import Counted, Coverage, FilesByMessage, Inspect
from dsh_tui.config.files import Explained
from dsh_tui.cost.requests import Payer, Spending, Spent
from dsh_tui.document.cost import NO_COST, Cost
from dsh_tui.document.document import ViewDocument
from dsh_tui.document.entries import AssistantEntry, Ending, NoticeEntry
from dsh_tui.exits import EXIT_DEADLINE, EXIT_FAILED, EXIT_STALLED
from dsh_tui.headless.watching import Status, Watch
from dsh_tui.projection.tools import edited_since
from dsh_tui.runtime.errors import DshError

FORMAT_VERSION = 1
ASKS_FOR_A_RESULT = (
    "\n\nCarry out the plan above to its end without waiting for the user, and check your work. "
    "Wait for the background jobs that you need before you end your turn. "
    "End your last message with a line of its own: DEVRESULT=OK if all of it is done and checked, "
    "or else DEVRESULT=FAIL."
)
_RESULT = re.compile(r"^[ \t*`>_-]*DEVRESULT=(OK|FAIL)[ \t\r*`._]*$", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Outcome:
    session: str
    status: Status
    result: str | None
    """OK or FAIL as the agent has said, else completed, cancelled or error. None until a turn ends."""
    text: str = ""
    error: str | None = None
    usage: dict[str, int] = field(default_factory=dict)
    changed_files: list[str] = field(default_factory=list)
    not_recorded: Gap | None = None
    cost: Cost = NO_COST

    @property
    def exit_code(self) -> int:
        codes = {Status.RUNNING: EXIT_DEADLINE, Status.STALLED: EXIT_STALLED}
        return codes.get(self.status, EXIT_FAILED if self.result in ("FAIL", "cancelled", "error") else 0)

    def as_json(self, **more: object) -> dict[str, object]:
        reason = self.not_recorded and self.not_recorded.reason
        return {
            "version": FORMAT_VERSION,
            **asdict(self),
            "not_recorded": reason,
            **self.cost.as_json(),
            **more,
        }


def outcome_of(document: ViewDocument, status: Status, before: ViewDocument | None = None) -> Outcome:
    """Usage and files count from `before`. Without it they are the session's, and the last turn's."""
    turn = document.turn
    spent = asdict((before or ViewDocument()).session.statistics.usage)
    replies = [
        one.text
        for one in document.entries
        if isinstance(one, AssistantEntry) and one.id.startswith(f"{turn.number}:") and one.text.strip()
    ]
    reported = _RESULT.findall("\n".join(replies))[-1:]
    result = None
    error = None
    if status is Status.FINISHED and turn.end_seq >= 0:
        if turn.ending is Ending.INTERRUPTED:
            result = "cancelled"
        elif turn.ending:
            result = "error"
        else:
            result = "".join(reported) or "completed"
    if result == "error":
        endings = (
            one.outcome for one in reversed(document.entries) if isinstance(one, AssistantEntry | NoticeEntry)
        )
        error = next((one.message or one.ending for one in endings if one), str(turn.ending))
    usage = {name: count - spent[name] for name, count in asdict(document.session.statistics.usage).items()}
    files = edited_since(document, before.window.last_seq if before else turn.after_seq)
    return Outcome(document.session.id, status, result, "".join(replies[-1:]), error, usage, files)


async def with_cost(
    outcome: Outcome, document: ViewDocument, ask: Callable[[Spent], Awaitable[Spending]]
) -> Outcome:
    session = document.session
    # It is then null.
    with contextlib.suppress(Explained, DshError):
        return replace(
            outcome, cost=(await ask(Spent(Payer(session.id, session.parent, session.created)))).total
        )
    return outcome


async def with_recorded_files(
    outcome: Outcome, watch: Watch, ask: Ask, before: ViewDocument | None = None
) -> Outcome:
    """A subagent's result starts a turn of its own, so files count from the person's message."""
    messages = await watch.last_turns_messages()
    if before and any(message.seq <= before.window.last_seq for message in messages):
        return outcome
    directory = watch.document.session.root
    ids = tuple(message.message_id for message in messages)
    try:
        coverage: Coverage = await ask(Inspect(directory))
        recorded: dict[str, tuple[Counted, ...]] = await ask(FilesByMessage(directory, ids))
    except NotCovered as error:
        return replace(outcome, not_recorded=error.gap)
    paths = [file.path for message in ids for file in recorded.get(message, ())]
    if not ids or len(recorded) < len(ids):
        paths += outcome.changed_files
    return replace(outcome, changed_files=list(dict.fromkeys(paths)), not_recorded=coverage.gap)
