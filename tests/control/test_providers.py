"""`/config`, against the real runtime and a scripted OpenAI-compatible server."""

from tests.support.servers import openai_server
from tests.support.ui import DOWN, ENTER, ESC, UP, ctrl, pasted, window

KEY = "local-0123456789"


def holders(world, text):
    return [
        path.name for path in world.home.rglob("*") if path.is_file() and text.encode() in path.read_bytes()
    ]


async def test_the_first_run_adds_a_server_and_sends_what_was_typed_to_its_model(world):
    del world.environment["DEEPSEEK_API_KEY"]
    with openai_server(KEY, "small", "large") as server:
        async with window(world, "early") as ui:
            await ui.card()
            await ui.keys("2", ENTER)
            await ui.sees("❯ OpenAI-compatible server")
            await ui.keys(ENTER, ctrl("u"), "127.0.0.1", ENTER)
            await ui.sees("An address starts with")
            await ui.keys(ctrl("u"), server.url, ENTER, "wrong-key", ENTER)
            await ui.sees("nothing was saved", "401", server.url)
            await ui.keys(ENTER, pasted(KEY))
            await ui.sees("•" * len(KEY))
            await ui.keys(ENTER)
            await ui.sees("It has 2 models.")
            await ui.keys(ctrl("u"), "openai", ENTER)
            await ui.sees("Take a name that no provider has")
            await ui.keys(ctrl("u"), "Mine", ENTER)
            await ui.sees("❯ small mine")
            await ui.keys(DOWN, ENTER)
            await ui.sees("▌ early", "This is large.")
            assert (holders(world, KEY), ui.chat.cards.card, ui.draft) == ([".credentials.yaml"], None, "")

            server.models += ["newest", "mine/newest"]
            await ui.keys("/config", ENTER)
            await ui.sees("DeepSeek no key", f"mine 127.0.0.1:{server.server_port} · key stored 2 models")
            await ui.keys(DOWN, ENTER, DOWN, DOWN, ENTER)
            await ui.sees("Models updated.")
            await ui.ask("/model mine/newest\rhello", "This is newest.")
            await ui.keys("/effort", ENTER)
            await ui.sees("newest has no levels of effort")
            await ui.keys("/login", ENTER)
            await ui.sees("4 models")
            await ui.keys(DOWN, ENTER, UP, ENTER, "1", ENTER)
            await ui.until(lambda: ui.shared.models.is_empty and not holders(world, KEY))


async def test_a_provider_that_dsh_knows_gets_its_key_set_and_removed(world):
    async with window(world) as ui:
        await ui.keys(f"/login {KEY}", ENTER)
        await ui.sees("key from DEEPSEEK_API_KEY")
        await ui.keys(DOWN, ENTER)
        await ui.sees("OpenAI-compatible")
        await ui.keys("groq", ENTER, "half typed", ESC)
        assert (ui.chat.cards.card, ui.draft, ui.shared.history.newest_first()) == (None, "", ["/login"])
        await ui.keys("/config", ENTER)
        await ui.sees("Add a provider…")
        await ui.keys(DOWN, ENTER)
        await ui.sees("OpenAI-compatible")
        await ui.keys("groq", ENTER, KEY, ENTER)
        await ui.sees("DSH also makes it your default")
        await ui.keys(ESC)
        await ui.until(lambda: len(ui.shared.models.catalog.groups) == 2)
        assert ui.shared.models.choice_for(ui.current.document.session).provider == "deepseek-official"
        await ui.keys("/config", ENTER)
        await ui.sees("groq key stored")
        await ui.keys(DOWN, ENTER, DOWN, ENTER, "1", ENTER)
        await ui.sees("Removed.")
        assert holders(world, KEY) == []
        default = "- {id: agent-default-model, config: {provider: deepseek-official, model: deepseek-v4-pro}}"
        ui.edits_with(lambda text: f"{text}\n{default}\n")
        await ui.keys("/config", ENTER)
        await ui.sees("Edit DSH's own configuration")
        await ui.keys(UP, ENTER)
        await ui.sees("DeepSeek-V4-Pro")
