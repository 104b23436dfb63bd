"""Slash commands: telling one from a message, and finding the one that is meant."""

import difflib
import re
from dataclasses import dataclass
from functools import partial

from dsh_tui.config.catalog import Catalog
from dsh_tui.config.command_files import KEPT_FROM_FILES, KEPT_FROM_SKILLS
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.core.actions import Action, Actions, Declined
from dsh_tui.control.core.matching import EXACT, PREFIX, closeness
from dsh_tui.control.input.attachments import Attachments
from dsh_tui.control.input.custom_commands import CustomCommands
from dsh_tui.document.document import PluginChoice
from dsh_tui.projection.fold import Measured
from dsh_tui.runtime.api import Api
from dsh_tui.signals import Signal

# A second slash or a dot makes it a path, such as /etc/hosts, and so a message. So does a space in front.
_COMMAND = re.compile(r"/([A-Za-z0-9][\w-]*|\?)(?:\s+(.*))?", re.DOTALL)
_CUSTOM_COMMAND = re.compile(r"/([\w:-]+)(?:\s+(.*))?", re.DOTALL)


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
    def __init__(
        self,
        actions: Actions,
        words: Catalog,
        current: CurrentSession,
        pictures: Attachments,
        custom: CustomCommands,
    ) -> None:
        self.custom = custom
        self.wants_choice = Signal[[PluginChoice]]()
        self._actions = actions
        self._words = words
        self._current = current
        self._pictures = pictures

    def action_in(self, text: str) -> Action | None:
        """The command of ours that a text is, if it is one."""
        command = parse_command(text)
        return self._actions.for_command(command[0]) if command and self._is_ours(command[0]) else None

    def parse(self, text: str) -> tuple[str, str] | None:
        """Like `parse_command`. A file's command may also have a folder, or letters of any alphabet."""
        if found := _CUSTOM_COMMAND.fullmatch(text.rstrip()):
            for file in self.custom.known.values():
                if found[1].lower() in (file.name, file.name_in_full):
                    return file.name, found[2] or ""
        return parse_command(text)

    def _is_ours(self, name: str) -> bool:
        log = self._current.log
        theirs = (*log.skills, *log.commands) if log else ()
        is_theirs = (name in self.custom.known and name not in KEPT_FROM_FILES) or any(
            one.name == name for one in theirs
        )
        return name in KEPT_FROM_SKILLS or not is_theirs

    def send(self, line: str, *, typed: bool = True) -> None:
        """One of DSH's, or a skill."""
        choices = self._current.document.session.choices
        if choice := next((one for one in choices if line.lower() == f"/{one.name.lower()}"), None):
            self.wants_choice.emit(choice)
        elif self._current.can_write():
            self._current.outbox.perform(line, partial(self._execute, line), typed=typed)

    async def _execute(self, line: str, api: Api, session_id: str) -> str | None:
        name = line.split()[0].removeprefix("/")
        images = await self._pictures.of(line, self._current.document.session.image_limits)
        result = await api.execute(session_id, line, images) if parse_command(line) else None
        if result is None:
            if any(skill.name == name for skill in await api.skills(session_id)):
                return line
            await self.custom.refresh()
            if file := self.custom.known.get(name):
                return await self.custom.message_for(file, line.removeprefix(f"/{name}").strip())
            raise Declined(self.unknown(name))
        if result.kind == "error":
            # DSH has logged why.
            raise Declined
        if (log := self._current.log) and (state := await api.state(session_id)) and log.id == session_id:
            # No event that we know tells of a plugin's new value.
            log.apply(Measured(state.values))
        return None

    def all(self) -> list[Command]:
        """Alphabetical. Of two with one name, DSH's wins over a skill, and that over a custom one."""
        words = self._words
        session = self._current.log
        found = {
            one.name: Command(one.name, one.description, one.usage) for one in self.custom.known.values()
        }
        found |= {
            one.name: Command(one.name, one.description, is_skill=True)
            for one in (session.skills if session else ())
        }
        for one in session.commands if session else ():
            found[one.name] = Command(
                one.name, words.get(f"dsh_command.{one.name}", one.description), one.input.hint
            )
        for action in self._actions:
            names = tuple(filter(self._is_ours, action.commands))
            for name in names:
                found.pop(name, None)
            for name in names[:1]:
                usage = words.get(f"usage.{action.id}")
                found[name] = Command(name, words(f"action.{action.id}"), usage, names[1:])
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
