"""What the subcommands for scripts share: their input, their output and their errors."""

import argparse
import asyncio
import json
import sys
from collections.abc import Coroutine, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from dsh_tui.cli.arguments import UsageError
from dsh_tui.config.catalog import Catalog
from dsh_tui.config.files import Explained
from dsh_tui.config.logs import Secrets
from dsh_tui.config.paths import Paths
from dsh_tui.control.core.services import Fatal
from dsh_tui.exits import EXIT_USAGE, Exit
from dsh_tui.headless.outcome import FORMAT_VERSION
from dsh_tui.rules.store import Rules, RuleStore
from dsh_tui.runtime.errors import DshError, StartFailed
from dsh_tui.sanitize import LONGEST_MESSAGE, clean, unix_lines


def text_in(file: BinaryIO, name: str, words: Catalog) -> str:
    data = file.read(4 * LONGEST_MESSAGE + 1)
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if len(text) > LONGEST_MESSAGE or len(data) > 4 * LONGEST_MESSAGE:
        raise UsageError(words("script.too_long", name=name, limit=LONGEST_MESSAGE))
    if "\0" in text:
        raise UsageError(words("file.not_utf8", file=name))
    return unix_lines(text)


def envelope(session_id: str | None, status: str, **found: object) -> dict[str, object]:
    return {"version": FORMAT_VERSION, "session": session_id, "status": status, "result": None, **found}


@dataclass(slots=True)
class Script:
    given: argparse.Namespace
    environment: Mapping[str, str]
    paths: Paths
    words: Catalog
    secrets: Secrets
    session_id: str | None = None
    worktree: dict[str, object] | None = None

    @property
    def wants_json(self) -> bool:
        return bool(vars(self.given).get("json") or vars(self.given).get("stream_json"))

    def emit(self, found: Mapping[str, object]) -> None:
        """In ASCII, so that no control sequence reaches a terminal."""
        if self.worktree and "version" in found:
            found = {**found, "worktree": self.worktree}
        print(json.dumps(found).replace("\x7f", "\\u007f"), flush=True)

    def answer(self, text: str, status: str, **found: object) -> None:
        """One or the other."""
        if self.wants_json:
            self.emit(envelope(self.session_id, status, **found))
        elif text:
            print(clean(text), flush=True)

    def answer_with_unsent(self, text: str, status: str, unsent: Sequence[str], **found: object) -> None:
        lines = [text, self.words("exit.unsent"), *unsent] if unsent else [text]
        self.answer("\n".join(lines), status, **found, unsent=unsent)

    def note(self, text: str) -> None:
        print(clean(self.secrets.mask(text)), file=sys.stderr, flush=True)

    def enter_worktree(self, workspace: Path) -> Path:
        """Blocks. Where the session is to work: with `--worktree`, in that one."""
        if not self.given.worktree:
            return workspace
        from dsh_tui.cli.worktree import for_script

        made = for_script(self.given.worktree, workspace, self.paths, self.environment, self.words, self.note)
        self.worktree = {"branch": made.branch, "path": made.path, "port": made.port}
        self.note(self.words("worktree.working_in", path=made.path))
        return Path(made.directory)

    def sound_rules(self, workspace: Path | str) -> Rules:
        """Raises UsageError for a file that has a mistake, as what it denies is then not known."""
        rules = RuleStore(self.paths, self.words).read(str(workspace))
        if rules.mistakes:
            raise UsageError(rules.mistakes[0])
        for waiting in rules.unaccepted:
            self.note(self.words("rule.waits", file=waiting.rules[0].file, count=len(waiting.rules)))
        return rules

    def carry_out(self, work: Coroutine[Any, Any, Exit]) -> Exit:
        try:
            return asyncio.run(work)
        except Explained as error:
            reason = self.words.explain(error.problem)
        except StartFailed as error:
            reason = self.words("exit.no_spawn", cause=error)
        except (DshError, Fatal, UsageError) as error:
            reason = str(error)
        self.answer(
            "",
            "error",
            error=(reason := self.secrets.mask(reason)),
            **{"type": "result"} if vars(self.given).get("stream_json") else {},
        )
        return Exit(EXIT_USAGE, reason)
