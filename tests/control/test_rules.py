"""Rules, on the real runtime."""

import pytest

from dsh_tui.demo.model import Reply
from tests.support.checkpoints import sh
from tests.support.other_agents import write
from tests.support.playbook import bash, call, escalated, last_result
from tests.support.ui import ENTER, ESC, ctrl, window

pytestmark = pytest.mark.shares_dsh
SIZE = (110, 44)


def set_rules(world, text):
    world.paths.config.mkdir(parents=True, exist_ok=True)
    world.paths.rules.write_text(text)


async def pick(ui, digit, *texts):
    await ui.sees(*texts)
    await ui.card()
    await ui.keys(digit, ENTER)


async def test_an_approval_can_be_remembered_and_removed(world):
    outside = world.home / "outside"
    world.book.on("first", escalated(f"mkdir -p {outside}/1"), Reply("One."))
    world.book.on("second", escalated(f"cd / && mkdir -p {outside}/2 2>&1"), Reply("Two."))
    world.book.on("third", escalated(f"mkdir -p {outside}/3"), Reply("Three."))
    async with window(world, size=SIZE) as ui:
        await ui.keys("first", ENTER)
        await pick(
            ui, "4", "1. Allow once", "4. Always allow mkdir … in this project", "5. Allow mkdir … for this"
        )
        await ui.until(lambda: ui.chat.fields.answer.value == "mkdir")
        await ui.keys(" -p", ENTER)
        await ui.sees("One.")
        await ui.ask("second", "Two.")
        await ui.sees("Allowed by the rule “mkdir -p”")
        assert sorted(path.name for path in outside.iterdir()) == ["1", "2"]
        assert '[projects."~/project"]' in world.paths.rules.read_text()

        await ui.keys("/rules", ENTER)
        await ui.sees("allow mkdir -p this project")
        await ui.keys(ctrl("d"))
        await pick(ui, "2", "Remove this?")
        await ui.until(lambda: "mkdir" not in world.paths.rules.read_text())
        await ui.keys(ESC, "third", ENTER)
        await ui.sees("Allow this command with full access?")


@pytest.mark.parametrize("setup", ["/permission read-only", "/plan"])
async def test_nothing_is_allowed_or_offered_in_read_only_or_plan_mode(world, setup):
    set_rules(world, 'allow = ["touch"]')
    world.book.on("go", escalated("touch made"), Reply("Went."))
    async with window(world, size=SIZE) as ui:
        await ui.keys(setup, ENTER, "go", ENTER)
        await ui.card()
        assert (len(ui.chat.cards.card.choices), (world.project / "made").exists()) == (3, False)


async def test_rules_hold_with_full_access_in_subagents_and_in_terminals(world):
    set_rules(world, 'deny = ["touch denied", "read:.env"]\nask = ["touch asked"]')
    sh(world.project, "echo needle secret > .env; echo needle open > a; git init -q")
    world.book.on("deny", bash("sh -c 'touch denied'"), Reply("Denied."))
    world.book.on("tab", call("tty_run", command="touch denied"), Reply("Tabbed."))
    world.book.on("search", call("grep", pattern="needle", include="{.env,a}"), Reply("Searched."))
    world.book.on("clean", bash("git clean -fn"), Reply("Cleaned."))
    world.book.on("ask", bash("touch asked"), Reply("Asked."))
    world.book.on("delegate", call("subagent", description="Dig", prompt="ask below"), Reply("Sent."))
    async with window(world, "--permission danger-full-access", size=SIZE) as ui:
        for prompt, reply in (("deny", "Denied."), ("tab", "Tabbed.")):
            await ui.ask(prompt, reply)
            assert "denied by the user's rule 'touch denied'" in last_result(world.book)
        await ui.sees("Denied by the rule “touch denied”")
        await ui.ask("search", "Searched.")
        assert ("needle open" in last_result(world.book), world.book.heard("secret\\n")) == (True, False)
        assert ".env" not in last_result(world.book)
        await ui.ask("clean", "Cleaned.")
        await ui.ask("delegate", "Sent.")
        await ui.until(
            lambda: any("a subagent cannot ask for" in str(one.body) for one in world.book.requests)
        )
        await ui.idle()
        assert {path.name for path in world.project.iterdir()} == {".env", ".git", "a"}
        await ui.keys("ask", ENTER)
        await pick(ui, "1", "The rule “touch asked” asks about this.")
        await ui.until((world.project / "asked").exists)


