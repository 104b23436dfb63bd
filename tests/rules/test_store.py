"""The files that rules come from."""

import pytest

from dsh_tui.config.files import Explained
from dsh_tui.rules.judging import Rule, Source
from dsh_tui.rules.rule import Effect
from dsh_tui.rules.store import RuleStore
from tests.support.drawing import WORDS
from tests.support.worktrees import made, repository


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def texts(store, directory):
    return {f"{rule.effect} {rule.text}" for rule in store.read(str(directory)).rules}


def test_a_project_tightens_at_once_and_allows_only_what_was_accepted(offline):
    store = RuleStore(offline.paths, WORDS)
    write(file := offline.project / ".dsh/rules.toml", 'allow = ["a"]\ndeny = ["b"]')
    assert texts(store, offline.project) == {"deny b"}
    store.accept(str(offline.project), store.read(str(offline.project)).unaccepted[0].digest)
    assert texts(store, offline.project) == {"allow a", "deny b"}
    write(offline.home / "clone/.dsh/rules.toml", file.read_text())
    write(file, 'allow = ["a", "c"]\ndeny = ["b"]')
    assert texts(store, offline.project) == texts(store, offline.home / "clone") == {"deny b"}
    write(file, "builtin = false")
    assert (
        bool(store.read(str(offline.project)).builtin),
        len(store.read(str(offline.project)).mistakes),
    ) == (True, 1)


@pytest.mark.parametrize("mistake", ["deny = [", 'dney = ["x"]', "ask = 3", 'ask = ["a | b"]', "version = 2"])
def test_a_file_with_a_mistake_allows_nothing_and_still_denies(offline, mistake):
    store = RuleStore(offline.paths, WORDS)
    write(offline.paths.rules, 'allow = ["a"]\ndeny = ["b"]')
    assert texts(store, offline.project) == {"allow a", "deny b"}
    write(offline.paths.rules, f'allow = ["a"]\n{mistake}')
    assert texts(store, offline.project) == {"deny b"}
    assert "rules.toml" in store.read(str(offline.project)).mistakes[0]
    with pytest.raises(Explained):
        store.change(str(offline.project), "", None, [Rule(Effect.ALLOW, "c", Source.USER)])


@pytest.mark.needs("git")
def test_a_rule_for_this_project_holds_in_its_folders_and_worktrees_and_keeps_the_files_comments(offline):
    worktree = made(repository(offline), offline)
    store = RuleStore(offline.paths, WORDS)
    write(offline.paths.rules, '# Mine\nDeny = "b"\n')
    store.change(worktree.path, "", None, [here := Rule(Effect.ALLOW, "npm test", Source.HERE)])
    store.change(
        worktree.path, "", None, [Rule(Effect.ASK, "c", Source.USER), Rule(Effect.DENY, "d", Source.USER)]
    )
    assert texts(store, offline.project / "src") - texts(store, offline.home) == {"allow npm test"}
    store.change(str(offline.project), "", here, [])
    assert texts(store, worktree.path) == {"deny b", "ask c", "deny d"}
    assert offline.paths.rules.read_text().startswith("# Mine\n")


def test_a_table_for_a_folder_within_the_project_holds_there(offline):
    (offline.project / ".git").mkdir()
    (inner := offline.project / "infra").mkdir()
    write(offline.paths.rules, '[projects."~/project/infra"]\ndeny = ["terraform"]')
    store = RuleStore(offline.paths, WORDS)
    [rule] = store.read(str(inner)).rules
    assert (rule.text, store.read(str(offline.project)).rules) == ("terraform", [])
    store.change(str(inner), "", rule, [])
    assert store.read(str(inner)).rules == []
