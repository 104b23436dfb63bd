"""Listing, reading, staging and reverting, against real git."""

import os

import pytest

from dsh_tui.config.files import Explained
from dsh_tui.git.blocking import BlockingGit
from dsh_tui.git.repository import Repository
from dsh_tui.git.trust import Trust
from dsh_tui.review.file_diff import FileDiff
from dsh_tui.review.requests import (
    LARGEST_SHOWN,
    BeginCommit,
    FindText,
    ListChanges,
    PrepareCommit,
    ReadFiles,
    Revert,
    Scope,
    ScopeKind,
    Stage,
    Unrevert,
)
from dsh_tui.review.service import answer
from tests.support.checkpoints import Agent, sh, tree_of

pytestmark = pytest.mark.needs("git")
COMMIT = "git add -A; git commit -qm c"
TWO_HUNKS = f"seq 30 > a; {COMMIT}; sed -i 's/^2$/two/; /^28$/d' a"


class Desk:
    def __init__(self, folder, home):
        self.folder = folder
        self.state = home / "state"
        self.agent = Agent(folder)

    def sh(self, script):
        return sh(self.folder, script)

    def trust(self):
        Trust(self.state, Repository(str(self.folder), BlockingGit(""), os.environ)).accept()

    async def ask(self, kind, *arguments, **options):
        return await answer(kind(str(self.folder), *arguments, **options), self.state, os.environ)

    async def files(self, kind="uncommitted", ref="", **options):
        scope = Scope(ScopeKind(kind), ref)
        listing = await self.ask(ListChanges, scope, "one", tuple(self.agent.messages), **options)
        return {file.path: file for file in listing.files}

    async def summary(self, *arguments, **options):
        files = await self.files(*arguments, **options)
        return {" ".join(one.paths): f"{one.status} +{one.added} -{one.removed}" for one in files.values()}

    async def diff(self, file):
        [text] = await self.ask(ReadFiles, (file,))
        return text.trouble or FileDiff(text.patch)

    async def lines(self, path, *scope):
        diff = await self.diff((await self.files(*scope))[path])
        return [sign + line for sign, line in zip(diff.signs, diff.lines, strict=True)]

    async def hunk(self, number, *scope):
        file = (await self.files(*scope))["a"]
        diff = await self.diff(file)
        return file, diff.numbers_of(diff.hunks[number])


@pytest.fixture(params=["top", "below"])
def desk(home, request):
    sh(home, "git init -q -b main project; mkdir project/below")
    return Desk(home / ("project" if request.param == "top" else "project/below"), home)


async def test_every_kind_of_change_is_listed_and_read(desk):
    desk.sh(r"printf 'keep\n-- old\n' > 'a 文'; echo bye > gone; seq 20 > from; echo x > run; echo t > link")
    assert len(await desk.files()) == 5
    desk.sh(
        rf"echo s > same; {COMMIT}; printf 'keep\n++ new\n"
        r"@@ x' > 'a 文'; git rm -q gone; mv from to; echo 21 >> to;"
        r"chmod +x run; rm link; ln -s run link; printf '\0' > blob; echo hi > ./-new; : > empty; touch same"
    )
    was = tree_of(desk.folder.parent, with_git=True)
    assert await desk.summary() == {
        "-new": "A +1 -0",
        "a 文": "M +2 -1",
        "blob": "A +0 -0",
        "empty": "A +0 -0",
        "gone": "D +0 -1",
        "link": "M +1 -1",
        "run": "M +0 -0",
        "from to": "R +1 -0",
    }
    files = await desk.files()
    assert (files["blob"].is_binary, files["run"].new_mode, files["gone"].staged) == (True, 0o100755, "all")
    assert await desk.lines("a 文") == [" keep", "--- old", "+++ new", "+@@ x"]
    assert (await desk.lines("link"), await desk.lines("gone")) == (["-t", "+run"], ["-bye"])
    assert ((await desk.lines("to"))[-2:], await desk.lines("-new")) == ([" 20", "+21"], ["+hi"])
    assert await desk.summary("staged") == {"gone": "D +0 -1"}
    unstaged = await desk.summary("unstaged")
    assert (unstaged["to"], unstaged["empty"], "gone" in unstaged) == ("A +21 -0", "A +0 -0", False)
    assert await desk.ask(FindText, tuple(files.values()), "BYE") == {"gone"}
    assert tree_of(desk.folder.parent, with_git=True) == was


