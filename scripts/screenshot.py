"""Draw `docs/screenshot.svg` from the demo: `make screenshot`."""

import asyncio
import os
from pathlib import Path
from types import SimpleNamespace

from dsh_tui.config.paths import Paths
from dsh_tui.demo.stage import stage
from tests.support.ui import ENTER, window

TARGET = Path(__file__).parent.parent / "docs" / "screenshot.svg"


async def picture():
    with stage(os.environ) as demo:
        os.environ["HOME"] = str(demo.home)
        paths = Paths(demo.home, demo.home, demo.home)
        world = SimpleNamespace(project=demo.project, environment=demo.environment, paths=paths)
        async with window(world, size=(100, 36)) as ui:
            await ui.keys("Why do the tests fail? Fix it and install the module.", ENTER)
            await ui.card()
            await ui.sees("choose")
            return ui.app.export_screenshot(title="dsh-tui, with the demo's scripted model")


TARGET.write_text(asyncio.run(picture()))
