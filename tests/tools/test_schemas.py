import json

import pytest

from tests.support.agent import agent_with


@pytest.mark.needs("tmux")
async def test_schemas_have_no_bound_that_a_grammar_must_spell_out_and_the_limits_still_hold(home, far):
    async with agent_with(home) as agent:
        await agent.fleet.refresh()
        described = agent.box.describe()
        assert {"tty_send", "orca_launch", "sftp_write"} <= {tool["name"] for tool in described}
        for tool in described:
            for schema in tool["parameters"]["properties"].values():
                assert not {"maxLength", "maxItems", "pattern"} & schema.keys(), json.dumps(tool)
        assert "length <= 100000" in await agent("tty_run", command="x" * 100_001)
