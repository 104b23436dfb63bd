"""Each message reaches DSH once and in order, or comes back."""

from dataclasses import replace

import pytest

from dsh_tui.control.core.actions import Declined
from dsh_tui.control.session.outbox import Outbox
from dsh_tui.document.document import Queued, Session, Turn, ViewDocument, Window
from dsh_tui.document.entries import UserEntry
from dsh_tui.runtime.errors import Disconnected, Refused
from tests.support.parts import NotingApi, settle


async def no_pictures(text):
    return ()


def document(seq, *, running=True, queued=()):
    return ViewDocument(session=Session("s", queued=tuple(queued)), turn=Turn(running), window=Window(0, seq))


@pytest.fixture
def api():
    return NotingApi()


@pytest.fixture
def returned():
    return []


@pytest.fixture
async def outbox(services, api, returned):
    outbox = Outbox(services, no_pictures)
    outbox.returned.subscribe(returned.append)
    outbox.observe(document(1, running=False))
    outbox.open(api, "s")
    return outbox


def step_that(api, *, raises=None):
    async def step(*_):
        if raises:
            raise raises
        api.calls.append(("step", ""))

    return step


async def test_messages_and_commands_go_out_in_the_order_typed_once_it_opens(outbox, api):
    outbox.close()
    outbox.send("one")
    outbox.perform("/model x", step_that(api))
    outbox.send("two", steer=True)
    await settle()
    assert api.calls == []
    outbox.open(api, "s")
    await settle()
    assert api.calls == [("prompt", "one"), ("step", ""), ("steer", "two")]


async def test_a_message_is_kept_until_the_log_has_it(outbox, api):
    outbox.send("one")
    await settle()
    assert [entry.text for entry in outbox.starting()] == outbox.texts() == ["one"]
    outbox.observe(document(2).upsert(UserEntry("u2", "one", seq=2, request_id=api.request_ids[0])))
    assert (outbox.starting(), outbox.texts()) == ((), [])


async def test_after_a_lost_connection_it_goes_out_again_under_the_same_id(outbox, api, returned):
    api.failures = [Disconnected("cut")]
    outbox.send("one")
    await settle()
    assert not outbox.is_open
    outbox.open(api, "s")
    await settle()
    first, second = api.request_ids
    assert (first, api.calls, returned) == (second, [("prompt", "one")], [])


async def test_a_refused_message_comes_back_with_all_that_followed_it(outbox, api, returned, services):
    api.failures = [Refused("full", "The inbox is full")]
    outbox.send("one")
    outbox.send("two")
    await settle()
    assert (api.calls, returned) == ([], ["one\n\ntwo"])
    assert "The inbox is full" in services.notices[0]


@pytest.mark.parametrize("error", [Declined("No such model"), Disconnected("cut")])
async def test_a_command_that_fails_is_not_run_again_and_stops_what_follows(outbox, api, returned, error):
    outbox.perform("/model x", step_that(api, raises=error))
    outbox.send("one")
    await settle()
    outbox.open(api, "s")
    await settle()
    assert (api.calls, returned) == ([], ["/model x\n\none"])


async def test_what_a_restart_has_lost_comes_back(outbox, returned):
    outbox.send("one")
    await settle()
    outbox.observe(document(1, running=False), restarted=True)
    assert returned == ["one"]


async def test_a_queued_message_that_the_turn_ends_without_comes_back(outbox, api, returned):
    outbox.send("one")
    await settle()
    outbox.observe(document(2, queued=[Queued("q", "one", api.request_ids[0], True)]))
    outbox.observe(document(3))
    assert returned == []
    outbox.observe(document(4, running=False))
    assert returned == ["one"]


@pytest.mark.parametrize(("taken", "back"), [(set(), ["last"]), ({"q2"}, [])])
async def test_the_last_of_the_queue_is_taken_back_unless_the_agent_has_it(
    outbox, api, returned, taken, back
):
    first = Queued("q1", "first", "r1", True)
    outbox.observe(document(2, queued=[first, replace(first, id="q2", text="last", request_id="r2")]))
    api.taken_by_agent = taken
    await outbox.take_back_last()
    assert returned == back


async def test_a_held_place_keeps_later_messages_waiting(outbox, api):
    fill = outbox.hold()
    outbox.send("two")
    await settle()
    assert api.calls == []
    assert fill("one")
    await settle()
    assert api.calls == [("prompt", "one"), ("prompt", "two")]


async def test_a_held_place_that_is_given_up_returns_what_waited_for_it(outbox, api, returned):
    fill = outbox.hold()
    outbox.send("two")
    assert not fill("")
    await settle()
    assert (api.calls, returned) == ([], ["two"])


async def test_what_is_sent_during_an_interrupt_goes_out_after_the_stop(outbox, api, returned, services):
    api.gate.clear()
    outbox.send("in flight")
    outbox.send("unsent")
    await settle()
    services.start(outbox.interrupt())
    await settle()
    outbox.send("instead")
    api.gate.set()
    await settle()
    assert returned == ["unsent"]
    assert api.calls == [("prompt", "in flight"), ("stop", "s"), ("prompt", "instead")]


async def test_what_is_unsent_goes_along_to_the_next_session(outbox, api, services):
    outbox.close()
    fill = outbox.hold()
    outbox.send("two")
    successor = Outbox(services, no_pictures)
    outbox.hand_over(successor)
    successor.open(api, "next")
    assert fill("one")
    await settle()
    assert (outbox.texts(), api.calls) == ([], [("prompt", "one"), ("prompt", "two")])