async def test_no_program_of_the_repositorys_runs_and_no_setting_changes_the_result(desk, home):
    desk.sh(
        r"printf 'one\n\n\ntwo\n' > a; echo 'a filter=x diff=x' > .gitattributes; "
        rf"{COMMIT}; sed -i s/two/2/ a; touch b"
    )
    desk.trust()
    usual = await desk.files(), await desk.lines("a")
    for name in ("filter.x.clean", "diff.x.textconv", "diff.external", "core.fsmonitor"):
        desk.sh(f"git config {name} 'touch {home}/ran; cat'")
    hook = home / "project/.git/hooks/post-index-change"
    hook.write_text(f"#!/bin/sh\ntouch {home}/ran\n")
    hook.chmod(0o755)
    for setting in (
        "suppressBlankEmpty true",
        "context 0",
        "mnemonicPrefix true",
        "orderFile missing",
        "noprefix true",
    ):
        desk.sh(f"git config diff.{setting}")
    desk.sh("git config color.ui always")
    assert (await desk.files(), await desk.lines("a")) == usual
    with pytest.raises(Explained, match="new_filter"):
        await desk.ask(Stage, usual[0]["a"], True)
    facts = await desk.ask(PrepareCommit)
    assert {".git/hooks/post-index-change", "filter.x.clean"} < set(facts.distrusted)
    assert not (home / "ran").exists()


async def test_a_filter_that_the_person_set_up_runs_when_they_stage(desk):
    desk.sh("git config filter.x.clean 'tr a-z A-Z'; echo 'a filter=x' > .gitattributes; echo secret > a")
    desk.trust()
    await desk.ask(Stage, (await desk.files())["a"], True)
    assert desk.sh("git show :./a") == "SECRET\n"


async def test_a_submodule_and_a_conflict(desk, home):
    desk.sh(f"git init -q inner; cd inner; echo 1 > a; {COMMIT}; cd ..; echo base > a; {COMMIT} 2>&1")
    desk.sh(
        f"git checkout -qb other; echo theirs > a; {COMMIT}; git checkout -q main; echo ours > a; {COMMIT}"
    )
    desk.sh(
        "git merge other || true; cd inner; echo 2 > a; "
        f"{COMMIT}; git config diff.external 'touch {home}/ran'"
    )
    for scope in ("uncommitted", "unstaged", "staged"):
        assert (await desk.files(scope))["a"].status == "U"
        assert (await desk.lines("a", scope))[:3] == ["+<<<<<<< HEAD", " ours", "+======="]
    inner = (await desk.files())["inner"]
    assert (inner.has_lines, inner.old_blob != inner.new_blob, (home / "ran").exists()) == (
        False,
        True,
        False,
    )
    with pytest.raises(Explained, match="conflicts"):
        await desk.ask(PrepareCommit)


async def test_a_branch_is_compared_with_where_it_left_main(desk):
    desk.sh(f"echo 1 > a; {COMMIT}; git checkout -qb work; echo 2 > b; {COMMIT}; git checkout -q main")
    with pytest.raises(Explained, match="no_base"):
        await desk.files("branch")
    desk.sh(f"echo 3 > later; {COMMIT}; git checkout -q work; echo 4 > c")
    assert list(await desk.files("branch")) == ["b", "c"]
    assert list(await desk.files("ref", "main...work")) == ["b"]
    assert list(await desk.files("ref", "main")) == ["b", "c", "later"]
    with pytest.raises(Explained, match="unknown_ref"):
        await desk.files("ref", "--output=x")


async def test_bulk_is_one_row_and_a_huge_file_hides_no_other(desk):
    desk.sh(
        "mkdir -p web/node_modules/x; cd web; echo a > app.js; "
        "touch yarn.lock made; cd node_modules/x; seq 99 | xargs touch"
    )
    desk.sh(
        "echo 'made linguist-generated' > .gitattributes; "
        f"truncate -s {LARGEST_SHOWN + 1} huge; git init -q own; touch own/a"
    )
    files = await desk.files()
    assert list(files) == [
        ".gitattributes",
        "huge",
        "own/",
        "web/app.js",
        "web/made",
        "web/yarn.lock",
        "web/node_modules/",
    ]
    assert [path for path, file in files.items() if file.is_generated] == ["web/made", "web/yarn.lock"]
    assert (files["huge"].is_large, files["web/node_modules/"].files) == (True, 99)


async def test_whitespace_can_be_ignored(desk):
    desk.sh(f"echo 'a b' | tee a > b; {COMMIT}; echo 'a  b' > a; echo c > b")
    assert list(await desk.files(ignores_space=True)) == ["b"]


