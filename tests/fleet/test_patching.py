"""The helper's patches, called in this process on a real directory."""

import itertools
import os
import shutil
import signal
import sys
import tempfile
import time
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dsh_tui.fleet.helper import patching
from dsh_tui.fleet.helper.base import Failure, state_folder
from tests.support.effort import rounds


@pytest.fixture
def work(home):
    (folder := home / "work").mkdir()
    return folder


def patch(work, body, patch_id="p", **options):
    options = {"dry_run": False, "strict": False, "expected": {}} | options
    return patching.patch(str(work), f"*** Begin Patch\n{body}\n*** End Patch\n", patch_id, **options)


def rollback(patch_id="p", force=False):
    return patching.rollback(patch_id, force, f"undo-{patch_id}", False)


def tree(folder):
    return {
        str(path.relative_to(folder)): (path.is_file() and path.read_bytes(), path.stat().st_mode)
        for path in folder.rglob("*")
    }


@pytest.mark.parametrize(
    ("before", "hunks", "after", "note"),
    [
        ("a\nb\nc\n", " a\n-b\n+B", "a\nB\nc\n", ""),
        ("\ufeffa\r\nb\nc", "@@\n-a\n+A\n+A2\n@@\n c\n+d", "\ufeffA\r\nA2\r\nb\nc\r\nd", ""),
        ("a\rb\r", "-b\n+B", "a\rB\r", ""),
        ("a\fb\u2028\n\nc\n", "@@ -1,2 +1,2 @@\n a\fb\u2028\n\n-c\n+C\n\n", "a\fb\u2028\n\nC\n", ""),
        ("a \nb\n", " a\n-b\n+B", "a \nB\n", "line 1 only ignoring trailing space"),
        ("  a\nb\n", " a\n-b", "  a\n", "ignoring surrounding space"),
        ("“a”–\nb\n", ' "a"-\n-b', "“a”–\n", "ignoring typographic"),
        ("a \na\n", "-a\n+A", "a \nA\n", ""),
        ("x\ny\nx\n", "-x\n+X", "X\ny\nx\n", "matches at lines 1 and 3"),
        ("x\n  y\nx\n", "@@ y\n-x\n+X", "x\n  y\nX\n", ""),
        ("x\ny\nx\n", "@@ y\n y\n-x\n+X", "x\ny\nX\n", ""),
        ("x\ndef f():\nx\n", "@@ def f\n-x\n+X", "x\ndef f():\nX\n", "as part of a line"),
        ("x\ny\nx\n", "-x\n+X\n*** End of File", "x\ny\nX\n", ""),
        ("a\nb\n", "@@ a\n+new\n@@\n+end\n*** End of File", "a\nnew\nb\nend\n", ""),
        ("a\nb\n", "@@ -1,0 +2 @@\n+x", "a\nb\nx\n", "added at the end"),
        ("f\n x \ng\n x\n", "@@ f\n- x", "f\n x \ng\n", "but loosely at 2"),
        ("f\n x\n x\n", "@@ f\n- x", "f\n x\n", "matches at lines 2 and 3"),
        ("f\n x\ng\n x\n", "@@ f\n- x", "f\ng\n x\n", ""),
        ("", "+only", "only\n", ""),
    ],
)
def test_a_hunk_changes_only_its_own_bytes_and_strict_refuses_what_is_noted(work, before, hunks, after, note):
    (file := work / "f").write_bytes(before.encode())
    body = f"*** Update File: f\n{hunks}"
    assert patch(work, body, strict=True, dry_run=True)["state"] == ("conflict" if note else "dry_run")
    notes = patch(work, body)["notes"]
    assert (file.read_bytes(), len(notes), note in "".join(notes)) == (after.encode(), bool(note), True)


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("*** Update File: f\n one\n-too\n+2", "closest passage is:\n1\tone\n2\ttwo"),
        ("*** Update File: f\n-three = 4", "3\tthree = 3"),
        ("*** Update File: f\n@@ nowhere\n+x", "anchor `nowhere` was not found"),
        ("*** Update File: f\n-one\n*** End of File", "at the end of the file"),
        ("*** Update File: none\n-x", "does not exist"),
        ("*** Add File: f\n+x", "exists already"),
        ("*** Add File: f/g\n+x", "not a directory"),
        ("*** Update File: f\n*** Move to: ../f", "outside the workdir"),
        ("*** Add File: ../work-2/f\n+x", "outside the workdir"),
        ("*** Add File: out/f\n+x", "outside the workdir"),
        ("*** Delete File: link", "is a link"),
        ("*** Update File: wide\n+x", "UTF-16"),
    ],
)
def test_a_conflict_anywhere_changes_nothing(home, work, body, said):
    (work / "f").write_text("one\ntwo\nthree = 3\n")
    (work / "wide").write_text("x", encoding="utf-16")
    (work / "out").symlink_to(home)
    (work / "link").symlink_to("f")
    answer = patch(work, f"*** Add File: new/file\n+x\n{body}")
    assert (answer["state"], said in "".join(answer["notes"]), (work / "new").exists()) == (
        "conflict",
        True,
        False,
    )


@pytest.mark.parametrize(
    "body",
    [
        "",
        "text",
        "*** Update File: f\n a",
        "*** Update File: f\nbare",
        "*** Add File: f\nbare",
        "*** Add File:\n+x",
    ],
)
def test_a_malformed_patch_is_refused(work, body):
    with pytest.raises(Failure, match=r"Line \d of the patch|no section"):
        patch(work, body)


