"""/race: asking for the models and the check, and starting one session in each new worktree."""

import string
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from dsh_tui.config.files import Explained
from dsh_tui.config.worktrees import RaceEntry
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.actions import Declined
from dsh_tui.control.core.draft import Draft
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.worktrees.opening import Opening
from dsh_tui.control.features.worktrees.setting_up import SettingUp
from dsh_tui.control.features.worktrees.work import Work
from dsh_tui.control.pages.form import Form, FormField
from dsh_tui.control.pages.page import Pages, Verb
from dsh_tui.control.session.limits import Limits, keep_within, limits_of
from dsh_tui.control.session.targets import New, ensure_permission
from dsh_tui.control.window.strip import TabStrip
from dsh_tui.runtime.api import Api
from dsh_tui.runtime.errors import DshError
from dsh_tui.worktrees.making import Made, free_race_number, make, plan
from dsh_tui.worktrees.setup import end_setup

FEWEST = 2
MOST = 8


class Racing:
    """A race that does not start puts its command back into the composer."""

    def __init__(
        self,
        services: Services,
        connection: DshConnection,
        strip: TabStrip,
        current: CurrentSession,
        pages: Pages,
        draft: Draft,
        work: Work,
        opening: Opening,
        setting_up: SettingUp,
        show_table: Callable[[int], object],
    ) -> None:
        self._services = services
        self._words = services.words
        self._connection = connection
        self._strip = strip
        self._current = current
        self._pages = pages
        self._draft = draft
        self._work = work
        self._opening = opening
        self._setting_up = setting_up
        self._show_table = show_table
        self._check = ""
        """The last that was given."""

    def begin(self, text: str) -> None:
        counts = {str(count): count for count in range(FEWEST, MOST + 1)}
        first, *prompt = text.split(maxsplit=1)
        if first not in counts or not prompt:
            raise Declined(self._words("race.usage", fewest=FEWEST, most=MOST))
        self._strip.check_room(counts[first])
        if not self._current.has_the_files():
            raise Declined
        self._services.start(self._ask(f"/race {text}", counts[first], prompt[0]))

    async def _ask(self, typed: str, count: int, prompt: str) -> None:
        def start() -> None:
            stop_restoring()
            self._pages.close_all()
            self._check = form.values["check"].strip()
            chosen = [form.value_of(field) for field in fields[1:]]
            self._services.start(self._start(typed, prompt, self._check, chosen))

        try:
            await self._work.do(plan, str(self._current.workspace))
            models = await (await self._connection.connected()).models()
            if not (names := tuple(models.names())):
                raise Explained("script.no_model")
        except (Explained, DshError):
            self._draft.restore(typed)
            raise
        session = self._current.document.session
        usual = (f"{session.provider}/{session.model}", f"{models.default.provider}/{models.default.model}")
        model = next((name for name in usual if name in names), names[0])
        fields = [FormField("check", "race.check", "race.check_hint")]
        fields += [
            FormField(str(at), "race.model", "race.model_hint", choices=names, has_names=True, number=at)
            for at in range(1, count + 1)
        ]
        values = {field.name: model for field in fields[1:]} | {"check": self._check}
        form = Form(self._pages, "race.form", fields, values, choose_hint="race.start")
        form.buttons["save"] = Verb("race.start", start)
        stop_restoring = form.closing.subscribe(partial(self._draft.restore, typed))
        self._pages.open(form)

    async def _start(self, typed: str, prompt: str, check: str, models: Sequence[str]) -> None:
        directory = str(self._current.workspace)
        session = self._current.document.session
        try:
            limits = await limits_of(self._connection.require(), session)
            changes = await self._opening.changes_to_copy(await self._work.do(plan, directory))
            number = await self._work.do(free_race_number, directory)
            made: list[Made] = []
            for letter, model in zip(string.ascii_lowercase, models, strict=False):
                name = f"race-{number}{letter}"
                entry = RaceEntry(number, prompt, check, model)
                with self._work.showing("worktree.making"):
                    made.append(await self._work.do(make, directory, name, changes, entry))
            self._opening.tell_of_gaps(made[0])
            if not await self._setting_up.may_run(made[0].worktree):
                for one in made:
                    await self._work.do(end_setup, one.worktree)
            self._strip.check_room(len(made))
        except (Explained, Declined, DshError):
            self._draft.restore(typed)
            raise
        for one, model in zip(made, models, strict=True):
            target = New(workspace=Path(one.worktree.directory), mode=session.mode)
            chat = self._strip.open(target, goes_there=False)
            prepare = partial(self._prepare, one.worktree.branch, model, limits)
            chat.current.outbox.perform("/race", prepare, typed=False)
            chat.current.outbox.send(prompt)
        self._services.notify(self._words("race.started", count=len(made)))
        if self._draft.field.is_empty and self._pages.last is None:
            self._show_table(number)

    async def _prepare(self, branch: str, model: str, limits: Limits, api: Api, session_id: str) -> None:
        await ensure_permission(api, session_id, limits.permission, self._words)
        await keep_within(api, session_id, limits, self._words)
        await self._connection.backend.bridge.select_model_for_one(session_id, model)
        await api.rename(session_id, f"{branch} · {model.partition('/')[2]}")
