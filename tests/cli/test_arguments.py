import shlex
import subprocess
import sys

import pytest

from dsh_tui import __version__
from dsh_tui.cli.arguments import RESERVED, UsageError, parse
from tests.support.drawing import WORDS


def parsed(line):
    return parse(shlex.split(line), WORDS)


def command(*arguments):
    line = [sys.executable, "-m", "dsh_tui", *arguments]
    return subprocess.run(line, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)


def test_words_and_flags_mix():
    arguments = parsed("fix -c the bug --permission read-only")
    assert (arguments.prompt, arguments.continue_latest, arguments.permission) == (
        "fix the bug",
        True,
        "read-only",
    )


@pytest.mark.parametrize("word", RESERVED)
def test_a_reserved_word_is_a_prompt_only_after_two_dashes(word):
    with pytest.raises(UsageError, match="is a subcommand"):
        parsed(f"{word} it")
    assert parsed(f"-- {word} -c it").prompt == f"{word} -c it"
    assert parsed(f"'{word} it'").prompt == f"{word} it"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("--workspace /no/such/place", "The directory /no/such/place does not exist."),
        ("--workspace /dev/null", "is not a directory"),
        ("--permission ''", "--permission needs a value."),
        ("--model flash", "PROVIDER/MODEL"),
        ("--dsh-bin /no/such/dsh", "not a program"),
        ("-c --resume x", "not allowed with"),
        ("--nope", "unrecognized"),
    ],
)
def test_a_wrong_command_line_names_its_cause(line, cause):
    with pytest.raises(UsageError, match=cause):
        parsed(line)


def test_version_and_help_need_no_terminal():
    assert command("--version").stdout == f"dsh-tui {__version__}\n"
    assert "--continue" in command("--help").stdout


def test_no_terminal_is_one_line_and_a_failure():
    done = command()
    assert (done.returncode, done.stdout) == (3, "")
    assert done.stderr == "dsh-tui: stdin is not a terminal. For a script, use dsh-tui run.\n"


def test_dsh_is_started_before_anything_heavy_is_imported():
    probe = (
        "import sys, dsh_tui.cli.main; print({'textual', 'rich', 'aiohttp', 'asyncio'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", probe], text=True) == "set()\n"
