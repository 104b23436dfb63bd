"""Importing from files as Claude Code, Codex and opencode write them."""

import json
import os

import pytest
import yaml

from dsh_tui.config.paths import Paths
from dsh_tui.importing.permissions import claude_rule, codex_rules, without_widening
from dsh_tui.importing.plan import Fate, Importer, carry_out
from dsh_tui.instructions.imports import imports_in
from dsh_tui.mcp.servers import Server, ServerFile
from dsh_tui.rules.judging import Source
from dsh_tui.rules.rule import Effect
from dsh_tui.rules.store import RuleStore
from tests.support.checkpoints import sh
from tests.support.drawing import WORDS
from tests.support.files import contents_of
from tests.support.other_agents import move_in_from_all, write

TOOLS = ("claude", "codex", "opencode")


def importer(offline):
    return Importer(Paths.of_user(), os.environ, offline.project, WORDS)


def test_it_takes_what_it_can_changes_nothing_of_theirs_and_can_run_twice(offline):
    home = offline.home
    move_in_from_all(home, offline.project)
    before = contents_of(home)
    steps = importer(offline).plan(TOOLS)
    assert contents_of(home) == before
    done = carry_out(steps)
    after = contents_of(home)
    assert {path: after[path] for path in before} == before

    assert (home / ".dsh/AGENTS.md").read_text() == "Be brief. @~/style.md\n"
    assert (offline.paths.config / "commands/draft.md").read_text() == "Draft $1"
    assert (offline.project / ".dsh/commands/test.md").exists()
    skill = home / ".dsh/skills/pdf-tools"
    assert yaml.safe_load((skill / "SKILL.md").read_text().split("---")[1]) == {
        "name": "pdf-tools",
        "description": "Use when: a PDF is named",
        "disable-model-invocation": True,
    }
    assert (skill / "scripts/fill.py").read_text() == "pass"
    assert ServerFile(offline.paths).read() == (
        {
            "files": Server("npx", ("files",), {"KEY": "${KEY}"}),
            "db": Server("db-server", project="~/project"),
            "docs": Server(url="https://docs.test/mcp", headers={"Authorization": "Bearer ${DOCS}"}),
            "lint": Server("bun", ("x", "lint"), {"A": "${B}"}, enabled=False),
        },
        {},
    )
    rules = RuleStore(offline.paths, WORDS).read(str(offline.project)).rules
    assert sorted(f"{one.effect} {one.text} ({one.source})" for one in rules) == [
        "allow cargo build (user)",
        "allow cargo test (user)",
        "allow make (here)",
        "allow npm run test (user)",
        "ask git push (user)",
        "deny read:./.env (user)",
        "deny terraform (here)",
        "deny tool:web_fetch (user)",
    ]
    assert {step.name: step.remark.message for step in done if step.fate is Fate.LEAVE} == {
        "old": "mcp.not_supported",
        "allow Bash(python:*)": "import.too_wide",
        "allow Bash(curl:*)": "import.projects_allow",
        "ask bash *": "import.a_default",
        "hooks": "import.hooks",
        "agents/tester.md": "import.agents",
        "~/.codex/AGENTS.md": "import.planned",
    }
    again = carry_out(importer(offline).plan(TOOLS))
    assert ({step.fate for step in again}, contents_of(home)) == ({Fate.HAVE, Fate.LEAVE}, after)


def test_a_file_of_ours_that_appears_after_the_plan_is_kept(offline):
    write(offline.home / ".claude/CLAUDE.md", "theirs")
    steps = importer(offline).plan(TOOLS)
    ours = write(offline.home / ".dsh/AGENTS.md", "mine")
    assert ([step.fate for step in carry_out(steps)], ours.read_text()) == ([Fate.FAILED], "mine")


@pytest.mark.parametrize("text", ["{", "[1]", '{"permissions": 1, "mcpServers": [], "mcp": {"a": 1}}', "\0"])
def test_odd_settings_take_nothing(offline, text):
    for name in (".claude.json", ".claude/settings.json", ".codex/config.toml", ".codex/rules/a.rules"):
        write(offline.home / name, text)
    write(offline.home / ".config/opencode/opencode.json", text)
    assert {step.fate for step in importer(offline).plan(TOOLS)} == {Fate.LEAVE}


@pytest.mark.parametrize(
    ("effect", "written", "ours"),
    [
        ("allow", "Bash(npm test *)", "npm test"),
        ("allow", "Bash(npm test)", None),
        ("deny", "Bash(npm publish)", "npm publish"),
        ("allow", "Bash", None),
        ("allow", "Bash(docker:*)", None),
        ("allow", "Bash(uv run:*)", None),
        ("deny", "Bash(dd if=*)", None),
        ("deny", "Bash(git push*)", "git push"),
        ("allow", "Bash(/usr/bin/env:*)", None),
        ("allow", "Bash(a && b:*)", None),
        ("deny", "Bash", "tool:bash"),
        ("deny", "Edit(//etc/**)", "write:/etc/**"),
        ("ask", "Edit(/docs/**)", "write:./docs/**"),
        ("allow", "Read(~/notes/**)", None),
        ("deny", "mcp__github", "tool:mcp__github__*"),
        ("deny", "WebFetch(domain:a.test)", None),
    ],
)
def test_a_rule_of_claude_code(effect, written, ours):
    taken = claude_rule(written, Effect(effect), Source.HERE, None)
    assert (None if taken.trouble else taken.rule.text) == ours


def test_an_allow_is_left_if_what_narrows_it_is():
    theirs = [("allow", "Bash(git push:*)"), ("deny", "Bash(git * --force)"), ("allow", "Bash(ls:*)")]
    rules = without_widening(
        [claude_rule(text, Effect(effect), Source.USER, None) for effect, text in theirs]
    )
    assert [one.rule.text for one in rules if not one.trouble] == ["ls"]


@pytest.mark.parametrize("denied", ["Bash(aws s3 rm s3://prod*)", "Bash(* --prod)"])
def test_a_wildcard_that_cannot_be_taken_holds_an_allow_back(denied):
    theirs = [(Effect.ALLOW, "Bash(aws s3:*)"), (Effect.DENY, denied)]
    assert all(
        one.trouble
        for one in without_widening([claude_rule(text, effect, Source.USER, None) for effect, text in theirs])
    )


def test_a_local_file_that_came_with_the_clone_allows_nothing_and_a_global_deny_is_global(offline):
    write(offline.project / ".claude/settings.local.json", {"permissions": {"allow": ["Bash(curl:*)"]}})
    write(offline.project / ".dsh/rules.toml", 'deny = ["terraform"]')
    write(offline.home / ".claude/settings.json", {"permissions": {"deny": ["Bash(terraform:*)"]}})
    sh(offline.project, "git init -q && git add -f .")
    assert [(step.name, step.fate) for step in importer(offline).plan(TOOLS)] == [
        ("deny terraform", Fate.TAKE),
        ("allow Bash(curl:*)", Fate.LEAVE),
    ]


def test_nothing_in_a_rules_file_of_codex_is_run(home):
    [rule] = codex_rules(f"prefix_rule(pattern=[open({json.dumps(str(home / 'ran'))}, 'w')])", Source.USER)
    assert (rule.trouble.message, (home / "ran").exists()) == ("import.no_such_rule", False)


def test_imports_are_told_from_handles_packages_and_code():
    text = "See @README and @docs/git.md, @~/.claude/me.md. Ask @bob, me@x.md, "
    text += "use @types/node `@a.md`\n```\n@b.md\n```"
    assert imports_in(text) == ["@README", "@docs/git.md", "@~/.claude/me.md"]
