"""Syncing over real OpenSSH, with rsync and without."""

import os

import pytest

from dsh_tui.remote.copy_words import outcome, preview
from dsh_tui.remote.sync import Sync, SyncWish
from tests.support.checkpoints import sh
from tests.support.drawing import WORDS
from tests.support.files import names_in, write
from tests.support.remote import failure_of, machines_with

pytestmark = pytest.mark.needs("rsync", "git")
ODD = ["#1 it's $(a) *", ";b", "-c", "new\nline", "中文/\\#101", os.fsdecode(b"latin\xe9")]


@pytest.fixture(params=["rsync", "sftp"])
async def plan(request, home, far, monkeypatch):
    if request.param == "sftp":
        monkeypatch.setattr("dsh_tui.remote.rsync.find_program", lambda *_, **__: None)
    (far.home / ".bashrc").write_text("echo noise that would break rsync")
    async with machines_with() as machines:

        async def plan(remote="~/it's here/project", *, is_upload=True, **more):
            wish = SyncWish(str(home / "project"), remote, is_upload, **more)
            sync = await Sync.plan(wish, await machines.pool.connect("far", None), machines.here)
            assert sync.uses_rsync == (request.param == "rsync")
            return sync

        yield plan


@pytest.fixture
def there(far):
    return far.home / "it's here" / "project"


async def run(planning):
    await (sync := await planning).run()
    assert sync.transfer.failures == []
    return outcome(sync, WORDS)


@pytest.mark.parametrize("is_repository", [True, False])
async def test_a_project_goes_up_without_what_git_ignores(home, there, plan, is_repository):
    files = {".gitignore": "data/\n*.log", "src/.gitignore": "!keep.log", "src/keep.log": "", "run.sh": ""}
    write(
        here := home / "project", files | dict.fromkeys([*ODD, "data/big", "a.log", "x.ckpt", "lib/b"], "x")
    )
    (here / "link").symlink_to("run.sh")
    sh(here, "git init -q lib" + ("; git init -q; git add run.sh" if is_repository else ""))
    assert await run(plan(exclude=("*.ckpt",))) == "12 files synced, 0 deleted."
    assert names_in(there) == sorted([*files, *ODD, "link", "lib/b"])
    assert (await plan(exclude=("*.ckpt",))).is_empty
    (here / "run.sh").chmod(0o755)
    write(here, dict.fromkeys(ODD, "longer"))
    assert await run(plan(exclude=("*.ckpt",))) == "7 files synced, 0 deleted."
    assert ({(there / name).read_text() for name in ODD}, os.access(there / "run.sh", os.X_OK)) == (
        {"longer"},
        True,
    )


async def test_tracked_files_that_were_removed_are_passed_over(home, there, plan):
    write(here := home / "project", dict.fromkeys(["a", "gone", "all/gone", "now-a-file/gone"], "x"))
    sh(here, "git init -q; git add .")
    there.mkdir(parents=True)
    sh(here, "rm -r gone all now-a-file; touch now-a-file")
    assert await run(plan()) == "2 files synced, 0 deleted."
    assert names_in(there) == ["a", "now-a-file"]


async def test_deleting_is_asked_for_and_spares_what_is_ignored_or_left_out(home, there, plan):
    write(home / "project", {".gitignore": "runs/\n*.pt", "a.py": "a"})
    spared = ["runs/1/log", "old/model.pt", "notes.txt", ".git/HEAD"]
    write(there, dict.fromkeys([*spared, "gone.py", "old/gone.py", "all/of/it"], ""))
    await run(plan())
    assert len(names_in(there)) == 9
    shown = preview(await plan(delete=True, exclude=("*.txt",)), WORDS)
    assert ("5 to delete" in shown, "- old/gone.py  deleted" in shown, len(names_in(there))) == (
        True,
        True,
        9,
    )
    await run(plan(delete=True, exclude=("*.txt",)))
    assert (names_in(there), (there / "all").exists()) == (sorted([*spared, ".gitignore", "a.py"]), False)
    assert "is or holds the home" in await failure_of(plan("~", delete=True))


