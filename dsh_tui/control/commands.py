"""Slash commands: telling one from a message, and finding the one that is meant."""

import difflib
import re
from collections.abc import Callable
from dataclasses import dataclass

from dsh_tui.config.catalog import Catalog
from dsh_tui.control.actions import Actions
from dsh_tui.control.conversation import Conversation
from dsh_tui.control.matching import EXACT, PREFIX, closeness

# A second slash or a dot makes it a path, such as /etc/hosts, and so a message. So does a space in front.
_COMMAND = re.compile(r"/([A-Za-z0-9][\w-]*|\?)(?:\s+(.*))?", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Command:
    name: str
    description: str
    usage: str = ""
    aliases: tuple[str, ...] = ()
    is_skill: bool = False


def parse_command(text: str) -> tuple[str, str] | None:
    """Its name and arguments."""
    found = _COMMAND.fullmatch(text.rstrip())
    return (found[1].lower(), found[2] or "") if found else None


class Commands:
    def __init__(self, actions: Actions, words: Catalog, session: Callable[[], Conversation | None]) -> None:
        self._actions, self._words, self._session = actions, words, session

    def all(self) -> list[Command]:
        """Alphabetical. Of those with one name, ours wins, and then DSH's over a skill."""
        words, session = self._words, self._session()
        found = {
            one.name: Command(one.name, one.description, is_skill=True)
            for one in (session.skills if session else ())
        }
        for one in session.commands if session else ():
            found[one.name] = Command(
                one.name, words.get(f"dsh_command.{one.name}", one.description), one.input.hint
            )
        for action in self._actions:
            for name in action.commands:
                found.pop(name, None)
            for name in action.commands[:1]:
                usage = words.get(f"usage.{action.id}")
                found[name] = Command(name, words(f"action.{action.id}"), usage, action.commands[1:])
        return sorted(found.values(), key=lambda command: command.name)

    def matching(self, typed: str) -> list[Command]:
        """An exact name or alias, then by prefix, then the rest."""

        def rank(command: Command) -> float | None:
            ranks: list[float | None] = [closeness(typed, command.name)]
            for near in (closeness(typed, alias) for alias in command.aliases):
                ranks.append({EXACT: EXACT, PREFIX: PREFIX + 0.5, None: None}.get(near))
            return min((one for one in ranks if one is not None), default=None)

        ranked = [(place, command) for command in self.all() if (place := rank(command)) is not None]
        return [command for _, command in sorted(ranked, key=lambda pair: pair[0])]

    def unknown(self, name: str) -> str:
        near = difflib.get_close_matches(name, [command.name for command in self.all()], 3, 0.5)
        if near:
            return self._words("command.unknown_near", name=name, near=", ".join(f"/{one}" for one in near))
        return self._words("command.unknown", name=name)
