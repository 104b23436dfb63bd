"""`/config`, against the real runtime and a scripted OpenAI-compatible server."""

from dsh_tui.runtime.context_size import context_sizes
from tests.support.files import files_holding
from tests.support.servers import openai_server
from tests.support.ui import DOWN, ENTER, ESC, UP, ctrl, pasted, window

KEY = "local-0123456789"


def holders(world, text):
    return [path.name for path in files_holding(world.home, text)]


async def test_the_first_run_adds_a_server_and_sends_what_was_typed_to_its_model(world):
    del world.environment["DEEPSEEK_API_KEY"]
    with openai_server(KEY, "small", "large") as server:
        async with window(world, "early") as ui:
            await ui.card()
            await ui.keys("2", ENTER)
            await ui.sees("❯ OpenAI", "llama.cpp")
            assert "groq" not in ui.text
            await ui.keys("another", ENTER, "127.0.0.1", ENTER)
            await ui.sees("An address starts with")
            await ui.keys(ctrl("u"), server.url, ENTER, "wrong-key", ENTER)
            await ui.sees("nothing was saved", "401", server.url)
            await ui.keys(pasted(KEY))
            await ui.sees("•" * len(KEY))
            await ui.keys(ENTER)
            await ui.sees("How many tokens")
            await ui.keys("64k", ENTER)
            await ui.sees("It has 2 models.")
            await ui.keys(ctrl("u"), "openai", ENTER)
            await ui.sees("Take a name that no provider has")
            await ui.keys(ctrl("u"), "Mine", ENTER)
            await ui.sees("❯ small mine")
            await ui.keys(DOWN, ENTER)
            await ui.sees("▌ early", "This is large.", "large answers.")
            await ui.until(lambda: ui.current.document.session.context_window == 65536)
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
        await ui.sees("Open the configuration file")
        await ui.keys(UP, ENTER)
        await ui.sees("DeepSeek-V4-Pro")


async def test_a_small_local_model_is_sized_offered_the_small_mode_and_its_faults_are_explained(world):
    async with window(world, size=(120, 40)) as ui:
        with openai_server("none", "tiny") as server:
            server.facts = {"meta": {"n_ctx": 4096, "n_ctx_train": 131072}}
            await ui.keys("/config", ENTER)
            await ui.sees("Add a provider…")
            await ui.keys(DOWN, ENTER)
            await ui.sees("llama.cpp")
            await ui.keys("another", ENTER, server.url, ENTER, ENTER)
            await ui.sees("It has 1 model.")
            await ui.keys(ENTER)
            await ui.sees("❯ tiny")
            await ui.keys(ENTER)
            await ui.sees("tiny holds 4,096 tokens")
            await ui.card()
            await ui.keys("1", ENTER)
            await ui.sees("tiny answers.")
            await ui.ask("hi", "This is tiny.")
            asked = next(body for body in server.requests if body.get("tools"))
            assert (asked.get("max_tokens") or asked["max_completion_tokens"]) == 1024
            assert ui.current.document.session.mode == "minimal"

            await ui.keys("/config", ENTER)
            await ui.sees("key stored")
            await ui.keys(DOWN, ENTER, UP, UP, ENTER, "unlisted", ENTER, "32k", ENTER)
            await ui.sees("unlisted answers.")
            assert [one for one in ui.shared.models.catalog.names() if "local" in one] == [
                "local/tiny",
                "local/unlisted",
            ]

            await ui.keys("/mode", ENTER)
            await ui.sees("standard")
            await ui.until(lambda: ui.chat.pages.top.loaded)
            ui.chat.pages.top.cursor.go_to(0)
            await ui.keys(ctrl("s"))
            await ui.sees("New sessions start in the mode standard")

            said = "request (9000 tokens) exceeds the available context size (4096 tokens), try increasing it"
            server.error = {"code": 400, "message": said, "type": "exceed_context_size_error"}
            await ui.ask("more", "The model's context is too small")
            assert "{" not in ui.text
        await ui.keys("there?", ENTER)
        await ui.sees(f"127.0.0.1:{server.server_port}")


async def test_ollama_tells_the_context_of_a_loaded_model_and_of_one_that_sets_it():
    with openai_server("key", "loaded", "set") as server:
        server.pages = {"/api/ps": {"models": [{"name": "loaded", "context_length": 4096}]}}
        assert await context_sizes(server.url, "key", server.models) == {"loaded": 4096}
        server.pages["/api/show"] = {"parameters": 'stop  "x"\nnum_ctx     16384'}
        assert await context_sizes(server.url, "key", server.models) == {"loaded": 4096, "set": 16384}
