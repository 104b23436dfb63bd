"""Random work by the agent and the person, with undos and redos, against plain copies of the tree."""

import random
import shutil

import pytest

from dsh_tui.checkpoints import disk
from dsh_tui.checkpoints.requests import Hold
from tests.support.checkpoints import tree_of
from tests.support.effort import rounds

NAMES = ("a", "b", "-c", "d e", "名", "f*")


def mutate(rng, folder, modes):
    """One change somewhere under the folder."""
    paths = [folder / name for name in sorted(tree_of(folder))]
    folders = [folder, *(path for path in paths if path.is_dir() and not path.is_symlink())]
    files = [path for path in paths if path.is_file() and not path.is_symlink()]
    fresh = rng.choice(folders) / rng.choice(NAMES)
    what = rng.choice(["write", "write", "edit", "edit", "mode", "rename", "delete", "folder", "link"])
    if what in ("edit", "mode") and files:
        file = rng.choice(files)
        if what == "mode":
            file.chmod(rng.choice(modes))
        else:
            file.write_bytes(file.read_bytes()[: rng.randrange(40)] + rng.randbytes(rng.randrange(3)))
    elif what == "delete" and paths:
        remove(rng.choice(paths))
    elif what == "rename" and paths:
        source = rng.choice(paths)
        if not (fresh.is_relative_to(source) or source.is_relative_to(fresh)):
            remove(fresh)
            source.rename(fresh)
    else:
        remove(fresh)
        if what == "folder":
            fresh.mkdir()
        elif what == "link":
            fresh.symlink_to(rng.choice([*NAMES, ".", "/"]))
        else:
            fresh.write_bytes(rng.choice([b"", b"line\r\n", rng.randbytes(30)]))


def remove(path):
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@pytest.mark.parametrize("is_indexed", [False, True])
@pytest.mark.parametrize("seed", range(max(1, rounds(6))))
def test_undo_and_redo_agree_with_plain_copies(root, agent, monkeypatch, seed, is_indexed):
    rng = random.Random(seed)
    modes = [0o644, 0o755, 0o600, 0o664]
    if is_indexed:
        # Files go into git's index at once. Within a second, git sees only these modes change.
        monkeypatch.setattr(disk, "SETTLING_NS", 0)
        modes = modes[:2]
    work, mine = root / "work", root / "mine"
    for folder in (work, mine):
        folder.mkdir()
        for _ in range(8):
            mutate(rng, folder, modes)
    copies = []
    """The tree before each turn that is in force."""
    redos = []
    for _ in range(25):
        what = rng.choice(["turn", "turn", "undo", "redo"])
        if rng.random() < 0.5:
            mutate(rng, mine, modes)
        own = tree_of(mine)
        if what == "undo" and copies:
            count = rng.randint(1, min(3, len(copies)))
            redos.append((tree_of(work), list(copies), list(agent.messages)))
            assert agent.undo(count).left == ()
            assert (tree_of(work), tree_of(mine)) == (copies[-count], own)
            del copies[-count:], agent.messages[-count:]
        elif what == "redo" and redos:
            tree, copies, agent.messages = redos.pop()
            assert agent.redo().left == ()
            assert (tree_of(work), tree_of(mine)) == (tree, own)
        else:
            copies.append(tree_of(work))
            redos.clear()
            agent.turn()
            for _ in range(rng.randint(1, 2)):
                with agent.step():
                    for _ in range(rng.randint(1, 4)):
                        mutate(rng, work, modes)
                mutate(rng, mine, modes)
            if rng.random() < 0.5:
                agent.write("work/notes/edited", str(rng.random()))


@pytest.mark.parametrize("seed", range(max(1, rounds(8))))
def test_no_undo_loses_what_the_person_did_to_the_same_files(root, agent, seed):
    rng = random.Random(seed)
    modes = [0o644, 0o755, 0o600]
    for _ in range(10):
        mutate(rng, root, modes)
    for _ in range(8):
        was = tree_of(root)
        agent.turn()
        with agent.step():
            for _ in range(5):
                mutate(rng, root, modes)
        became = tree_of(root)
        for _ in range(3):
            mutate(rng, root, modes)
        edited = tree_of(root)
        left = {path for path, fate in agent.fates().items() if fate in list(Hold)}
        left |= {file.path.removeprefix(f"{root}/") for file in agent.undo().left}
        now = tree_of(root)
        for path in {*was, *became, *edited, *now}:
            old, new, mine, result = (tree.get(path, "") for tree in (was, became, edited, now))
            if None in (old, new, mine, result):
                continue
            assert result == (old if mine == new and path not in left else mine), path
        agent.redo()
        assert {path: one for path, one in tree_of(root).items() if one is not None} == {
            path: one for path, one in edited.items() if one is not None
        }