async def test_results_come_back_by_globs_and_newer_files_are_marked(home, there, plan):
    write(here := home / "project", {".gitignore": "runs/", "train.py": "edited here"})
    write(
        there, dict.fromkeys(["runs/1/a.png", "runs/1/b.pt", "runs/2/c.pt", "train.py", ".git/hooks/x"], "x")
    )
    os.utime(there / "train.py", (1e9, 1e9))
    await run(plan(is_upload=False, only=("*.png",)))
    assert (names_in(here), (here / "runs/2").exists()) == ([".gitignore", "runs/1/a.png", "train.py"], False)
    sync = await plan(is_upload=False)
    assert preview(sync, WORDS).split("\n")[1] == "! train.py  NEWER at the target"
    sync.leave(lambda change: change.is_newer_there)
    await sync.run()
    assert outcome(sync, WORDS) == "2 files synced, 0 deleted.\nLeft alone, as newer at the target: train.py"
    assert ((here / "train.py").read_text(), (here / ".git").exists()) == ("edited here", False)


async def test_nothing_is_written_through_a_link_at_the_target(home, far, there, plan):
    write(home / "project", {"data/readme": "x", "a": "x"})
    there.mkdir(parents=True)
    (far.home / "dataset").mkdir()
    (there / "data").symlink_to(far.home / "dataset")
    await (sync := await plan()).run()
    assert "Not a directory" in outcome(sync, WORDS)
    assert (names_in(far.home / "dataset"), (there / "data").is_symlink(), (there / "a").exists()) == (
        [],
        True,
        True,
    )


async def test_what_the_preview_left_alone_stays_when_its_source_changes(home, there, plan):
    write(here := home / "project", {"f": "my edit"})
    write(there, {"f": "the host's"})
    os.utime(there / "f", (1e9, 1e9))
    os.utime(here / "f", (1.1e9, 1.1e9))
    (shown := await plan(is_upload=False)).leave(lambda change: change.is_newer_there)
    write(there, {"f": "the host's next"})
    assert "since the preview: f" in await run(shown.checked_again(shown._link, replace_newer=False))
    assert (here / "f").read_text() == "my edit"


async def test_a_private_folder_arrives_private(home, there, plan):
    write(here := home / "project", {"open/secret/token": "x"})
    (here / "open/secret").chmod(0o700)
    await run(plan())
    assert (there / "open/secret").stat().st_mode & 0o777 == 0o700


async def test_the_ignore_rules_above_a_folder_hold_in_it(home, there, plan):
    write(home, {".gitignore": "project/*\n!project/*.py", "project/.env": "x", "project/a.py": "x"})
    sh(home, "git init -q")
    write(there, {"model.pt": "x"})
    await run(plan(delete=True))
    assert names_in(there) == ["a.py", "model.pt"]


async def test_deleting_spares_a_repository_and_the_ignore_rules_here(home, there, plan):
    spared = [".gitignore", "clone/.git/HEAD", "clone/work.py", "model.pt"]
    write(here := home / "project", dict.fromkeys([*spared, "gone"], "*.pt"))
    write(there, {"result": "x"})
    assert "Deleted: gone" in await run(plan(is_upload=False, delete=True))
    assert names_in(here) == [*spared, "result"]


@pytest.mark.parametrize("plan", ["rsync"], indirect=True)
async def test_a_file_that_the_host_cannot_write_is_named_and_nothing_is_deleted(home, far, there, plan):
    write(home / "project", {"src/model.py": "new", "a.py": "a"})
    write(there, {"src/other.py": "", "old.py": ""})
    sync = await plan(delete=True)
    # In the way of the file, whoever runs the test.
    write(there, {"src/model.py/inside": ""})
    await sync.run()
    told = outcome(sync, WORDS)
    assert told.startswith("1 file synced, 0 deleted.")
    assert "src/model.py was not copied" in told
    assert (there / "old.py").exists()


@pytest.mark.parametrize("plan", ["rsync"], indirect=True)
async def test_what_the_hosts_rsync_complains_of_is_told(home, far, plan):
    write(home / "project", {"a.py": "a"})
    far.program("rsync", "echo Disk quota exceeded >&2; exit 11")
    await (sync := await plan()).run()
    assert "Disk quota exceeded" in outcome(sync, WORDS)


async def test_a_file_in_place_of_a_folder_is_a_failure(home, there, plan):
    write(home / "project", {"cfg": "x"})
    write(there, {"cfg/a": "x"})
    assert "Is a directory" in outcome(await plan(), WORDS)


async def test_an_ignored_folder_that_is_a_link_on_the_host_is_not_deleted(home, far, there, plan):
    write(home / "project", {".gitignore": "runs/"})
    there.mkdir(parents=True)
    (there / "runs").symlink_to(far.home)
    assert (await plan(delete=True)).deletions == []
