"""The grammar of the subcommands. It is light, as shell completion loads it at each Tab."""

import argparse
import math

from dsh_tui.cli.arguments import (
    FLEET_VERBS,
    IMPORTED_FROM,
    Parser,
    add_json,
    add_place,
    add_worktree,
    filled,
    offer,
)
from dsh_tui.config.catalog import Catalog

DEADLINE_SECONDS = 540
STALL_SECONDS = 300
_MOST_DAYS = 10_000


def seconds(text: str) -> float:
    if not 0 <= (value := float(text)) < math.inf:
        raise ValueError(text)
    return value


def positive(text: str) -> float:
    if not (value := seconds(text)):
        raise ValueError(text)
    return value


def days(text: str) -> int:
    if not 0 < (value := int(text)) <= _MOST_DAYS:
        raise ValueError(text)
    return value


def count(text: str) -> int:
    if (value := int(text)) < 0:
        raise ValueError(text)
    return value


def _add_wishes(parser: argparse.ArgumentParser, words: Catalog) -> None:
    for name, shape in (
        ("model", "PROVIDER/MODEL"),
        ("effort", "NAME"),
        ("permission", "PRESET"),
        ("mode", "NAME"),
    ):
        offer(parser.add_argument(f"--{name}", metavar=shape, type=filled, help=words(f"help.{name}")), name)


def _add_limits(
    parser: argparse.ArgumentParser, words: Catalog, deadline: float | None, stall: float | None
) -> None:
    parser.add_argument(
        "--deadline-sec", metavar="N", type=seconds, default=deadline, help=words("help.deadline")
    )
    parser.add_argument("--stall-sec", metavar="N", type=seconds, default=stall, help=words("help.stall"))


def _add_run(parser: argparse.ArgumentParser, words: Catalog) -> None:
    parser.add_argument("prompt", nargs="*", metavar="PROMPT", help=words("help.run_prompt"))
    output = parser.add_mutually_exclusive_group()
    which = parser.add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true", help=words("help.json"))
    output.add_argument("--stream-json", action="store_true", help=words("help.stream_json"))
    which.add_argument(
        "-c", "--continue", dest="continue_latest", action="store_true", help=words("help.continue")
    )
    which.add_argument("--resume", metavar="ID", type=filled, help=words("help.resume"))
    _add_wishes(parser, words)
    add_place(parser, words)
    add_worktree(parser, words)
    _add_limits(parser, words, None, None)
    for effect, about in (("allow", "help.allow"), ("deny", "help.deny")):
        parser.add_argument(f"--{effect}", metavar="RULE", action="append", default=[], help=words(about))
    parser.add_argument("--max-cost", metavar="AMOUNT", type=positive, default=0, help=words("help.max_cost"))


def _add_host(parser: argparse.ArgumentParser, words: Catalog) -> None:
    verbs = parser.add_subparsers(dest="verb", required=True, metavar="start|status|stop")
    made = {
        name: verbs.add_parser(name, help=words(f"host_verb.{name}")) for name in ("start", "status", "stop")
    }
    for one in made.values():
        add_json(one, words)
    made["start"].add_argument("--dsh-bin", metavar="PATH", type=filled, help=words("help.dsh_bin"))
    made["stop"].add_argument("--force", action="store_true", help=words("help.force_stop"))
    # What `--attach ssh://` runs at the other end.
    verbs.add_parser("connect").add_argument("--running", action="store_true")


def _add_session(parser: argparse.ArgumentParser, words: Catalog) -> None:
    verbs = parser.add_subparsers(dest="verb", required=True, metavar="|".join(SESSION_VERBS))
    made = {name: verbs.add_parser(name, help=words(f"session_verb.{name}")) for name in SESSION_VERBS}
    for name, one in made.items():
        add_json(one, words)
        if name not in ("start", "list"):
            one.add_argument("id", metavar="ID", type=filled)
        if name in ("start", "send"):
            source = one.add_mutually_exclusive_group(required=True)
            source.add_argument("--text", type=filled, help=words("help.text"))
            source.add_argument("--plan-file", metavar="FILE", type=filled, help=words("help.plan_file"))
            one.add_argument("--no-wait", action="store_true", help=words("help.no_wait"))
        if name in ("start", "send", "wait"):
            _add_limits(one, words, DEADLINE_SECONDS, STALL_SECONDS)
    made["start"].add_argument("--cwd", metavar="DIR", type=filled, help=words("help.workspace"))
    made["start"].add_argument("--title", type=filled, help=words("help.title"))
    made["start"].add_argument("--force", action="store_true", help=words("help.force_start"))
    _add_wishes(made["start"], words)
    add_worktree(made["start"], words)
    made["send"].add_argument("--steer", action="store_true", help=words("help.steer"))
    made["read"].add_argument("--tail", metavar="N", type=count, help=words("help.tail"))
    made["read"].add_argument("-f", "--follow", action="store_true", help=words("help.follow_session"))


