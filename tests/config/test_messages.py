"""The catalogs agree with the code and with each other."""

import re
import string
from pathlib import Path

import pytest

import dsh_tui
from dsh_tui.checkpoints.requests import Effect, Hold
from dsh_tui.cli.arguments import FLEET_VERBS
from dsh_tui.cli.subcommands import GRAMMARS, SESSION_VERBS
from dsh_tui.config.catalog import Catalog, language_of
from dsh_tui.config.keymaps import STATES
from dsh_tui.config.settings import DECLARED
from dsh_tui.control.window.strip import TabState
from dsh_tui.document.entries import Ending, Progress, Verdict
from dsh_tui.fleet.board import Freshness
from dsh_tui.fleet.values import JobState
from dsh_tui.importing.found import Kind
from dsh_tui.instructions.changing import Scope
from dsh_tui.instructions.survey import Flaw
from dsh_tui.projection.fleet_cards import _PATCH_STATES
from dsh_tui.remote import tunnels
from dsh_tui.review.comments import Standing
from dsh_tui.review.requests import ScopeKind, Status
from dsh_tui.rules.judging import Source
from dsh_tui.rules.rule import Effect as RuleEffect
from dsh_tui.terminal.journal import State
from dsh_tui.view.features.stats.figures import _BY_USE
from dsh_tui.view.features.worktrees.race import _COLUMNS
from dsh_tui.vim.editor import Mode
from dsh_tui.worktrees.merging import Way
from tests.support.drawing import WORDS
from tests.support.ui import window_before_dsh

SOURCE = "".join(path.read_text() for path in Path(dsh_tui.__file__).parent.rglob("*.py"))
# Words for names that DSH or a file gives.
OPTIONAL = (
    "context",
    "context_failed",
    "access",
    "asked",
    "did",
    "doing",
    "dsh_command",
    "purpose",
    *(f"{one}_about" for one in ("effort", "permission", "mode", "theme", "keymap")),
)


async def test_no_message_is_missing_or_unused(offline):
    async with window_before_dsh(offline) as ui:
        actions = list(ui.chat.actions)
    offered = {
        str(value).lower()
        for one in DECLARED.values()
        for value in one.accepts.offered
        if isinstance(value, str | bool) and value != ""
    }
    computed = {
        "action": [action.id for action in actions],
        "usage": [action.id for action in actions if action.run_with],
        "ending": Ending,
        "verdict": Verdict,
        "compaction": Progress,
        "setting": DECLARED,
        "setting_about": DECLARED,
        "value": offered,
        "when": STATES,
        "goal_phase": ("active", "paused", "blocked", "complete", "none"),
        "sandbox_denied": ("read-only", "workspace-write"),
        "hint.menu": ("complete", "close"),
        "tab_state": State,
        "tunnel_state": tunnels.State,
        "job_state": JobState,
        "job_ended": set(JobState) - {JobState.RUNNING, JobState.QUEUED},
        "freshness": Freshness,
        "fleet_section": ("running", "hosts", "finished", "grants", "queued"),
        "patch_state": _PATCH_STATES,
        "tool": ("grants",),
        "flaw": Flaw,
        "import_kind": Kind,
        "vim_mode": Mode,
        "mcp_state": ("on", "off", "not_accepted"),
        "mcp_verb": ("add", "list", "remove"),
        "keymap_differs": ("cc", "pi", "opencode"),
        "rule_source": Source,
        "rule_effect": RuleEffect,
        "ruled": ("allow", "deny"),
        "rule_offer": ("here", "session"),
        "rule_prefix": ("here", "session"),
        "rule_added": ("here", "session"),
        "usage_section": ("days", "projects", "models", "purposes"),
        "merge_way": Way,
        "merge_way_about": Way,
        "race_column": _COLUMNS,
        "effect": Effect,
        "hold": Hold,
        "chat_state": TabState,
        "agents": ("parked", "background"),
        "file_was": ("changed", "created", "deleted"),
        "scope_title": ScopeKind,
        "scope_name": set(ScopeKind) - {ScopeKind.REF},
        "file_status": [status.name.lower() for status in Status],
        "standing": Standing,
        "unshown": re.findall(r'(?:Unshown\(|trouble=)"(\w+)"', SOURCE),
        "hint.review": [one.id[7:] for one in actions if one.id.startswith("review.") and one.hint],
        "gap": re.findall(r'Gap\("(\w+)"', SOURCE),
        "scope": Scope,
        "subcommand": GRAMMARS,
        "session_verb": SESSION_VERBS,
        "host_verb": ("start", "status", "stop"),
        "help": ("effort", "regular", "fullscreen"),
        "choice": ("true", "false", "local", "remote", "dynamic", "none", "slurm"),
        "fleet_verb": FLEET_VERBS,
        "stats": _BY_USE,
        "report": ("hotkeys", "tips", "status", "plugins", "mcp", "doctor"),
        "check": [
            *re.findall(r'(?:Check|_either)\(\s*"(\w+)"', SOURCE),
            "settings",
            "history",
            "log",
            "dsh_home",
        ],
    }
    needed = {f"{section}.{name}" for section, names in computed.items() for name in names}
    needed |= set(
        re.findall(
            r"""(?:words|[Pp]roblem|Phrase|Verb|(?:Remote|File)Error|Lasting|NeedsPerson|Explained|Refusal|Offer|NotOpened)\(\s*["']([\w.-]+)["']""",
            SOURCE,
        )
    )
    needed |= set(
        re.findall(
            r'"((?:confirm|provider|tip|welcome|fact|doctor|ssh|verb|\w+_form|browser|remote)\.\w+)"',
            SOURCE,
        )
    )
    assert needed - set(WORDS.messages) == set()
    unused = [key for key in WORDS.messages if key not in needed and key.partition(".")[0] not in OPTIONAL]
    assert [
        key for key in unused if f'"{key}"' not in SOURCE and f'"{key.removeprefix("hint.")}"' not in SOURCE
    ] == []


def placeholders(message):
    forms = [message] if isinstance(message, str) else message
    return {(name, spec) for form in forms for _, name, spec, _ in string.Formatter().parse(form) if name}


def test_chinese_has_the_same_messages_with_the_same_placeholders():
    chinese = Catalog("zh").messages
    assert chinese.keys() == WORDS.messages.keys()
    assert [key for key in chinese if placeholders(chinese[key]) != placeholders(WORDS.messages[key])] == []
    assert [
        key
        for key, text in chinese.items()
        if text == WORDS.messages[key] and len(text) > 20 and key[:5] != "usage"
    ] == []


@pytest.mark.parametrize(
    ("setting", "environment", "language"),
    [
        ("auto", {}, "en"),
        ("auto", {"LANG": "zh_CN.UTF-8"}, "zh"),
        ("auto", {"LANG": "zh_CN.UTF-8", "LC_ALL": "de_DE.UTF-8"}, "en"),
        ("auto", {"LANG": "C", "LC_MESSAGES": "zh_SG", "LC_ALL": ""}, "zh"),
        ("en", {"LANG": "zh_CN.UTF-8"}, "en"),
    ],
)
def test_the_language_follows_the_locale(setting, environment, language):
    assert language_of(setting, environment) == language
