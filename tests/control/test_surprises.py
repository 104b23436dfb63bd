"""Ordinary things that happen to a project, a session or a model's server."""

import json
import shutil
import ssl
import subprocess
import tempfile
from pathlib import Path

import pytest

from dsh_tui.demo.model import Reply, ScriptedModel
from dsh_tui.document.entries import RetryEntry, ToolEntry
from dsh_tui.projection.cards import card_for
from tests.support.frames import entries
from tests.support.playbook import bash, call, last_result
from tests.support.ui import ENTER, UP, ctrl, window

pytestmark = pytest.mark.shares_dsh


def last_card(ui):
    return card_for(entries(ui.current.document, ToolEntry)[-1])


@pytest.mark.needs("bwrap")
async def test_a_failure_is_marked_in_the_minimal_shell_and_in_a_background_job(world):
    world.book.on("job", bash("sleep 0.2; exit 3", run_in_background=True), Reply("Started."))
    world.book.on(
        "list",
        call("bash", command="ls /nope"),
        call("bash", command="exit 9"),
        call("bash", command="echo fine"),
        Reply("Listed."),
    )
    async with window(world, size=(100, 40)) as ui:
        await ui.keys("job", ENTER)
        await ui.sees("A background job failed sleep 0.2; exit 3 ✗ exit 3")
        await ui.idle()
        await ui.keys("/new", ENTER, "/mode minimal", ENTER)
        await ui.ask("list", "Listed.")
        await ui.sees("✗ exit 2", "No such file", "✗ exit 9")
        assert (last_card(ui).trouble, last_card(ui).result[0].text.strip()) == (None, "fine")


async def test_a_search_says_what_was_cut(world):
    for number in range(400):
        (world.project / f"{number}.txt").write_text("needle\n")
    world.book.on("find", call("glob", pattern="*.txt"), Reply("Found."))
    world.book.on("search", call("grep", pattern="needle"), Reply("Searched."))
    async with window(world) as ui:
        await ui.ask("find", "Found.")
        await ui.keys(ctrl("o"))
        await ui.sees("Only the first 100 of 400 are listed")
        await ui.ask("search", "Searched.")
        await ui.sees("Only the first 250 of 400 are listed")


@pytest.mark.parametrize(
    ("before", "change", "counts", "shown"),
    [
        ("a\nb", call("write", file_path="f", content="a\nb\n"), (1, 1), "- b ⊘ no newline at the end"),
        ("a\nb\n", call("edit", file_path="f", old_string="b\n", new_string="b"), (1, 1), "+ b ⊘ no newline"),
        (
            "\tb\n",
            call("edit", file_path="f", old_string="\t", new_string="    "),
            (1, 1),
            "1 - → b 1 + ····b",
        ),
        ("a\nb\n", call("write", file_path="f", content="a\r\nb\r\n"), (2, 2), "1 + a␍ 2 + b␍"),
    ],
    ids=["newline added", "newline removed", "tabs", "CRLF"],
)
async def test_a_change_of_white_space_alone_is_counted_and_seen(world, before, change, counts, shown):
    (world.project / "f").write_text(before)
    world.book.on("change", call("read", file_path="f"), change, Reply("Changed."))
    async with window(world) as ui:
        await ui.ask("change", "Changed.")
        await ui.keys(ctrl("o"))
        assert last_card(ui).changes == counts
        await ui.until(lambda: shown in " ".join(ui.text.replace("│", "").split()))


@pytest.mark.needs("bwrap", "git")
async def test_git_in_a_subdirectory_can_stage_its_files(world):
    # The sandbox has a /tmp of its own, which would hide the repository.
    with tempfile.TemporaryDirectory(dir="/var/tmp") as root:
        subprocess.run(["git", "init", "-q", root], check=True)
        (inner := Path(root, "inner")).mkdir()
        (inner / "a").touch()
        world.book.on("add", bash("git add a"), Reply("Tried."))
        async with window(world, f"--workspace {inner}", size=(120, 30)) as ui:
            await ui.ask("add", "Tried.")
        assert subprocess.check_output(["git", "ls-files"], cwd=root) == b"inner/a\n"


async def test_a_deleted_directory_is_named_once_and_nothing_takes_its_place(world):
    async with window(world, size=(120, 30)) as ui:
        await ui.ask("hello")
        shutil.rmtree(world.project)
        for count, line in enumerate(("/export", "!ls", "/diff", "/term"), 1):
            await ui.keys(ctrl("u"), line, ENTER)
            await ui.sees("The directory ~/project no longer exists", *[f"×{count}"] * (count > 1))
        assert not world.project.exists()


