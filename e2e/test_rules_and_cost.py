"""Rules and cost for scripts."""

from dsh_tui.demo.model import Reply
from tests.support.checkpoints import sh
from tests.support.playbook import bash, escalated, last_result


def set_rules(world, text):
    world.paths.config.mkdir(parents=True, exist_ok=True)
    world.paths.rules.write_text(text)


def test_rules_check(world, cli):
    set_rules(world, 'allow = ["npm test"]\ndeny = ["terraform destroy"]')
    commands = ("npm test", "sudo terraform destroy", "git reset --hard", "ls")
    assert [(cli("rules", "check", one), cli.out) for one in commands] == [
        (0, "allow\nnpm test  (~/.config/dsh-tui/rules.toml)\n"),
        (0, "deny\nterraform destroy  (~/.config/dsh-tui/rules.toml)\n"),
        (0, "ask\ngit reset --hard  (built in)\n"),
        (0, "default\n"),
    ]
    set_rules(world, "allow = [")
    assert "rules.toml" in cli.json("rules", "check", "ls", code=3)["error"]
    assert ("rules.toml" in cli.json("run", "hello", code=3)["error"], world.book.requests) == (True, [])
    assert (cli("rules", "of", "chess"), "terminal" in cli.err) == (3, True)


def test_a_run_takes_rules_and_no_built_in_one_stops_it(world, cli):
    sh(world.project, "git init -q; touch junk")
    world.book.on(
        "work", bash("git clean -fq"), escalated("mkdir ../made"), bash("touch no"), Reply("Worked.")
    )
    assert cli.json("run", "--allow", "mkdir", "--deny", "touch", "work")["rejected"] == []
    assert ([path.name for path in world.project.iterdir()], (world.home / "made").is_dir()) == (
        [".git"],
        True,
    )
    assert "the command line's rule 'touch'" in last_result(world.book)


def test_the_background_host_asks_by_a_built_in_rule_only_while_someone_is_attached(world, cli, launch):
    sh(world.project, "git init -q; touch junk")
    world.book.on("clean", bash("git clean -fq"), Reply("Cleaned."))
    found = cli.json("session", "start", "--text", "clean")
    assert (found["text"], found["cost"] > 0, found["currency"]) == ("Cleaned.", True, "USD")
    window = launch("--attach", "--resume", found["session"])
    window.sees("Cleaned.", "~$")
    window.say("clean")
    window.sees("The built-in rule")


def test_a_run_stops_at_its_budget_and_usage_sums_it_up(world, cli):
    world.configure('[prices."deepseek-flash"]\ninput = 0\noutput = 1000000\ncurrency = "CNY"')
    world.book.on(
        "work", Reply("long " * 20, tools=bash("touch one").tools), bash("touch two"), Reply("Worked.")
    )
    stopped = cli.json("run", "--max-cost", "10", "work", code=4)
    assert ("budget of ¥10.00" in stopped["error"], [path.name for path in world.project.iterdir()]) == (
        True,
        ["one"],
    )
    assert stopped["cost"] > stopped["usage"]["output"] > 0
    more = cli.json("run", "--resume", stopped["session"], "hello")
    assert more["cost"] == more["usage"]["output"]
    usage = cli.json("usage")
    assert (usage["total"]["cost"], usage["projects"][0]["name"]) == (
        stopped["cost"] + more["cost"],
        str(world.project),
    )
    assert (cli("usage"), "Estimate: ~¥" in cli.out, "█" in cli.out) == (0, True, True)
