"""Parts of the control layer alone, for tests of their rules. The test says what DSH would."""

import asyncio
from types import SimpleNamespace

from dsh_tui.config.logs import Secrets
from dsh_tui.config.paths import Paths
from dsh_tui.control.core.services import Services
from tests.support.clock import HandClock
from tests.support.drawing import WORDS
from tests.support.terminal import PATIENCE


class NotingServices(Services):
    def __init__(self):
        super().__init__(WORDS, HandClock(), Secrets({}), Paths.of_user(), {})
        self.notices = []
        self.noticed.subscribe(lambda notice: self.notices.append(notice.text))


async def settle():
    """Let every task run until it waits for the test."""
    for _ in range(30):
        await asyncio.sleep(0)


async def until(condition):
    async with asyncio.timeout(PATIENCE):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.005)


class TextField:
    def __init__(self):
        self.value = ""

    @property
    def is_empty(self):
        return not self.value

    def set_value(self, text):
        self.value = text

    def type(self, text):
        self.value += text

    def put_in_front(self, text):
        self.value = f"{text}\n\n{self.value}" if self.value else text


class NotingApi:
    """It notes each call. `failures` are raised by the next prompts, and `gate` holds a prompt up."""

    def __init__(self):
        self.calls = []
        self.request_ids = []
        self.failures = []
        self.gate = asyncio.Event()
        self.gate.set()
        self.news = asyncio.Queue()
        self.rows = []
        self.children = {}
        self.listed_jobs = ()
        self.taken_by_agent = set()

    async def prompt(self, session_id, request_id, text, images, *, steer):
        self.request_ids.append(request_id)
        await self.gate.wait()
        if self.failures:
            raise self.failures.pop(0)
        self.calls.append(("steer" if steer else "prompt", text))

    async def stop(self, session_id):
        self.calls.append(("stop", session_id))

    async def unqueue(self, session_id, message_id):
        return message_id not in self.taken_by_agent

    async def decide(self, request_id, *, allow):
        self.calls.append(("allow" if allow else "reject", request_id))

    async def leave_unanswered(self, request):
        self.calls.append(("unanswered", request.id))

    async def answer(self, request_id, answers):
        self.calls.append(("answer", [(one.selected, one.custom) for one in answers]))

    async def state(self, session_id):
        return None

    async def sessions(self):
        return self.rows

    async def family(self, session_id):
        return [SimpleNamespace(id=child) for child in self.children.get(session_id, ())]

    async def jobs_now(self, session_id):
        return self.listed_jobs

    async def jobs(self, session_id):
        yield self.listed_jobs

    async def requests(self):
        while news := await self.news.get():
            yield news
