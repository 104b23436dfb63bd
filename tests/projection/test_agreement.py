"""However a log reaches the fold, the document is the same."""

import copy
import random
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dsh_tui.projection.fold import fold, prepend, replay
from tests.support.effort import rounds
from tests.support.frames import SCENES, frames, log

# These start from a blank session, so they can be chained into one long one.
CHAINABLE = [scene for scene in SCENES if scene not in ("joined", "forked", "crashed")]


def chained(scenes):
    """The live frames of several recordings as one session, with turns, ids and seqs renumbered."""
    live, turns, seq = [], 0, 0
    for number, scene in enumerate(scenes):
        recorded = copy.deepcopy([*frames(scene)[0]["records"], *frames(scene)[1:]])
        for frame in recorded:
            body = frame["event"]["data"] if "event" in frame else frame["frame"]
            if body.get("turn"):
                body["turn"] += turns
            for key in {"id", "retryId", "compactionId"} & set(body):
                body[key] += f"-{number}"
            if "event" in frame:
                frame["event"]["seq"], seq = seq, seq + 1
        turns += sum(frame["event"]["type"] == "turn/start" for frame in log(scene))
        live += recorded
    return live


def events_of(live):
    return [frame for frame in live if frame["type"] == "event"]


def transcript(doc):
    """Session state is left out: a window takes that from its snapshot, not from its events."""
    return doc.entries, doc.unsettled, doc.window, doc.turn.running


@pytest.mark.parametrize("scene", SCENES)
def test_folding_live_and_replaying_agree(scene):
    live, replayed = replay(frames(scene)), replay(log(scene))
    assert transcript(live) == transcript(replayed)
    assert (live.goal, live.todo, live.session.title) == (
        replayed.goal,
        replayed.todo,
        replayed.session.title,
    )


@pytest.mark.parametrize("scene", SCENES)
def test_a_log_cut_in_two_anywhere_joins_up(scene):
    events = log(scene)
    whole = transcript(replay(events))
    for cut in range(1, len(events)):
        assert transcript(prepend(replay(events[cut:]), events[:cut])) == whole, cut


@settings(derandomize=True, deadline=None, max_examples=rounds(150))
@given(st.lists(st.sampled_from(CHAINABLE), min_size=1, max_size=6), st.integers())
def test_live_folding_replaying_and_loading_by_pages_agree(scenes, seed):
    chance, live = random.Random(seed), chained(scenes)
    events = events_of(live)
    assert replay(live) == replay(events)

    # Join anywhere, then let older pages arrive in between the live frames.
    joined = chance.randrange(len(events))
    doc = fold(replay([]), events[joined])
    for frame in live[live.index(events[joined]) + 1 :]:
        doc = fold(doc, frame)
        if doc.window.has_older and chance.random() < 0.05:
            first = doc.window.first_seq
            doc = prepend(doc, events[max(0, first - chance.randint(1, 30)) : first])
    doc = prepend(doc, events[: doc.window.first_seq]) if doc.window.has_older else doc
    assert transcript(doc) == transcript(replay(events))


def damaged(value, chance):
    if chance.random() < 0.06:
        return chance.choice([None, 7, -1, 1.5, float("inf"), "x", True, [], [None], {}, {"type": []}])
    if isinstance(value, dict):
        return {key: damaged(item, chance) for key, item in value.items() if chance.random() > 0.03}
    return [damaged(item, chance) for item in value] if isinstance(value, list) else value


@settings(derandomize=True, deadline=None, max_examples=rounds(200))
@given(st.sampled_from(SCENES), st.integers())
def test_missing_and_mistyped_fields_never_stop_the_fold(scene, seed):
    chance = random.Random(seed)
    doc = replay({key: damaged(value, chance) for key, value in frame.items()} for frame in frames(scene))
    identities = [entry.id for entry in doc.entries]
    assert len(identities) == len(set(identities))
    assert set(doc.unsettled) <= set(identities)


def lines_run(work):
    count = 0

    def trace(*_):
        nonlocal count
        count += 1
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        work()
    finally:
        sys.settrace(before)
    return count


def test_the_cost_of_a_turn_does_not_grow_with_the_session():
    def cost_after(turns):
        live = chained(["tools"] * (turns + 1))
        size = len(live) // (turns + 1)
        doc = replay(live[:-size])
        return lines_run(lambda: replay(live[-size:], doc))

    assert cost_after(60) < 1.02 * cost_after(2)