async def test_a_sha256_repository_without_commits_and_no_repository(home):
    sh(home, "git init -q --object-format=sha256 one; echo a > one/a; mkdir none")
    assert await Desk(home / "one", home).lines("a") == ["+a"]
    with pytest.raises(Explained) as raised:
        await Desk(home / "none", home).files("staged")
    assert "not a git repository" in raised.value.problem.values["cause"]


async def test_turns_and_the_session_come_from_the_checkpoints_without_a_repository(home):
    sh(home, "mkdir plain; cd plain; seq 20 > from; echo a > a; echo x > run")
    desk = Desk(home / "plain", home)
    desk.agent.turn("mv from to; echo b >> a; chmod +x run")
    desk.sh("echo mine > mine")
    desk.agent.turn("echo c >> a")
    desk.agent.turn()
    assert (await desk.summary("turn"), await desk.lines("a", "turn")) == (
        {"a": "M +1 -0"},
        [" a", " b", "+c"],
    )
    assert (
        await desk.summary()
        == await desk.summary("session")
        == {"a": "M +2 -0", "run": "M +0 -0", "from to": "R +0 -0"}
    )
    desk.sh("sed -i '1i first' a")
    await desk.ask(Revert, (await desk.files("turn"))["a"], "one")
    assert desk.sh("cat a") == "first\na\nb\n"


async def test_a_hunk_is_staged_and_unstaged_by_itself(desk):
    desk.sh(TWO_HUNKS)
    file, hunk = await desk.hunk(1)
    await desk.ask(Stage, file, True, hunk)
    assert (await desk.summary("staged"), (await desk.files())["a"].staged) == ({"a": "M +0 -1"}, "partly")
    file, hunk = await desk.hunk(0, "unstaged")
    await desk.ask(Stage, file, True, hunk)
    assert (await desk.summary("unstaged"), (await desk.files())["a"].staged) == ({}, "all")
    for scope, left in (("uncommitted", {"a": "M +1 -1"}), ("staged", {})):
        file, hunk = await desk.hunk(-1, scope)
        await desk.ask(Stage, file, False, hunk)
        assert await desk.summary("staged") == left


async def test_a_revert_takes_one_hunk_out_of_the_file_and_the_index_and_can_be_undone(desk):
    desk.sh(f"{TWO_HUNKS}; chmod 600 a; git add a")
    was = tree_of(desk.folder)
    file, hunk = await desk.hunk(0)
    reverted = await desk.ask(Revert, file, "one", hunk, unstages=True)
    assert await desk.summary() == await desk.summary("staged") == {"a": "M +0 -1"}
    with pytest.raises(Explained, match="stale"):
        await desk.ask(Revert, file, "one")
    await desk.ask(Unrevert, reverted.id, "one")
    assert tree_of(desk.folder) == was


@pytest.mark.parametrize(
    "change",
    [
        "rm a",
        "echo n > new",
        "mv a b",
        "git mv a b",
        "chmod +x a",
        r"printf '\0' > a",
        "rm a; ln -s x a",
        "truncate -s -1 a",
    ],
)
async def test_a_whole_file_is_staged_unstaged_reverted_and_brought_back(desk, change):
    desk.sh(f"seq 9 > a; touch .keep; {COMMIT}")
    clean = tree_of(desk.folder)
    desk.sh(change)
    changed = tree_of(desk.folder)
    for is_wanted, state in ((True, "all"), (False, "no"), (True, "all")):
        await desk.ask(Stage, *(await desk.files()).values(), is_wanted)
        assert [file.staged for file in (await desk.files()).values()] == [state]
    reverted = await desk.ask(Revert, *(await desk.files()).values(), "one", unstages=True)
    assert (tree_of(desk.folder), desk.sh("git status --short")) == (clean, "")
    await desk.ask(Unrevert, reverted.id, "one")
    assert tree_of(desk.folder) == changed


async def test_line_endings_and_other_encodings_survive_a_hunk(desk):
    desk.sh(r"echo 'a eol=crlf' > .gitattributes; (printf '\351\n'; seq 30) | sed 's/$/\r/' > a")
    desk.sh(f"{COMMIT} 2>&1; cp a original; sed -i 's/^28/x/' a; cp a wanted; sed -i 's/^2\r/y\r/' a")
    file, hunk = await desk.hunk(0)
    await desk.ask(Revert, file, "one", hunk)
    desk.sh("cmp a wanted")
    file, hunk = await desk.hunk(0)
    await desk.ask(Stage, file, True, hunk)
    assert await desk.summary("staged") == {"a": "M +1 -1"}
    await desk.ask(Revert, (await desk.files())["a"], "one")
    desk.sh("cmp a original")


