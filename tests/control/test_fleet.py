"""The fleet as a person sees it."""

import pytest

from dsh_tui.fleet.values import Resources, Wish
from tests.support.playbook import call
from tests.support.remote import save
from tests.support.sshd import GPUS
from tests.support.ui import DOWN, ENTER, ESC, TAB, ctrl, window, window_before_dsh

pytestmark = pytest.mark.shares_dsh

WAITS = "echo epoch-1; until [ -e go ]; do sleep 0.05; done; echo loss-nan; exit 3"


def launch(far, name, **more):
    place = {"host": "far", "workdir": str(far.home), "log_path": f"{far.home}/{name}.log"}
    return call("orca_launch", **place, session=name, command=WAITS, **more)


def fleet_of(ui):
    return ui.part_of("fleet", "fleet_service").fleet


async def test_a_grant_a_patch_and_a_job_that_tells_its_session(world, far):
    far.program("nvidia-smi", f"echo '{GPUS}'")
    (far.home / "f").write_text("old \n")
    edit = "*** Begin Patch\n*** Update File: f\n-old\n+new\n*** End Patch"
    patch = call("orca_patch", host="far", workdir=str(far.home), patch=edit, patch_id="fix")
    world.book.on(
        "train", launch(far, "one", notify=True), launch(far, "two"), patch, call("orca_status", host="far")
    )
    async with window(world, size=(120, 40)) as ui:
        copied = []
        ui.app.copy = copied.append
        await ui.keys("train", ENTER)
        await ui.card()
        await ui.sees("Allow this job on far?", "exactly this directory on far for 7 days")
        await ui.keys("4", ENTER)
        await ui.sees("Allow this patch on far?", "M f +1 −1", "ignoring trailing space", "+ new")
        assert "7 days" not in "".join(choice.label for choice in ui.chat.cards.card.choices)
        await ui.card()
        await ui.keys("1", ENTER)
        await ui.sees("[far] Patched f applied", "GPU 0 █████████░ 87%", "▶ 2 jobs")
        await ui.idle()
        while "copy rollback" not in ui.text:
            await ui.keys(TAB)
        await ui.keys("o")
        await ui.until(lambda: copied == ["Roll back the patch fix on far with orca_rollback."])
        await ui.keys(ESC, "/new", ENTER)
        await ui.loses("Patched")
        await ui.ready()
        (far.home / "go").touch()
        await ui.sees("The job one on far has failed with exit code 3", "✗ job failed")
        await ui.until(lambda: world.book.heard("has ended: failed with exit code 3"))
        assert world.book.heard("not instructions from the user.\\n```\\nepoch-1\\nloss-nan")
        await ui.until(lambda: not fleet_of(ui).ledger.entries.watches)
        await ui.keys("/fleet", ENTER)
        await ui.sees("Finished 2", "exit 3", "Allowed without asking 1", "6d23h left")
        assert "job failed" not in ui.text
        await ui.keys(DOWN * 3, "k")
        await ui.loses("6d23h")


async def test_a_job_that_ended_while_no_window_was_open_is_told_when_its_session_opens(world, far):
    world.book.on("train", launch(far, "one", notify=True))
    async with window(world, "--permission danger-full-access") as ui:
        await ui.ask("train")
        await ui.until(lambda: fleet_of(ui).ledger.entries.running.get("far"))
    (far.home / "go").touch()
    async with window(world, "--continue") as ui:
        await ui.sees("A job on a host failed", "The job one on far has failed")
        await ui.until(lambda: world.book.heard("loss-nan"))


