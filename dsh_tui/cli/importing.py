"""`dsh-tui import`: taking over another agent's set-up."""

import sys

from dsh_tui.cli.arguments import IMPORTED_FROM, UsageError, directory
from dsh_tui.cli.scripts import Script
from dsh_tui.exits import EXIT_FAILED, Exit
from dsh_tui.headless.outcome import FORMAT_VERSION
from dsh_tui.importing.plan import Fate, Importer, Step, carry_out
from dsh_tui.importing.wording import described


def main(script: Script) -> Exit:
    given = script.given
    words = script.words
    importer = Importer(script.paths, script.environment, directory(None, words), words)
    steps = importer.plan([given.tool] if given.tool else IMPORTED_FROM)
    count = sum(step.fate is Fate.TAKE for step in steps)
    is_shown = False
    if count and not (given.dry_run or given.yes):
        if given.json or not sys.stdin.isatty():
            script.answer(described(steps, words), "error", error=words("import.needs_yes"))
            raise UsageError(words("import.needs_yes"))
        script.answer(described(steps, words), "")
        is_shown = True
        if not _agrees(words("import.ask", count=count)):
            return Exit(0, words("import.declined"))
    steps = steps if given.dry_run else carry_out(steps)
    failed = [step for step in steps if step.fate is Fate.FAILED]
    if given.json:
        script.emit({"version": FORMAT_VERSION, "items": [_as_json(step, script) for step in steps]})
    else:
        script.answer(described(failed if is_shown else steps, words), "")
        said = "import.would" if given.dry_run else "import.done"
        print(words(said, count=count - len(failed)) if count else words("import.nothing"))
    return Exit(EXIT_FAILED if failed else 0)


def _agrees(question: str) -> bool:
    try:
        return input(question).strip().lower() in ("y", "yes")
    except EOFError:
        return False


def _as_json(step: Step, script: Script) -> dict[str, object]:
    return {
        "tool": step.tool,
        "kind": step.kind,
        "name": step.name,
        "state": step.fate,
        "target": step.target and str(step.target),
        "reason": step.remark and script.words.explain(step.remark),
    }