@pytest.mark.needs("bwrap")
async def test_a_session_goes_on_where_its_project_was_moved_to(world):
    world.book.on("write", bash("touch made; pwd"), Reply("Written."))
    async with window(world) as ui:
        await ui.ask("remember me")
        original = ui.session_id
        await ui.shared.connection.release(original)
    old, world.project = world.project, world.project.rename(world.home / "moved")
    async with window(world, f"--resume {original}", size=(160, 30)) as ui:
        await ui.sees("~/project no longer exists", f"dsh-tui --resume {original} --workspace DIR")
    async with window(world, f"--resume {original} --workspace {world.project}", size=(120, 30)) as ui:
        await ui.sees("A copy of it goes on in ~/moved")
        await ui.ask("write", "Written.")
        assert str(world.project) in last_result(world.book)
        assert world.book.heard("remember me")
        copy = ui.session_id
    async with window(world, f"--resume {original} --workspace {world.project}") as ui:
        await ui.sees("Written.")
        assert ui.session_id == copy
    assert ((world.project / "made").exists(), old.exists()) == (True, False)


@pytest.mark.own_dsh
async def test_an_archived_session_is_skipped_and_can_be_unarchived(world):
    ids = []
    async with window(world) as ui:
        for text in ("older", "newer"):
            await ui.ask(text)
            ids.append(ui.session_id)
            await ui.keys("/new", ENTER)
            await ui.loses(text)
            await ui.ready()
    [store] = (world.home / ".dsh" / "storages").glob("workspace.json")
    text = store.read_text()
    store.write_text(text.replace('"archivedSessionIds": []', f'"archivedSessionIds": {json.dumps(ids[1:])}'))
    async with window(world, "--continue") as ui:
        await ui.sees("▌ older")
    async with window(world, f"--resume {ids[1]}") as ui:
        await ui.sees("was archived in DSH's web UI", "1. Unarchive it and go on")
        await ui.card()
        await ui.keys("1", ENTER)
        await ui.ready()
        world.book.on("more", Reply("Going on."))
        await ui.ask("more", "Going on.")


@pytest.mark.own_dsh
async def test_continuing_skips_a_blank_session_that_dsh_has_no_summary_of(world):
    async with window(world) as ui:
        await ui.ask("used")
        used = ui.session_id
        await ui.keys("/new", ENTER)
        await ui.until(lambda: ui.session_id not in ("", used))
        await ui.ready()
    # As when DSH ends before it has written them.
    shutil.rmtree(world.home / ".dsh" / "storages" / "session_projcache")
    async with window(world, "--continue") as ui:
        await ui.ready()
        assert ui.session_id == used


@pytest.mark.needs("openssl")
@pytest.mark.own_dsh
async def test_a_certificate_that_is_not_trusted_fails_at_once_and_the_advice_works(world):
    certificate = world.home / "server.pem"
    making = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        [*making.split(), "-keyout", world.home / "key", "-out", certificate], check=True, capture_output=True
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, world.home / "key")
    server = ScriptedModel(world.book)
    server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    server.handle_error = lambda *_: None
    with server:
        world.environment["DEEPSEEK_BASE_URL"] = server.url.replace("http:", "https:")
        async with window(world, size=(120, 30)) as ui:
            await ui.ask("hello", "NODE_EXTRA_CA_CERTS")
            await ui.sees("self-signed certificate")
            assert not entries(ui.current.document, RetryEntry)
        world.environment["NODE_EXTRA_CA_CERTS"] = str(certificate)
        world.book.on("hello", Reply("Trusted."))
        async with window(world) as ui:
            await ui.ask("hello", "Trusted.")


async def test_payment_required_fails_at_once_with_what_to_do(world):
    world.book.on("hello", Reply("Insufficient Balance", status=402))
    async with window(world, size=(120, 30)) as ui:
        await ui.ask("hello", "Insufficient Balance")
        await ui.sees("Add to it at the provider")
        assert not entries(ui.current.document, RetryEntry)


async def test_up_takes_a_queued_message_back_so_that_it_is_sent_once(world):
    world.book.on("work", Reply("Busy", gate=(gate := world.gate())))
    world.book.on("next", Reply("Once."))
    async with window(world) as ui:
        await ui.keys("work", ENTER)
        await ui.sees("Busy")
        await ui.keys("next", ENTER)
        await ui.until(lambda: ui.current.document.session.waiting)
        await ui.keys(UP)
        await ui.until(lambda: ui.draft == "next" and not ui.current.document.session.waiting)
        gate.set()
        await ui.ask("", "Once.")
        assert len(world.book.requests) == 2


async def test_a_mention_is_completed_without_a_space_by_its_parts_and_with_a_narrow_space(world):
    (folder := world.project / "pkg" / "view").mkdir(parents=True)
    (folder / "toolbar.py").touch()
    (world.project / "Shot 1\u202fPM.png").touch()
    async with window(world) as ui:
        await ui.ready()
        await ui.keys("看看@view/tool")
        await ui.sees("❯ pkg/view/toolbar.py")
        await ui.keys(ENTER, "@Shot")
        await ui.sees("❯ Shot 1 PM.png")
        await ui.keys(ENTER)
        assert ui.draft == '看看@pkg/view/toolbar.py @"Shot 1\u202fPM.png" '