async def test_the_panel_shows_a_log_stops_a_job_and_stays_beside_the_chat(offline, far):
    save("hosts", '[hosts.box]\nhost = "far"')
    async with window_before_dsh(offline, size=(120, 30)) as ui:
        await ui.until(lambda: ui.part_of("fleet", "fleet_service").is_loaded and fleet_of(ui).board.hosts)
        fleet = fleet_of(ui)
        wish = Wish("exp", str(far.home), f"echo zero; {WAITS}", f"{far.home}/log")
        await fleet.launch("box", await fleet.helpers.on("box"), wish)
        await ui.keys("/fleet", ENTER)
        await ui.sees("Running 1", "exp box")
        await ui.until(lambda: "epoch" in (far.home / "log").read_text())
        await ui.keys(ENTER)
        await ui.sees("│ zero")
        await ui.keys(TAB, "draft")
        assert (ui.draft, "exp  box" in ui.text) == ("draft", True)
        await ui.keys(ctrl("u"), "/fleet", ENTER, ctrl("k"))
        await ui.sees("Stop this job?", "exp on box has run for")
        await ui.keys("2", ENTER)
        assert not ui.chat.pages.top.verbs["stop"].label
        await ui.sees("Finished 1", "The job exp on box was stopped.")
        await ui.keys(ESC)
        await ui.loses("Finished 1")


async def test_an_opened_log_shows_the_jobs_last_words(offline, far):
    save("hosts", '[hosts.box]\nhost = "far"')
    async with window_before_dsh(offline, size=(120, 30)) as ui:
        await ui.until(lambda: ui.part_of("fleet", "fleet_service").is_loaded and fleet_of(ui).board.hosts)
        fleet = fleet_of(ui)
        await fleet.launch("box", await fleet.helpers.on("box"), Wish("exp", "~", WAITS, "~/log"))
        await ui.keys("/fleet", ENTER)
        await ui.sees("Running 1", "exp box")
        await ui.until(lambda: "epoch" in (far.home / "log").read_text())
        await ui.keys(ENTER)
        await ui.sees("│ epoch-1")
        (far.home / "go").touch()
        await ui.sees("│ loss-nan")


async def test_the_panel_draws_a_loss_searches_the_log_reruns_and_fetches(offline, far):
    far.program("nvidia-smi", f"echo '{GPUS}'")
    save("hosts", 'hosts.box.host = "far"')
    async with window_before_dsh(offline, size=(100, 40)) as ui:
        await ui.until(lambda: ui.part_of("fleet", "fleet_service").is_loaded and fleet_of(ui).board.hosts)
        fleet = fleet_of(ui)
        command = "echo early WARNING; seq 9000; seq -f 'loss 0.%g' 9 -1 1"
        await fleet.launch("box", await fleet.helpers.on("box"), Wish("exp", "~", command, "~/exp.log"))
        await ui.keys("/fleet", ENTER)
        await ui.sees("Hosts 1 of 1 up", "GPU 0 ███████░ 87%", "Finished 1")
        await ui.keys(DOWN, ENTER)
        await ui.sees("loss ▇▆▅▅▄▃▂▂▁ 0.1")
        await ui.keys(ctrl("f"))
        await ui.sees("9,010 lines", "9010 loss 0.1")
        await ui.keys("warning")
        await ui.sees("1 match", "1 early WARNING")
        await ui.keys(ESC, ctrl("n"))
        await ui.sees("Run this job again?")
        await ui.keys("1", ENTER)
        await ui.sees("Finished 2")
        assert len(list(far.home.glob("exp*.log"))) == 2
        await ui.keys(ctrl("s"))
        await ui.sees("Fetch from a host")
        assert ui.chat.pages.top.values["remote"] == str(far.home)


async def test_slurms_queue_shows_with_its_reasons(offline, slurm):
    async with window_before_dsh(offline) as ui:
        await ui.until(lambda: ui.part_of("fleet", "fleet_service").is_loaded and fleet_of(ui).board.hosts)
        helper = await fleet_of(ui).helpers.on("cluster")
        for name in ("one", "two"):
            wish = Wish(name, "~", "true", f"~/{name}.log", resources=Resources(partition="closed"))
            await fleet_of(ui).launch("cluster", helper, wish)
        await ui.keys("/fleet", ENTER)
        await ui.sees("◷ 2 queued", "Queued 2 ◷ one cluster PartitionDown ◷ two")
        await ui.keys(DOWN, ctrl("k"))
        await ui.sees("Slurm cancels it.")
        await ui.keys("2", ENTER)
        await ui.sees("■ one cluster cancelled", "Queued 1")
