"""Slash commands: telling one from a message, and the menu that completes them."""

import difflib
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from dsh_tui.config.catalog import Catalog
from dsh_tui.control.actions import Actions
from dsh_tui.runtime.values import DshCommand

# A second slash or a dot makes it a path, such as /etc/hosts, and so a message. So does a space in front.
_COMMAND = re.compile(r"/([A-Za-z][\w-]*)(?:\s+(.*))?", re.DOTALL)
_PARTIAL = re.compile(r"/([\w-]*)")


@dataclass(frozen=True, slots=True)
class Command:
    name: str
    description: str
    aliases: tuple[str, ...] = ()


def parse_command(text: str) -> tuple[str, str] | None:
    """Its name and arguments."""
    found = _COMMAND.fullmatch(text.rstrip())
    return (found[1].lower(), found[2] or "") if found else None


class Commands:
    def __init__(self, actions: Actions, words: Catalog, of_dsh: Callable[[], Iterable[DshCommand]]) -> None:
        self._actions, self._words, self._of_dsh = actions, words, of_dsh
        self._listed: object = None
        self.menu: list[Command] = []
        self.highlighted = 0

    def all(self) -> list[Command]:
        """Alphabetical. Where both have a name, ours wins."""
        ours = [
            Command(action.commands[0], self._words(f"action.{action.id}"), action.commands[1:])
            for action in self._actions
            if action.commands
        ]
        theirs = [
            Command(one.name, one.description)
            for one in self._of_dsh()
            if not self._actions.for_command(one.name)
        ]
        return sorted(ours + theirs, key=lambda command: command.name)

    def update(self, draft: str) -> None:
        """Call when the draft or DSH's commands may have changed."""
        if (listed := (draft, self._of_dsh())) == self._listed:
            return
        self._listed = listed
        typed = _PARTIAL.fullmatch(draft)
        self.menu = self._matching(typed[1].lower()) if typed else []
        self.highlighted = 0

    def move(self, steps: int) -> None:
        self.highlighted = (self.highlighted + steps) % len(self.menu)

    def close(self) -> None:
        """Until the draft changes again."""
        self.menu = []

    def unknown(self, name: str) -> str:
        near = difflib.get_close_matches(name, [command.name for command in self.all()], 3, 0.5)
        if near:
            return self._words("command.unknown_near", name=name, near=", ".join(f"/{one}" for one in near))
        return self._words("command.unknown", name=name)

    def _matching(self, typed: str) -> list[Command]:
        def rank(command: Command) -> int:
            names = (command.name, *command.aliases)
            tests = (
                typed in names,
                command.name.startswith(typed),
                any(name.startswith(typed) for name in names),
            )
            return next(
                (place for place, passed in enumerate(tests) if passed), 3 if typed in command.name else 4
            )

        return sorted((command for command in self.all() if rank(command) < 4), key=rank)
