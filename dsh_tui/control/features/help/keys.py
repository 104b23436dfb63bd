"""The key help and the tips, from the keymap in force."""

from dsh_tui.config.catalog import Catalog
from dsh_tui.config.keymaps import Binding
from dsh_tui.config.keys import key_label
from dsh_tui.control.core.actions import Actions
from dsh_tui.control.core.preferences import Preferences
from dsh_tui.control.pages.report import Line, Section

# By the first part of an action's id. Any other is among the main keys.
_GROUPS = {
    "keys.writing": ("message", "queue", "draft", "image", "history", "shell"),
    "keys.reading": ("transcript", "show", "entries", "entry", "subagent", "reply"),
    "keys.review": ("review",),
    "keys.tabs": ("tab",),
    "keys.cards": ("card",),
    "keys.lists": ("menu", "page", "picker", "job", "trajectory"),
    "keys.editing": ("editor", "selection"),
}
# Each with what is typed, or else an action's id.
_TIPS = {
    "keys.writing": {
        "tip.mention": "@",
        "shell.sends": "!",
        "shell.shows": "!!",
        "tip.history": "history.search",
        "tip.compose": "draft.compose",
        "tip.picture": "image.paste",
    },
    "tip.while_working": {
        "tip.steer": "message.send_other",
        "tip.aside": "/btw",
        "tip.terminal": "tab.toggle",
        "tip.background": "session.resume",
        "tip.worktree": "/worktree",
    },
    "tip.afterwards": {
        "tip.review": "/diff",
        "tip.fork": "session.rewind",
        "tip.entries": "entries.previous",
    },
    "tip.making_it_yours": {
        "tip.import": "/import",
        "tip.preset": "/preset",
        "tip.vim": "/vim",
        "tip.palette": "help.palette",
        "tip.skill": "/tui",
    },
}


async def key_help(actions: Actions, words: Catalog, preferences: Preferences) -> list[Section]:
    keymap = actions.keymap

    def condition(binding: Binding) -> str:
        return ", ".join(words(f"when.{state}") for state in sorted(binding.when))

    groups: dict[str, list[Line]] = {title: [] for title in ("keys.main", *_GROUPS)}
    for action in actions:
        by_condition: dict[str, list[str]] = {}
        for key in dict.fromkeys(actions.keys_of(action.id)):
            for binding in keymap.keys[key]:
                if binding.action == action.id:
                    by_condition.setdefault(condition(binding), []).append(key_label(key))
        title = next(
            (title for title, kinds in _GROUPS.items() if action.id.partition(".")[0] in kinds), "keys.main"
        )
        for when, keys in by_condition.items():
            about = words(f"action.{action.id}")
            groups[title].append(Line(", ".join(keys), f"{about} ({when})" if when else about))
    note = words("keys.note", name=preferences.settings.keymap)
    differs = words.get(f"keymap_differs.{preferences.settings.keymap}")
    return [
        Section("", note=f"{note}\n{differs}".strip()),
        *(Section(words(title), lines) for title, lines in groups.items() if lines),
    ]


async def tips(actions: Actions, words: Catalog) -> list[Section]:
    def ways_of(name: str) -> list[str]:
        if name not in actions:
            return [] if "." in name else [name]
        return [
            *map(key_label, actions.keys_of(name)),
            *(f"/{command}" for command in actions[name].commands),
        ]

    return [
        Section(
            words(title), [Line(way, words(tip)) for tip, name in group.items() for way in ways_of(name)[:1]]
        )
        for title, group in _TIPS.items()
    ]
