import pytest

from dsh_tui.projection.card_model import Phrase
from dsh_tui.projection.shell_results import advice_on, job_trouble

DENIED = "\n[sandbox: file access denied under workspace-write mode]"


@pytest.mark.parametrize(
    ("complaint", "advice"),
    [
        ("fatal: Unable to create '/a b/.git/index.lock'", Phrase("tool.git_outside", {"root": "/a b"})),
        ("fatal: Unable to create '/a/.git/worktrees/b/index.lock'", Phrase("tool.git_read_only")),
        ("error: could not lock config file .git/config", Phrase("tool.git_read_only")),
        ("touch: /etc/x", None),
    ],
    ids=range(4),
)
def test_a_denied_git_directory_gets_advice_that_fits(complaint, advice):
    assert advice_on(f"{complaint}: Read-only file system{DENIED}") == advice


def test_a_job_that_crashed_has_failed_and_one_that_was_stopped_has_not():
    assert job_trouble("[status: killed, signal: SIGSEGV]") == Phrase("tool.signal", {"how": "SIGSEGV"})
    assert job_trouble("[status: killed, signal: SIGTERM]") is None