async def test_a_built_in_rule_asks_once_even_with_an_escalation_and_can_be_turned_off(world):
    sh(world.project, "git init -q; touch junk")
    world.book.on("clean", escalated("git clean -fd"), Reply("Cleaned."))
    world.book.on("again", bash("git clean -fd"), Reply("Again."))
    async with window(world, size=SIZE) as ui:
        await ui.keys("clean", ENTER)
        await pick(ui, "1", "with full access?", "The built-in rule “git clean -f”")
        await ui.sees("Cleaned.")
        await ui.keys("/rules", ENTER)
        await ui.sees("git commands that an undo cannot take back")
        await ui.keys(ENTER)
        await pick(ui, "2", "git reset --hard,")
        await ui.until(world.paths.rules.exists)
        await ui.keys(ESC, ESC)
        await ui.until(lambda: not ui.chat.cards.card and not ui.chat.pages.last)
        await ui.ask("again", "Again.")


async def test_a_projects_allow_waits_for_acceptance_and_a_mistake_is_named_first(world):
    sh(world.project, "mkdir .dsh; echo 'allow = [\"touch\"]' > .dsh/rules.toml")
    world.book.on("go", call("tty_run", command="touch made"), Reply("Went."))
    world.book.on("plain", bash("true"), Reply("Plain."))
    async with window(world, size=SIZE) as ui:
        await ui.sees("wants to allow 1 thing")
        await ui.keys("/rules", ENTER)
        await ui.sees("not accepted")
        await ui.keys(ENTER)
        await ui.sees("Accept the project's rules?")
        await ui.card()
        await ui.keys("2")
        await ui.sees("allow touch the project's file")
        await ui.keys(ESC)
        await ui.ask("go", "Went.")
        assert (world.project / "made").exists()
        set_rules(world, "deny = [")
        await ui.keys("plain", ENTER)
        await ui.sees("this file allows nothing", "Your rules file has a mistake")


async def test_a_terminals_allowance_is_listed_and_revoked(world):
    world.book.on("type", call("tty_send", sid="t1", data="x"), Reply("Typed."))
    async with window(world, size=SIZE) as ui:
        await ui.ready()
        await ui.keys("/term cat", ENTER)
        await ui.until(lambda: ui.shared.tabs.has_keys)
        await ui.keys(ctrl("]"), "type", ENTER)
        await pick(ui, "4")
        await ui.sees("Typed.")
        await ui.keys("/rules", ENTER)
        await ui.sees("typing in the terminal t1")
        await ui.keys(ctrl("d"))
        await pick(ui, "2", "Remove this?")
        await ui.until(lambda: not ui.shared.tabs.terminals.all[0].trusted_by)


async def test_a_subagent_cannot_run_what_a_built_in_rule_asks_about(world):
    world.book.on("delegate", call("subagent", description="Tidy", prompt="tidy below"), Reply("Sent."))
    world.book.on("tidy below", bash("git clean -fd"))
    async with window(world) as ui:
        await ui.keys("delegate", ENTER)
        await ui.until(lambda: any("the built-in rule" in str(one.body) for one in world.book.requests))


async def test_an_approved_search_still_hides_what_is_denied(world):
    write(world.paths.rules, 'deny = ["read:.env"]\nask = ["read:config/"]')
    write(world.project / "config/.env", "needle hunter2")
    write(world.project / "config/a", "needle plain")
    world.book.on("go", call("grep", pattern="needle", path="config", include="{.env,a}"), Reply("Found."))
    async with window(world) as ui:
        await ui.keys("go", ENTER)
        await ui.card()
        await ui.keys("1", ENTER)
        await ui.sees("Found.")
        assert ("needle plain" in (told := last_result(world.book)), "hunter2" in told) == (True, False), told
