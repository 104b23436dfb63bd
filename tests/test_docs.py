"""The manual agrees with the program, and with itself."""

import re
from pathlib import Path

from scripts.reference import TARGET, reference
from tests.support.ui import window_before_dsh

ROOT = Path(__file__).parent.parent


async def test_the_reference_is_current_and_each_command_is_explained(offline):
    async with window_before_dsh(offline) as ui:
        actions = ui.chat.actions
    assert TARGET.read_text() == reference(actions), "Run `make docs`."
    explained = set(re.findall(r"`/([\w?]+)", (ROOT / "docs" / "commands.md").read_text()))
    assert {name for action in actions for name in action.commands} - explained == set()


def test_every_link_leads_somewhere():
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")):
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                assert anchor in [
                    re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings
                ], (page.name, anchor)
