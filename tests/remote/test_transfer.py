"""Copying and removing over real SFTP."""

import os
import random

import asyncssh
import pytest

from dsh_tui.remote.files import remove
from dsh_tui.remote.transfer import Transfer, mode_after
from tests.support.remote import Doorman, Person, failure_of, machines_with, own_server


@pytest.fixture
async def machines():
    async with machines_with() as machines:
        yield machines


async def copy(machines, source, target, direction="up", host="far"):
    there = await (await machines.pool.connect(host, Person(Doorman.password))).files()
    ends = (machines.here, there) if direction == "up" else (there, machines.here)
    transfer = Transfer(*ends, [(str(source), str(target))])
    await transfer.plan()
    await transfer.run()
    return transfer


def snapshot(folder):
    return {
        path.relative_to(folder): path.readlink()
        if path.is_symlink()
        else path.is_file() and (path.read_bytes(), path.stat().st_mode, int(path.stat().st_mtime))
        for path in folder.rglob("*")
    }


@pytest.mark.parametrize("direction", ["up", "down"])
async def test_a_tree_is_copied_whole_and_what_is_unchanged_is_skipped(home, far, machines, direction):
    (tree := home / "tree" / "deep" / "empty").mkdir(parents=True)
    tree = home / "tree"
    for name in ("plain", "deep/ a b\n$(c)*", "deep/中文", os.fsdecode(b"latin\xe9"), "x" * 255):
        (tree / name).write_bytes(os.fsencode(name))
    (tree / "none").touch(0o755)
    (tree / "loop").symlink_to(".")
    (tree / "out").symlink_to(home / ".ssh")
    first = await copy(machines, tree, far.home / "copy", direction)
    assert (first.copied, first.failures, snapshot(far.home / "copy")) == (8, [], snapshot(tree))
    (tree / "plain").write_text("longer")
    os.mkfifo(tree / "pipe")
    second = await copy(machines, tree, far.home / "copy", direction)
    replaced = [one.target for one in second.overwrites]
    assert (second.copied, second.skipped, replaced) == (1, 7, [str(far.home / "copy" / "plain")])
    assert [one.message for one in second.failures] == ["files.special"]


@pytest.mark.parametrize("direction", ["up", "down"])
async def test_a_cut_leaves_the_original_whole_and_the_next_try_goes_on(home, far, machines, direction):
    (source := home / "big").write_bytes(data := random.Random(1).randbytes(24 << 20))
    (target := far.home / "to" / "big").parent.mkdir()
    target.write_text("original")
    target.chmod(0o640)
    far.line.bytes_left = 18 << 20
    assert await failure_of(copy(machines, source, target, direction)) == "The connection to far was lost."
    assert target.read_text() == "original"
    again = await copy(machines, source, target, direction)
    assert again.moved < len(data) * 0.8
    assert (target.read_bytes() == data, target.stat().st_mode & 0o777) == (True, 0o640)
    assert list(target.parent.iterdir()) == [target]


async def test_a_file_that_changed_since_the_cut_starts_over(home, far, machines):
    (source := home / "big").write_bytes(b"a" * (12 << 20))
    far.line.bytes_left = 10 << 20
    await failure_of(copy(machines, source, target := far.home / "to" / "big"))
    source.write_bytes(data := b"b" * (12 << 20))
    os.utime(source, (5, 5))
    assert (await copy(machines, source, target)).moved == len(data)
    assert (target.read_bytes() == data, list(target.parent.iterdir())) == (True, [target])


async def test_nothing_is_written_or_removed_through_a_link(home, far, machines):
    for folder in (outside := home / "outside", home / "tree" / "sub", far.home / "tree"):
        folder.mkdir(parents=True)
    (outside / "kept").write_text("kept")
    for name in ("sub/kept", "file"):
        (home / "tree" / name).write_text("new!!")
    (far.home / "tree" / "sub").symlink_to(outside)
    (far.home / "tree" / "file").symlink_to(outside / "kept")
    assert len((await copy(machines, home / "tree", far.home / "tree")).failures) == 1
    there = await (await machines.pool.connect("far", None)).files()
    assert "not empty" in await failure_of(remove(there, str(far.home / "tree"), recursive=False))
    assert await remove(there, str(far.home / "tree"), recursive=True) == 3
    assert [path.read_text() for path in outside.iterdir()] == ["kept"]
    assert "home directory" in await failure_of(remove(there, str(far.home.parent), recursive=True))


@pytest.mark.server
async def test_a_name_from_the_server_cannot_lead_out_of_the_folder(home, machines):
    (served := home / "served").mkdir()
    (served / "fine").write_text("x")

    class Hostile(asyncssh.SFTPServer):
        async def scandir(self, path):
            attributes = asyncssh.SFTPAttrs.from_local((served / "fine").stat())
            for name in (b"../escaped", os.fsencode(home / "absolute"), b"a/../../up", b"..", b"", b"fine"):
                yield asyncssh.SFTPName(name, attrs=attributes)

        def open(self, path, flags, attributes):
            return (served / "fine").open("rb")

    async with own_server(home, sftp_factory=Hostile):
        before = set(home.rglob("*"))
        await copy(machines, served, home / "got", "down", "own")
        assert set(home.rglob("*")) - before == {home / "got", home / "got" / "fine"}
        await machines.close()


async def test_a_download_obeys_the_umask(home, far, machines):
    for name, mode in {"open": 0o777, "fixed": 0o444}.items():
        (far.home / "tree").mkdir(exist_ok=True)
        (far.home / "tree" / name).touch()
        (far.home / "tree" / name).chmod(mode)
    before = os.umask(0o027)
    try:
        await copy(machines, far.home / "tree", home / "tree", "down")
    finally:
        os.umask(before)
    modes = [(home / "tree" / name).stat().st_mode & 0o777 for name in (".", "open", "fixed")]
    assert modes == [0o750, 0o750, 0o440]


@pytest.mark.parametrize(
    ("source", "present", "after"),
    [
        (0o755, 0o644, 0o755),
        (0o644, 0o755, 0o644),
        (0o600, 0o644, 0o600),
        (0o644, 0o600, 0o600),
        (0o777, 0o640, 0o750),
    ],
)
def test_a_mode_follows_its_source_but_never_exposes_a_file(source, present, after):
    assert mode_after(source, present) == after
