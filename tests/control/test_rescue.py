"""What a killed window has left."""

import json

from tests.support.ui import ENTER, UP, ctrl, window_before_dsh

# As the first release wrote it, with the end of a longer record behind.
FIRST_RELEASE = '{"version": 1, "texts": ["\\u4f60\\u597d"]}longer"]}'


def leave(world, content):
    (folder := world.paths.state / "drafts").mkdir(parents=True)
    (folder / "dead.json").write_text(content)


def saved(world):
    return [
        text
        for path in world.paths.state.glob("drafts/*.json")
        for text in json.loads(path.read_text())["texts"]
    ]


async def test_a_draft_that_starts_with_a_slash_is_kept_but_never_a_key(offline):
    async with window_before_dsh(offline) as ui:
        for text in ("/etc/hosts has a wrong entry", "/plan rewrite the parser"):
            await ui.keys(ctrl("u"), text)
            await ui.until(lambda text=text: saved(offline) == [text])
        await ui.keys(ctrl("u"), "/login sk-abcdefghijk")
        await ui.until(lambda: saved(offline) == [])
        await ui.keys(ENTER)


async def test_a_draft_of_the_first_release_comes_back(offline):
    leave(offline, FIRST_RELEASE)
    async with window_before_dsh(offline) as ui:
        await ui.sees("Up brings it back")
        await ui.keys(UP)
        assert ui.draft == "你好"


async def test_a_truncated_draft_is_read_as_far_as_it_goes_and_reported_once(offline):
    leave(offline, '{"version": 1, "texts": ["a \\"long\\" thought \\u4f60\\u59')
    async with window_before_dsh(offline) as ui:
        await ui.sees("draft was cut short", "dead.damaged")
        await ui.keys(UP)
        assert ui.draft == 'a "long" thought 你'
    assert [path.name for path in offline.paths.state.glob("drafts/*")] == ["dead.damaged"]