async def refusal(asked):
    with pytest.raises(Explained) as raised:
        await asked
    return raised.value.problem.message


@pytest.mark.parametrize("on_disk", ["later", "old"])
async def test_what_only_the_index_has_is_listed_and_never_reverted(desk, on_disk):
    desk.sh(f"echo old > a; {COMMIT}; echo precious > a; git add a; echo {on_disk} > a")
    assert await desk.lines("a") == ["-old", "+later" if on_disk == "later" else "+precious"]
    file = (await desk.files())["a"]
    assert await refusal(desk.ask(Revert, file, "one", unstages=True)) == "review.only_in_index"
    assert desk.sh("git show :./a; cat a").split() == ["precious", on_disk]


async def test_a_file_that_git_has_stopped_tracking_is_not_overwritten(desk):
    desk.sh(f"echo old > a; {COMMIT}; git rm -q --cached a; echo a > .gitignore; echo mine > a")
    assert await refusal(desk.ask(Revert, (await desk.files())["a"], "one")) == "review.in_the_way"


async def test_staging_a_row_stages_nothing_of_another(desk):
    desk.sh(f"mkdir build; echo 1 > build/make; echo 1 > a; seq 30 > z; {COMMIT}; echo 2 > build/make")
    desk.sh("cd build; touch $(seq 60); cd ..; rm a; mkdir a; echo secret > a/b; mv z y; sed -i 2d y")
    desk.trust()
    files = await desk.files()
    diff = await desk.diff(files["y"])
    hunk = diff.numbers_of(diff.hunks[0])
    assert await refusal(desk.ask(Stage, files["y"], True, hunk)) == "review.only_whole"
    for path in ("build/", "a", "y"):
        await desk.ask(Stage, files[path], True)
    assert set(await desk.files("unstaged")) == {"build/make", "a/b"}


async def test_a_filtered_file_is_not_reverted_by_hunk_nor_by_a_script_that_has_changed(desk):
    desk.sh("echo 'tr a-z n-za-m' > f.sh; echo 'a filter=x' > .gitattributes")
    desk.sh(
        'for way in clean smudge; do git config filter.x.$way "sh $(git rev-parse --show-prefix)f.sh"; done'
    )
    desk.sh(f"echo hello > a; {COMMIT}; echo more >> a")
    desk.trust()
    file, hunk = await desk.hunk(0)
    assert await refusal(desk.ask(Revert, file, "one", hunk)) == "review.filtered"
    desk.sh("echo 'touch ran' > f.sh")
    assert await refusal(desk.ask(Revert, file, "one")) == "review.new_filter"


async def test_a_commit_names_a_submodules_new_filter_and_takes_no_file_that_was_not_listed(desk):
    desk.sh(f"git init -q sub; (cd sub; touch f; {COMMIT}); {COMMIT} 2> /dev/null; touch a")
    desk.trust()
    desk.sh("git -C sub config filter.x.clean cat")
    facts = await desk.ask(PrepareCommit)
    assert [name.split()[0] for name in facts.distrusted] == ["filter.x.clean"]
    desk.sh("touch unseen")
    assert await refusal(desk.ask(BeginCommit, "m", facts.digest, facts.versions)) == "commit.other_files"


async def test_an_attribute_cannot_hide_text(desk):
    desk.sh(rf"echo 1 > a; echo '* -diff' > .gitattributes; {COMMIT}; echo 2 > a; printf '\0' > b")
    files = await desk.files()
    assert (files["a"].has_lines, files["a"].is_generated, files["b"].has_lines) == (True, True, False)
    assert await desk.lines("a") == ["-1", "+2"]


async def test_a_script_that_a_hook_names_is_watched_and_a_failed_commit_stages_nothing(desk):
    hook = "$(git rev-parse --git-path hooks/pre-commit)"
    desk.sh(f"touch check.sh; {COMMIT}")
    desk.sh(f'echo "sh $(git rev-parse --show-prefix)check.sh" > {hook}; chmod +x {hook}')
    desk.trust()
    desk.sh("echo 'exit 3' > check.sh; touch new")
    facts = await desk.ask(PrepareCommit)
    assert [name.endswith("check.sh)") for name in facts.distrusted] == [True]
    command = await desk.ask(BeginCommit, "m", facts.digest, facts.versions)
    assert (
        desk.sh(f"{command} || git diff --cached --name-only --exit-code && git rev-list --count HEAD")
        == "1\n"
    )
