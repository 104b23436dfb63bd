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
    with stage(os.environ, pace=2) as demo:
        os.environ["HOME"] = str(demo.home)
        paths = Paths(demo.home, demo.home, demo.home, demo.home)
        world = SimpleNamespace(project=demo.project, environment=demo.environment, paths=paths)
        async with window(world, size=(150, 44)) as ui:
            await ui.keys("Why does test_retry fail on CI?", ENTER)
            await ui.sees("4 calls · finished", "Explored 4 files", "The cache reads")
            return ui.app.export_screenshot(title="dsh-tui, with the demo's scripted model")


TARGET.write_text(asyncio.run(picture()))