def _add_fleet(parser: argparse.ArgumentParser, words: Catalog) -> None:
    verbs = parser.add_subparsers(dest="verb", required=True, metavar="|".join(FLEET_VERBS))
    made = {name: verbs.add_parser(name, help=words(f"fleet_verb.{name}")) for name in FLEET_VERBS}
    for name, one in made.items():
        add_json(one, words)
        if name not in ("list", "sync"):
            one.add_argument("host", metavar="HOST", type=filled)
            one.add_argument("name", metavar="NAME", type=filled)
    made["list"].add_argument("host", metavar="HOST", nargs="?", type=filled)
    launch = made["launch"]
    launch.usage = "dsh-tui fleet launch HOST NAME [OPTIONS] -- COMMAND…"
    launch.add_argument("--workdir", metavar="DIR", type=filled, default="~", help=words("help.workdir"))
    launch.add_argument("--log", metavar="FILE", type=filled, help=words("help.log"))
    for name in ("gpus", "cpus"):
        launch.add_argument(f"--{name}", metavar="N", type=count, help=words("host_form.count_hint"))
    launch.add_argument("--memory", metavar="SIZE", default="", help=words("host_form.memory_hint"))
    launch.add_argument("--time", metavar="LIMIT", default="", help=words("host_form.time_hint"))
    launch.add_argument("--partition", metavar="NAME", default="", help=words("host_form.partition_hint"))
    made["logs"].add_argument("-f", "--follow", action="store_true", help=words("help.follow_log"))
    made["wait"].add_argument("--deadline-sec", metavar="N", type=seconds, help=words("help.deadline"))
    sync = made["sync"]
    sync.add_argument("source", metavar="FROM", type=filled, help=words("help.sync_end"))
    sync.add_argument("target", metavar="TO", type=filled, help=words("help.sync_end"))
    for name, about in (("only", "sync_form.only_hint"), ("exclude", "sync_form.exclude_hint")):
        sync.add_argument(f"--{name}", metavar="GLOB", action="append", default=[], help=words(about))
    sync.add_argument("--delete", action="store_true", help=words("sync_form.delete_hint"))
    sync.add_argument("--replace-newer", action="store_true", help=words("help.replace_newer"))
    sync.add_argument("-n", "--dry-run", action="store_true", help=words("help.dry_run"))


def _add_instructions(parser: argparse.ArgumentParser, words: Catalog) -> None:
    add_json(parser, words)
    add_place(parser, words)
    parser.add_argument("--mode", metavar="NAME", type=filled, help=words("help.mode"))


def _add_doctor(parser: argparse.ArgumentParser, words: Catalog) -> None:
    add_json(parser, words)
    add_place(parser, words)
    parser.add_argument("--pipeline", action="store_true", help=words("help.pipeline"))


def _add_rules(parser: argparse.ArgumentParser, words: Catalog) -> None:
    check = parser.add_subparsers(dest="verb", required=True).add_parser(
        "check", help=words("subcommand.rules")
    )
    check.add_argument("command", metavar="COMMAND", type=filled)
    check.add_argument("--workspace", metavar="DIR", type=filled, help=words("help.workspace"))
    add_json(check, words)


def _add_usage(parser: argparse.ArgumentParser, words: Catalog) -> None:
    add_json(parser, words)
    parser.add_argument("--days", metavar="N", type=days, default=30, help=words("help.days"))


def _add_mcp(parser: argparse.ArgumentParser, words: Catalog) -> None:
    verbs = parser.add_subparsers(dest="verb", required=True, metavar="add|list|remove")
    made = {
        name: verbs.add_parser(name, help=words(f"mcp_verb.{name}")) for name in ("add", "list", "remove")
    }
    for name, one in made.items():
        add_json(one, words)
        if name != "list":
            one.add_argument("name", metavar="NAME")
    made["add"].add_argument("server", nargs="*", metavar="URL | -- COMMAND")
    made["add"].add_argument(
        "-e", "--env", metavar="NAME=VALUE", action="append", default=[], help=words("help.mcp_env")
    )
    made["add"].add_argument(
        "-H", "--header", metavar="'NAME: VALUE'", action="append", default=[], help=words("help.mcp_header")
    )
    # As Claude Code spells them.
    made["add"].add_argument("-t", "--transport", choices=("stdio", "http"), help=argparse.SUPPRESS)
    made["add"].add_argument("-s", "--scope", choices=("user", "local"), help=argparse.SUPPRESS)
    made["add"].add_argument("--here", action="store_true", help=words("help.mcp_here"))


def _add_import(parser: argparse.ArgumentParser, words: Catalog) -> None:
    parser.add_argument("tool", nargs="?", choices=IMPORTED_FROM)
    parser.add_argument("--dry-run", action="store_true", help=words("help.dry_run"))
    parser.add_argument("--yes", action="store_true", help=words("help.yes"))
    add_json(parser, words)


SESSION_VERBS = ("start", "send", "wait", "read", "list", "cancel", "undo", "archive", "unarchive")
GRAMMARS = {
    "run": _add_run,
    "session": _add_session,
    "host": _add_host,
    "fleet": _add_fleet,
    "doctor": _add_doctor,
    "instructions": _add_instructions,
    "rules": _add_rules,
    "usage": _add_usage,
    "mcp": _add_mcp,
    "import": _add_import,
}


def parser_for(name: str, words: Catalog) -> Parser:
    GRAMMARS[name](parser := Parser(f"dsh-tui {name}", words(f"subcommand.{name}")), words)
    return parser


def add_all(parser: argparse.ArgumentParser, words: Catalog) -> None:
    """For completion."""
    commands = parser.add_subparsers()
    for name, add in GRAMMARS.items():
        add(commands.add_parser(name, help=words(f"subcommand.{name}")), words)
