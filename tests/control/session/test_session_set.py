"""A session stays open while it is held or has work, and no longer."""

import contextlib

import pytest

from dsh_tui.control.session.session_set import SETTLE_SECONDS, SessionSet
from dsh_tui.runtime.errors import Disconnected
from dsh_tui.runtime.values import Activity, ApprovalRequest, Job, SessionRow, Withdrawn
from tests.support.parts import NotingApi, settle


class Owner:
    def __init__(self, services, **options):
        self.services = services
        self.api = NotingApi()
        self.sessions = SessionSet(services, self, **options)
        self.released = []
        self.told = []
        self.sessions.finished.subscribe(lambda session: self.told.append(("finished", session.id)))
        self.sessions.lost.subscribe(lambda session: self.told.append(("lost", session.id)))

    async def connect(self, generation=1):
        async def listen():
            with contextlib.suppress(Disconnected):
                await self.sessions.listen(self.api)

        self.services.start(listen())
        await self.sessions.connect(self.api, generation)
        return self

    async def hears(self, news):
        self.api.news.put_nowait(news)
        await settle()

    async def waits(self, seconds):
        self.services.clock.advance(seconds)
        await settle()

    async def parks_at_work(self, session_id):
        session = await self.sessions.hold(session_id)
        await self.hears(Activity(session_id, running=True))
        await self.sessions.leave(session_id, carries_on=True)
        return session

    async def before_prompt(self, session, text):
        return ()

    async def intent_of(self, session_id, call_id):
        return None

    async def release(self, session_id):
        self.released.append(session_id)


@pytest.fixture
async def owner(services):
    return await Owner(services).connect()


async def test_two_holders_share_one_session_and_the_last_to_leave_releases_it(owner):
    assert await owner.sessions.hold("a") is await owner.sessions.hold("a")
    await owner.sessions.leave("a", carries_on=False)
    await owner.waits(60)
    assert owner.released == []
    await owner.sessions.leave("a", carries_on=False)
    assert (owner.released, owner.told, list(owner.sessions)) == (["a"], [], [])


async def test_a_parked_session_is_released_only_after_a_quiet_moment(owner):
    session = await owner.parks_at_work("a")
    await owner.waits(60)
    assert owner.sessions.parked_busy == [session]
    await owner.hears(Activity("a", running=False))
    await owner.waits(SETTLE_SECONDS - 0.1)
    await owner.hears(Activity("a", running=True))
    await owner.waits(60)
    assert owner.released == []
    await owner.hears(Activity("a", running=False))
    await owner.waits(SETTLE_SECONDS)
    assert (owner.released, owner.told) == (["a"], [("finished", "a")])


async def test_holding_a_parked_session_again_gives_the_same_one_and_keeps_it(owner):
    session = await owner.parks_at_work("a")
    await owner.hears(Activity("a", running=False))
    assert await owner.sessions.hold("a") is session
    await owner.waits(60)
    assert (owner.released, owner.sessions.parked) == ([], [])


async def test_work_is_expected_once_dsh_has_a_message_and_that_keeps_no_parked_session_open(owner):
    session = await owner.sessions.hold("a")
    session.outbox.open(owner.api, "a")
    assert not session.has_or_expects_work
    session.outbox.send("go")
    await settle()
    assert (session.has_work, session.has_or_expects_work) == (False, True)
    await owner.sessions.leave("a", carries_on=True)
    await owner.waits(SETTLE_SECONDS)
    assert owner.released == ["a"]


async def test_a_subagent_at_work_keeps_its_parent_open(owner):
    await owner.parks_at_work("a")
    owner.api.children["a"] = ["child"]
    await owner.hears(Activity("child", running=True))
    await owner.hears(Activity("a", running=False))
    await owner.waits(60)
    assert owner.released == []
    await owner.hears(Activity("child", running=False))
    await owner.waits(SETTLE_SECONDS)
    assert owner.released == ["a"]


async def test_a_job_that_only_dsh_knows_of_yet_keeps_it_open(owner):
    await owner.parks_at_work("a")
    await owner.hears(Activity("a", running=False))
    owner.api.listed_jobs = (Job("j", "build", "running", 0),)
    await owner.waits(SETTLE_SECONDS)
    assert owner.released == []
    owner.api.listed_jobs = ()
    await owner.waits(SETTLE_SECONDS)
    assert owner.released == ["a"]


async def test_a_request_goes_to_its_own_session_even_before_that_is_open(owner):
    other = await owner.sessions.hold("other")
    await owner.hears(ApprovalRequest("r", "a", "bash", "call", ""))
    session = await owner.parks_at_work("a")
    assert (list(session.decisions.waiting), other.decisions.waiting) == (["r"], {})
    assert (owner.sessions.parked_waiting, owner.sessions.parked_busy) == ([session], [])
    await owner.hears(Withdrawn("r"))
    assert (owner.sessions.parked_waiting, owner.sessions.parked_busy) == ([], [session])


@pytest.mark.parametrize(("generation", "told"), [(1, []), (2, [("lost", "a")])])
async def test_a_restart_of_dsh_ends_parked_work_and_a_reconnect_does_not(owner, generation, told):
    await owner.parks_at_work("a")
    await owner.hears(None)
    await owner.waits(60)
    await owner.connect(generation)
    assert (owner.told, "a" in owner.sessions) == (told, not told)


@pytest.mark.parametrize("adopts", [True, False])
async def test_only_the_background_host_takes_a_session_that_starts_by_itself(services, adopts):
    owner = await Owner(services, adopts=adopts).connect()
    owner.api.rows = [SessionRow("a", "/", 0, "", 1, blank=False, subagent=False, old_format=False)]
    await owner.hears(Activity("a", running=True))
    await owner.hears(Activity("a", running=False))
    await owner.waits(SETTLE_SECONDS)
    assert owner.released == (["a"] if adopts else [])


async def test_work_that_starts_while_a_reconnect_lists_the_sessions_is_not_forgotten(owner):
    async def listed_too_early():
        await owner.hears(Activity("s", running=True))
        return []

    owner.api.sessions = listed_too_early
    await owner.sessions.connect(owner.api, 1)
    assert owner.sessions.working.ids == {"s"}