def test_an_id_applies_once_and_a_forced_rollback_saves_what_it_replaces(work):
    (file := work / "f").write_text("a\n")
    body = "*** Update File: f\n a\n+b"
    assert "changed since it was read" in patch(work, body, expected={str(file): "other"})["notes"][0]
    assert [patch(work, body)["state"] for _ in range(2)] == ["applied", "already_applied"]
    with pytest.raises(Failure, match="another patch"):
        patch(work, f"{body}c")
    file.write_text("mine\n")
    assert (rollback()["state"], file.read_text()) == ("conflict", "mine\n")
    saved = rollback(force=True)["saved_as"]
    assert (file.read_text(), rollback()["state"]) == ("a\n", "already_rolled_back")
    assert (rollback(saved)["state"], file.read_text()) == ("rolled_back", "mine\n")
    assert patch(work, body)["state"] == "already_applied"


def test_a_later_change_of_mode_is_a_change_and_a_huge_deletion_has_a_small_diff(work):
    (work / "big").write_text("x" * 3_000_000)
    assert len(str(patch(work, "*** Delete File: big\n*** Add File: f\n+x"))) < 5000
    (work / "f").chmod(0o400)
    assert rollback()["state"] == "conflict"


def test_backups_go_after_two_weeks(work):
    for name, days in (("old", 15), ("young", 13), ("new", 0)):
        patch(work, f"*** Add File: {name}\n+x", name)
        os.utime(state_folder("patches") / f"patch-{name}", (0, time.time() - days * 86_400))
    assert rollback("young")["state"] == "rolled_back"
    with pytest.raises(Failure, match="14 days"):
        rollback("old")


MIXED = "*** Update File: a\n-1\n+2\n*** Delete File: b\n*** Update File: c\n"
MIXED += "*** Move to: deep/er/c\n+3\n*** Add File: d\n+4"


def is_killed_at(step, work):
    """In a fork, just before its so-manyth call that opens or changes a file."""
    if (child := os.fork()) == 0:
        steps = itertools.count()

        def hook(event, _):
            if (
                event in ("open", "os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.chmod")
                and next(steps) == step
            ):
                os.kill(os.getpid(), signal.SIGKILL)

        sys.addaudithook(hook)
        try:
            work()
        finally:
            os._exit(0)
    return os.waitpid(child, 0)[1] != 0


@pytest.mark.parametrize("killed", ["patch", "rollback"])
@pytest.mark.parametrize("cure", ["patch", "rollback"])
def test_a_kill_at_any_step_is_repaired_by_a_retry_or_a_rollback(work, killed, cure, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: None)

    def afresh():
        for folder in (work, state_folder("patches")):
            shutil.rmtree(folder, ignore_errors=True)
        work.mkdir()
        for name in "abc":
            (work / name).write_text("1\n")
            (work / name).chmod(0o751)
        return tree(work)

    acts, whole, seen = (
        {"patch": lambda: patch(work, MIXED), "rollback": rollback},
        {"rollback": afresh()},
        [],
    )
    acts["patch"]()
    whole["patch"] = tree(work)
    for step in itertools.count():
        afresh()
        if killed == "rollback":
            acts["patch"]()
        if not is_killed_at(step, acts[killed]):
            break
        seen.append(left := tree(work))
        assert patch(work, MIXED, dry_run=True)["state"] in ("dry_run", "already_applied")
        assert tree(work) == left
        if cure == "patch" or (state_folder("patches") / "patch-p" / "record.json").exists():
            acts[cure]()
        assert tree(work) == whole[cure], step
    assert len([one for one in seen if one not in whole.values()]) > 5


LINES = st.lists(
    st.tuples(st.binary(max_size=6), st.sampled_from([b"\n", b"\r\n"]), st.sampled_from("  -+")), max_size=12
)


@settings(derandomize=True, max_examples=rounds(150), deadline=None, suppress_health_check=list(HealthCheck))
@given(
    st.lists(
        st.tuples(LINES, st.booleans(), st.sampled_from([0o600, 0o755]), st.booleans()),
        min_size=1,
        max_size=3,
    )
)
def test_a_patch_makes_what_it_says_and_a_rollback_restores_every_byte_and_mode(home, files):
    work, body, wanted = Path(tempfile.mkdtemp(dir=home)), [], {}
    for number, (lines, has_bom, mode, moves) in enumerate(files):
        lines = [
            (b"%d:%s." % (at, data.translate(None, b"\0\r\n")), end, sign)
            for at, (data, end, sign) in enumerate(lines)
        ]
        lines, bom = [*lines, (b"last", b"\n", "+")], b"\xef\xbb\xbf" * has_bom
        (work / str(number)).write_bytes(
            bom + b"".join(text + end for text, end, sign in lines if sign != "+")
        )
        (work / str(number)).chmod(mode)
        body += [f"*** Update File: {number}", *[f"*** Move to: to/{number}"] * moves]
        body += [sign + text.decode(errors="surrogateescape") for text, _, sign in lines]
        wanted[f"to/{number}" if moves else str(number)] = bom, lines, mode
    before = tree(work)
    assert patch(work, "\n".join(body), work.name)["state"] == "applied"
    for name, (bom, lines, mode) in wanted.items():
        data = (work / name).read_bytes()
        assert data.replace(b"\r", b"") == bom + b"".join(
            text + b"\n" for text, _, sign in lines if sign != "-"
        )
        assert all(text + end in data for text, end, sign in lines if sign == " ")
        assert (work / name).stat().st_mode & 0o777 == mode
    assert (rollback(work.name)["state"], tree(work)) == ("rolled_back", before)
