import asyncio

import pytest

from dsh_tui.runtime.backend import LocalBackend
from dsh_tui.runtime.errors import Disconnected
from dsh_tui.runtime.launch import Launcher


async def test_dsh_keeps_its_state_in_the_users_home_by_default_and_its_token_out_of_the_log(world, caplog):
    caplog.set_level("INFO")
    del world.environment["DSH_HOME"]
    tokens = []
    host = LocalBackend(Launcher(world.environment, world.project), on_secret=tokens.append)
    try:
        await (await host.connect()).connection.close()
    finally:
        await host.close()
    assert (world.home / ".dsh" / "profiles").is_dir()
    assert tokens[0] not in caplog.text


async def test_a_call_while_the_connection_closes_is_told_that_it_is_disconnected(world):
    host = LocalBackend(Launcher(world.environment, world.project), on_secret=lambda _: None)
    try:
        api = await host.connect()
        closing = asyncio.create_task(api.connection.close())
        await asyncio.sleep(0)
        with pytest.raises(Disconnected):
            await api.state("any")
        await closing
    finally:
        await host.close()
