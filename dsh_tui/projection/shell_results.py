"""Reading the result of DSH's shell tools, which say in words how a command ended."""

import re
from dataclasses import dataclass

from dsh_tui.projection.card_model import Phrase
from dsh_tui.projection.readable import without_sandbox_notes

_EXIT = re.compile(r"\[(?:exit code:|Command finished with exit code|shell exited: code) (-?\d+)\]")
_SIGNAL = re.compile(r"\[(?:shell )?killed by signal: (\w+)\]")
_TIMED_OUT = re.compile(r"\[(?:timed out after \d+ms|Command timed out or OOM)\]")
_SHELL_RESET = re.compile(r"\nThe persistent bash shell was reset;.*\Z")
_BACKGROUND = re.compile(r"^(?:\[still running after \d+ms; moved to|started) background job ", re.MULTILINE)
_JOB_STATUS = re.compile(r"\[status: (\w+)(?:, exit code: (-?\d+)|, signal: (\w+))?")
_ASKED_TO_END = ("SIGTERM", "SIGKILL", "SIGINT", "SIGHUP")
_NO_OUTPUT = "(no output)"
_DENIED = re.compile(r": (?:Read-only file system|Permission denied|Operation not permitted)")
_DENIED_OUTSIDE = "[sandbox: file access denied under workspace-write mode]"
_SEARCHED_TAIL = 4000


@dataclass(frozen=True, slots=True)
class ShellResult:
    text: str
    """Without the line that says how it ended."""
    trouble: Phrase | None = None
    in_background: bool = False


def shell_result(output: str, *, exited_cleanly: bool) -> ShellResult:
    """A command that `exited_cleanly` may have printed such a line itself."""
    text = output.rstrip("\n")
    if reset := _SHELL_RESET.search(text, max(0, len(text) - 400)):
        text = text[: reset.start()]
    rest, _, last = text.rpartition("\n")
    if not exited_cleanly:
        if found := _EXIT.fullmatch(last):
            return ShellResult(rest, Phrase("tool.exit", {"how": found[1]}) if int(found[1]) else None)
        if found := _SIGNAL.fullmatch(last):
            return ShellResult(rest, Phrase("tool.signal", {"how": found[1]}))
        if _TIMED_OUT.fullmatch(last):
            return ShellResult(rest, Phrase("tool.timed_out"))
        if last == "[shell exited]":
            return ShellResult(rest, Phrase("tool.failed"))
    if moved := _BACKGROUND.search(text, max(0, len(text) - 400)):
        return ShellResult(text[: moved.start()].rstrip("\n"), in_background=True)
    return ShellResult(text)


def streams_of(text: str) -> tuple[str, str]:
    """Standard output and standard error."""
    lines = without_sandbox_notes(text).split("\n")
    if lines == [_NO_OUTPUT]:
        return "", ""
    cut = lines.index("[stderr]") if "[stderr]" in lines else len(lines)
    return "\n".join(lines[:cut]), "\n".join(lines[cut + 1 :])


def advice_on(text: str) -> Phrase | None:
    """For a failure whose own message does not name its cause."""
    tail = text[-_SEARCHED_TAIL:]
    if _DENIED_OUTSIDE not in tail:
        return None
    for line in filter(_DENIED.search, tail.split("\n")):
        before, inside, after = line.partition(".git/")
        if not inside:
            continue
        if after.startswith(("worktrees/", "modules/")) or not before.endswith("/"):
            return Phrase("tool.git_read_only")
        if (start := before.find("/")) >= 0:
            return Phrase("tool.git_outside", {"root": before[start:-1]})
    return None


def job_trouble(text: str) -> Phrase | None:
    """From the last status in a job's notice or output. To DSH, any exit code is `completed`."""
    status, code, signal = [("", "", ""), *_JOB_STATUS.findall(text[-_SEARCHED_TAIL:])][-1]
    if code and int(code):
        return Phrase("tool.exit", {"how": code})
    if signal and signal not in _ASKED_TO_END:
        return Phrase("tool.signal", {"how": signal})
    return Phrase("tool.failed") if status == "failed" else None
