"""`dsh-tui fleet sync`: a sync as rsync's command line has it, with the project's ignore rules."""

import os

from dsh_tui.cli.arguments import UsageError
from dsh_tui.cli.logins import asker_for
from dsh_tui.cli.scripts import Script
from dsh_tui.exits import EXIT_FAILED, Exit
from dsh_tui.remote.copy_words import outcome, preview
from dsh_tui.remote.files import absolute
from dsh_tui.remote.machines import Machines
from dsh_tui.remote.sync import Sync, SyncWish


def _is_on_host(end: str) -> bool:
    return ":" in end.partition("/")[0]


async def sync(script: Script, machines: Machines) -> Exit:
    given = script.given
    words = script.words
    is_upload = _is_on_host(given.target)
    if is_upload == _is_on_host(given.source):
        raise UsageError(words("sync.one_on_host"))
    here, there = (given.source, given.target) if is_upload else (given.target, given.source)
    host, _, remote = there.partition(":")
    machines.listing.check(host)
    local = absolute(machines.here, here, os.getcwd())  # noqa: PTH109
    wish = SyncWish(local, remote or "~", is_upload, tuple(given.only), tuple(given.exclude), given.delete)
    plan = await Sync.plan(wish, await machines.pool.connect(host, asker_for(script)), machines.here)
    plan.leave(lambda job: job.is_newer_there and not given.replace_newer)
    if not given.dry_run:
        await plan.run()
    transfer = plan.transfer
    script.answer(
        preview(plan, words, None) if given.dry_run else outcome(plan, words),
        "finished",
        dry_run=given.dry_run,
        copied=[plan.path_of(job) for job in (*transfer.changes, *transfer.mode_changes)],
        deleted=[path for path, _ in plan.deletions],
        newer=plan.left,
        failed=[words.explain(one) for one in transfer.failures],
    )
    return Exit(EXIT_FAILED if transfer.failures or plan.left else 0)
