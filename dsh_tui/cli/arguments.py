"""The command line's grammar."""

import argparse
import shutil
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn

from dsh_tui import __version__
from dsh_tui.config.catalog import Catalog
from dsh_tui.config.settings import DECLARED

RESERVED = ("run", "session", "host", "doctor", "instructions")
IMPORTED_FROM = ("claude", "codex", "opencode")
FLEET_VERBS = ("launch", "list", "logs", "wait", "stop", "sync")
_VERBS = {
    "rules": ("check", "list"),
    "usage": (),
    "fleet": FLEET_VERBS,
    "mcp": ("add", "list", "remove"),
    "import": (*IMPORTED_FROM, "pi"),
}
"""Of the subcommands whose names can also start a prompt, as in `dsh-tui usage of this flag`."""
WEB_URL = "DSH_WEB_URL"
LOCAL = "local"
SSH = "ssh://"
_USUAL_VALUES = {"permission": ("read-only", "workspace-write", "danger-full-access")}
SHELLS = ("bash", "zsh", "fish")


class UsageError(Exception):
    """The text is the one line to print."""


@dataclass(frozen=True, slots=True)
class Arguments:
    workspace: Path
    prompt: str = ""
    continue_latest: bool = False
    browse: bool = False
    resume: str = ""
    model: str = ""
    permission: str = ""
    dsh_bin: Path | None = None
    demo: bool = False
    no_session: bool = False
    attach: str | None = field(default=None, repr=False)
    """It may hold a token. Empty for `--attach` alone."""
    attach_near: str | None = None
    """The session whose host to attach to, if the flags do not say."""
    is_usual_start: bool = False
    """It attaches without having been asked to, so the other flags keep their usual meaning."""
    named_workspace: str = ""
    """As it was given, for another machine."""
    worktree: str = ""
    completion: str = ""
    settings: Mapping[str, object] = field(default_factory=dict)


class Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, description: str | None = None, **more: Any) -> None:
        super().__init__(prog, description=description, allow_abbrev=False, **more)

    def error(self, message: str) -> NoReturn:
        raise UsageError(message)


def is_subcommand(argv: Sequence[str]) -> bool:
    first, second, *_ = (*argv, "-", "-")
    return first in RESERVED or (first in _VERBS and (second.startswith("-") or second in _VERBS[first]))


def filled(value: str) -> str:
    """An unset shell variable must not quietly mean the default."""
    if not value:
        raise argparse.ArgumentTypeError("expected a value")
    return value


def offer(flag: argparse.Action, name: str) -> None:
    """What a shell completes it with, rather than files. DSH has the last word on what is valid."""
    vars(flag)["completer"] = lambda **_: _USUAL_VALUES.get(name, ())


def add_json(parser: argparse.ArgumentParser, words: Catalog) -> None:
    parser.add_argument("--json", action="store_true", help=words("help.json"))


def add_place(parser: argparse.ArgumentParser, words: Catalog) -> None:
    parser.add_argument("--workspace", metavar="DIR", type=filled, help=words("help.workspace"))
    parser.add_argument("--dsh-bin", metavar="PATH", type=filled, help=words("help.dsh_bin"))


def add_worktree(parser: argparse.ArgumentParser, words: Catalog) -> None:
    parser.add_argument("--worktree", metavar="NAME", type=filled, help=words("help.worktree"))


def place_of(found: argparse.Namespace, words: Catalog) -> tuple[Path, Path | None]:
    """The workspace, and any other build of DSH."""
    return directory(found.workspace, words), program(found.dsh_bin, words) if found.dsh_bin else None


