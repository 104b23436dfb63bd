"""Write `docs/reference.md` from the registries: `make docs`. A test checks that it is current."""

import asyncio
import os
import tempfile
from pathlib import Path
from types import SimpleNamespace

from dsh_tui.config.catalog import Catalog
from dsh_tui.config.files import Shelf
from dsh_tui.config.keymaps import build_keymap
from dsh_tui.config.paths import Paths, bundled
from dsh_tui.config.settings import DECLARED, Settings
from tests.support.ui import window

TARGET = Path(__file__).parent.parent / "docs" / "reference.md"
PRESETS = ("cc", "pi", "opencode")


def _table(*rows):
    lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in rows]
    return "\n".join([lines[0], "|---" * len(rows[0]) + "|", *lines[1:]])


def _code(*texts):
    return " ".join(f"`{text}`" for text in texts if text)


def _keys(keymap, action):
    found = [
        (key, one.when) for key, bound in keymap.keys.items() for one in bound if one.action == action.id
    ]
    return ", ".join(_code(key) + "".join(f" if {state}" for state in sorted(when)) for key, when in found)


def _value(value):
    return "".join(value) if isinstance(value, tuple) else str(value).lower()


def reference(actions):
    words, shelf = Catalog(), Shelf("keymaps", bundled("keymaps"), "cc")
    keymaps = [build_keymap(shelf.layers(name), actions.unconditional())[0] for name in PRESETS]
    commands = [
        (
            _code(*(f"/{name}" for name in one.commands)),
            _code(words.get(f"usage.{one.id}")),
            words(f"action.{one.id}"),
        )
        for one in sorted((one for one in actions if one.commands), key=lambda one: one.commands)
    ]
    keys = [
        (_code(one.id), words(f"action.{one.id}"), *(_keys(keymap, one) for keymap in keymaps))
        for one in sorted(actions, key=lambda one: one.id)
    ]
    settings = [
        (
            _code(name),
            words(f"setting_about.{name}"),
            _code(one.accepts),
            _code(_value(getattr(Settings(), name))),
            _code(one.variable, one.flag),
        )
        for name, one in DECLARED.items()
    ]
    parts = [
        "# Reference",
        "`make docs` writes this page from the program's own registries.",
        "## Commands",
        _table(("Command", "Takes", "What it does"), *commands),
        "## Settings",
        _table(("Setting", "What it is", "Values", "Default", "Variable and flag"), *settings),
        "## Actions and keys",
        "A key does the first of its actions that applies. Two keys with a space between them are a chord.",
        _table(("Id", "Action", *PRESETS), *keys),
    ]
    return "\n\n".join(parts) + "\n"


async def main():
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        world = SimpleNamespace(
            project=home,
            environment={"HOME": scratch, "PATH": os.environ["PATH"]},
            paths=Paths(home, home, home, home),
        )
        async with window(world, "--dsh-bin true") as ui:
            TARGET.write_text(reference(ui.chat.actions))


if __name__ == "__main__":
    asyncio.run(main())
