"""The one registry of actions. Keys, slash commands, the palette and hints are all derived from it."""

import bisect
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from dsh_tui.config.keymaps import Keymap
from dsh_tui.config.keys import types_text
from dsh_tui.control.core.key_owner import IN_PAGE_FIELD, OUTSIDE_TERMINAL, KeyOwner, Scope


class Declined(Exception):
    """A command cannot be done as written. The text says why, unless that has been said already."""


def _always() -> bool:
    return True


@dataclass(frozen=True, slots=True)
class Hint:
    """How the status line names an action, while a key would run it."""

    rank: int
    """Lower ones get room first."""
    text: Callable[[], str] | None = None
    """In place of the message `hint.<id>`. An empty text hides the hint."""
    keys: Callable[[], str] = str
    """In place of the key's name, unless it is empty."""


@dataclass(frozen=True, slots=True)
class Action:
    id: str
    """Its title is the message `action.<id>`."""
    run: Callable[[], object]
    available: Callable[[], object] = _always
    """To a key. Its command runs it regardless."""
    commands: tuple[str, ...] = ()
    """Its slash command, then any aliases."""
    run_with: Callable[[str], object] | None = None
    """For its command's arguments, which the message `usage.<id>` describes. It may raise Declined."""
    takes_lines: bool = False
    """Otherwise its arguments end with the line, and the rest stays in the composer."""
    is_final: bool = False
    """It stops or refuses something, so it waits until an ESC byte is known to be the Esc key."""
    edits_text: bool = False
    takes_held_digit: bool = False
    """A digit that was typed at a card just before is text to the first, and is acted on by the second."""
    scope: Scope = OUTSIDE_TERMINAL
    """Who must have the keys for a key to run it."""
    waits_for_session: bool = False
    """Typed behind a change of session, its command runs once that session is open."""
    follows_undo: bool = False
    """Its command also runs when it is typed behind a message that an undo has put back."""
    takes_no_secret: bool = False
    """People put a key after its command. That is masked, and neither used nor saved."""
    hint: Hint | None = None


class Actions:
    def __init__(
        self, keymap: Callable[[], Keymap], owner: Callable[[], KeyOwner], states: Callable[[], set[str]]
    ) -> None:
        """`states` gives the conditions of a keymap that hold now."""
        self._keymap = keymap
        self._owner = owner
        self._states = states
        self._by_id: dict[str, Action] = {}
        self._by_command: dict[str, Action] = {}
        self._hinted: list[tuple[str, Hint]] = []
        """By rank."""

    def __iter__(self) -> Iterator[Action]:
        return iter(self._by_id.values())

    def __getitem__(self, action_id: str) -> Action:
        return self._by_id[action_id]

    def __contains__(self, action_id: str) -> bool:
        return action_id in self._by_id

    @property
    def keymap(self) -> Keymap:
        return self._keymap()

    def add(self, *actions: Action) -> None:
        for action in actions:
            if action.id in self._by_id:
                raise ValueError(f"The action {action.id} is registered twice")
            if taken := self._by_command.keys() & action.commands:
                raise ValueError(f"The command /{taken.pop()} is registered twice")
            self._by_id[action.id] = action
            self._by_command |= dict.fromkeys(action.commands, action)
            if action.hint:
                bisect.insort(self._hinted, (action.id, action.hint), key=lambda one: one[1].rank)

    def hints(self) -> Iterator[tuple[str, str, Hint]]:
        """By rank, the id, the key and the hint of each hinted action that a key would run now."""
        owner = self._owner()
        for action_id, hint in self._hinted:
            action = self._by_id[action_id]
            if owner in action.scope and action.available() and (key := self._key_that_runs(action)):
                yield action_id, key, hint

    def run(self, action_id: str) -> None:
        """For a click on another feature's behalf. Nothing happens if that feature is left out."""
        if action_id in self:
            self[action_id].run()

    def run_with(self, action_id: str, arguments: str) -> None:
        """Likewise, as its command would with those arguments."""
        if action_id in self and (run_with := self[action_id].run_with):
            run_with(arguments)

    def unconditional(self) -> dict[str, bool]:
        """For each id, whether the action can always run."""
        return {one.id: one.available is _always and one.scope >= OUTSIDE_TERMINAL for one in self}

    def is_available(self, action: Action) -> bool:
        return self._owner() in action.scope and bool(action.available())

    def for_key(self, key: str) -> Action | None:
        """What the key, or the chord, would do now."""
        owner = self._owner()
        if owner in IN_PAGE_FIELD and " " not in key and types_text(key):
            return None
        for binding in self.keymap.keys.get(key, ()):
            action = self._by_id.get(binding.action)
            if action is None or owner not in action.scope or not action.available():
                continue
            if not binding.when or binding.when <= self._states():
                return action
        return None

    def following(self, first: str) -> dict[str, Action]:
        """The keys that would finish a chord now."""
        seconds = self.keymap.second_keys.get(first, ())
        return {second: action for second in seconds if (action := self.for_key(f"{first} {second}"))}

    def key_for(self, action_id: str) -> str | None:
        """A key that would run the action now."""
        action = self._by_id.get(action_id)
        if action is None or not self.is_available(action):
            return None
        return self._key_that_runs(action)

    def _key_that_runs(self, action: Action) -> str | None:
        return next((key for key in self.keys_of(action.id) if self.for_key(key) is action), None)

    def keys_of(self, action_id: str) -> list[str]:
        return self.keymap.keys_by_action.get(action_id, []) if action_id in self else []

    def for_command(self, name: str) -> Action | None:
        return self._by_command.get(name)