def window_parser(words: Catalog, *, takes_prompt: bool = True) -> Parser:
    parser = Parser(prog="dsh-tui", description=words("help.about"), epilog=words("help.epilog"))
    if takes_prompt:
        parser.add_argument("prompt", nargs="*", metavar="PROMPT", help=words("help.prompt"))
    which = parser.add_mutually_exclusive_group()
    which.add_argument(
        "-c", "--continue", dest="continue_latest", action="store_true", help=words("help.continue")
    )
    which.add_argument("-r", "--browse", action="store_true", help=words("help.browse"))
    which.add_argument("--resume", metavar="ID", help=words("help.resume"))
    which.add_argument("--demo", action="store_true", help=words("help.demo"))
    which.add_argument("--no-session", action="store_true", help=words("help.no_session"))
    parser.add_argument("--attach", nargs="?", const="", metavar="URL", help=words("help.attach"))
    parser.add_argument("--completion", choices=SHELLS, help=words("help.completion"))
    parser.add_argument("--model", metavar="PROVIDER/MODEL", help=words("help.model"))
    parser.add_argument("--workspace", metavar="DIR", help=words("help.workspace"))
    add_worktree(parser, words)
    offer(parser.add_argument("--permission", metavar="PRESET", help=words("help.permission")), "permission")
    parser.add_argument("--dsh-bin", metavar="PATH", help=words("help.dsh_bin"))
    for name, declared in DECLARED.items():
        if declared.flag:
            shape = "|".join(str(value).lower() for value in declared.accepts.offered) or "NAME"
            parser.add_argument(declared.flag, dest=name, metavar=shape, help=words(f"setting_about.{name}"))
    view = parser.add_mutually_exclusive_group()
    for flag, value in (("regular", True), ("fullscreen", False)):
        view.add_argument(
            f"--{flag}", dest="regular", action="store_const", const=value, help=words(f"help.{flag}")
        )
    view.add_argument(
        "--screen-reader", action="store_const", const=True, help=words("setting_about.screen_reader")
    )
    parser.add_argument(
        "--version", action="version", version=f"dsh-tui {__version__}", help=words("help.version")
    )
    return parser


def parse(argv: Sequence[str], words: Catalog) -> Arguments:
    end = argv.index("--") if "--" in argv else len(argv)
    found = window_parser(words).parse_intermixed_args(argv[:end])
    if found.prompt and found.prompt[0] in RESERVED:
        raise UsageError(words("exit.reserved", word=found.prompt[0]))
    for flag in ("resume", "model", "workspace", "permission", "dsh_bin"):
        # An unset shell variable must not quietly mean the default.
        if vars(found)[flag] == "":
            raise UsageError(words("exit.empty_value", flag=flag.replace("_", "-")))
    settings = {name: value for name in DECLARED if (value := vars(found).get(name)) is not None}
    if found.regular is False:
        settings["screen_reader"] = False
    for name, value in settings.items():
        if (accepts := DECLARED[name].accepts).read(value) is None:
            raise UsageError(words("exit.bad_value", flag=DECLARED[name].flag, value=value, accepts=accepts))
    if found.model and not all(found.model.partition("/")):
        raise UsageError(words("exit.model_form", name=found.model))
    if found.demo and found.workspace:
        raise UsageError(words("exit.demo_workspace"))
    if found.attach is not None and (found.demo or found.no_session or found.dsh_bin):
        raise UsageError(words("exit.attach_alone"))
    is_far = (found.attach or "").startswith((SSH, "https://"))
    if found.worktree and (found.demo or is_far):
        raise UsageError(words("exit.worktree_elsewhere"))
    return Arguments(
        workspace=directory(None if is_far else found.workspace, words),
        named_workspace=found.workspace or "",
        worktree=found.worktree or "",
        attach=found.attach,
        completion=found.completion or "",
        prompt=" ".join([*found.prompt, *argv[end + 1 :]]),
        continue_latest=found.continue_latest,
        browse=found.browse,
        resume=found.resume or "",
        model=found.model or "",
        permission=found.permission or "",
        dsh_bin=program(found.dsh_bin, words) if found.dsh_bin else None,
        demo=found.demo,
        no_session=found.no_session,
        settings=settings,
    )


def require_terminal(words: Catalog) -> None:
    for name, stream in (("stdin", sys.stdin), ("stdout", sys.stdout)):
        if stream is None or not stream.isatty():
            raise UsageError(words("exit.no_terminal", stream=name))


def directory(given: str | None, words: Catalog) -> Path:
    try:
        path = Path(given or ".").expanduser().resolve(strict=True)
    except (OSError, RuntimeError):
        raise UsageError(
            words("exit.no_directory", path=given) if given else words("exit.cwd_gone")
        ) from None
    if not path.is_dir():
        raise UsageError(words("exit.not_a_directory", path=given))
    return path


def program(given: str, words: Catalog) -> Path:
    if (found := shutil.which(given)) is None:
        raise UsageError(words("exit.no_binary", path=given))
    return Path(found).absolute()
