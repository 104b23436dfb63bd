import os
import subprocess

import pytest

from dsh_tui.git.changes import changes_in
from dsh_tui.git.run import GitError, TooLarge

pytestmark = pytest.mark.needs("git")


@pytest.fixture
def git(home):
    def run(*arguments):
        subprocess.run(
            ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *arguments], cwd=home, check=True
        )

    run("init", "-q")
    return run


async def summary(folder):
    return {
        diff.path: [(line.change, line.text, line.old_number, line.new_number) for line in diff.lines]
        for diff in await changes_in(str(folder))
    }


async def test_staged_unstaged_untracked_and_binary_files(home, git):
    (home / "a 文.txt").write_text("keep\n-- old\n")
    (home / "gone").write_text("bye\n")
    git("add", ".")
    assert set(await summary(home)) == {"a 文.txt", "gone"}
    git("commit", "-qm", "First")
    git("rm", "-q", "gone")
    (home / "a 文.txt").write_text("keep\n++ new")
    (home / "new").write_text("hi\n")
    (home / "blob").write_bytes(b"\0\1")
    assert await summary(home) == {
        "a 文.txt": [(" ", "keep", 1, 1), ("-", "-- old", 2, 0), ("+", "++ new", 0, 2)],
        "gone": [("-", "bye", 1, 0)],
        "blob": [],
        "new": [("+", "hi", 0, 1)],
    }


async def test_no_program_named_in_the_repositorys_configuration_is_run(home, git):
    (home / "a").write_text("one\n")
    (home / ".gitattributes").write_text("a filter=x diff=x\n")
    git("add", ".")
    git("commit", "-qm", "First")
    for name in ("filter.x.clean", "diff.x.textconv", "diff.external", "core.fsmonitor"):
        git("config", name, f"touch {home}/ran; cat")
    (home / ".git/hooks/post-index-change").write_text(f"#!/bin/sh\ntouch {home}/ran\n")
    (home / ".git/hooks/post-index-change").chmod(0o755)
    os.utime(home / ".gitattributes", (1, 1))
    (home / "a").write_text("two\n")
    assert list(await summary(home)) == ["a"]
    assert not (home / "ran").exists()


async def test_outside_a_repository_git_says_why(home):
    with pytest.raises(GitError, match="not a git repository"):
        await changes_in(str(home))


async def test_a_huge_change_is_refused(home, git):
    (home / "big").write_text("line of text\n" * 800_000)
    git("add", ".")
    with pytest.raises(TooLarge):
        await changes_in(str(home))


async def test_untracked_files_past_their_shared_limit_are_only_named(home, git):
    for name in "abc":
        (home / name).write_text(("x" * 999 + "\n") * 450)
    assert [len(lines) for lines in (await summary(home)).values()] == [450, 450, 0]


async def test_the_users_diff_settings_change_nothing(home, git):
    (home / "a").write_text("one\n\n\ntwo\nend")
    git("add", ".")
    git("commit", "-qm", "First")
    (home / "a").write_text("one\n\n\n2\nend\n")
    usual = await changes_in(str(home))
    assert [line.text for line in usual[0].lines if line.lacks_newline] == ["end"]
    for setting in ("suppressBlankEmpty true", "context 0", "mnemonicPrefix true", "orderFile missing"):
        git("config", *f"diff.{setting}".split())
    assert await changes_in(str(home)) == usual


async def test_a_sha256_repository_without_commits(home):
    subprocess.run(["git", "init", "-q", "--object-format=sha256", home], check=True)
    (home / "a").write_text("one\n")
    subprocess.run(["git", "-C", home, "add", "a"], check=True)
    assert await summary(home) == {"a": [("+", "one", 0, 1)]}


async def test_a_submodules_own_configuration_starts_no_program(home, git):
    inner = ("-C", "inner")
    git("init", "-q", "inner")
    for text in ("one", "two"):
        (home / "inner" / "a").write_text(text)
        git(*inner, "add", "a")
        git(*inner, "commit", "-qm", text)
        if text == "one":
            git("add", "inner")
            git("commit", "-qm", "First")
    git("config", "diff.submodule", "diff")
    git(*inner, "config", "diff.external", f"touch {home}/ran; true")
    assert list(await summary(home)) == ["inner"]
    assert not (home / "ran").exists()
