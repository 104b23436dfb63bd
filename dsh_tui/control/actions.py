"""The one registry of actions. Keys, slash commands, the palette and hints are all derived from it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from dsh_tui.config.keymaps import Keymap
from dsh_tui.config.keys import types_text

FOR_TERMINALS = "tab."
"""Only these actions take a key away from a terminal's program."""


class Declined(Exception):
    """A command cannot be done as written. The text says why, unless that has been said already."""


def _always() -> bool:
    return True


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


class Actions:
    def __init__(
        self, states: Callable[[], set[str]], in_terminal: Callable[[], bool], in_filter: Callable[[], bool]
    ) -> None:
        self._states, self._in_terminal, self._in_filter = states, in_terminal, in_filter
        self._by_id: dict[str, Action] = {}
        self._keys: dict[str, list[str]] = {}
        self._chords: dict[str, list[str]] = {}
        self.keymap = Keymap()

    def __iter__(self) -> Iterator[Action]:
        return iter(self._by_id.values())

    def __getitem__(self, action_id: str) -> Action:
        return self._by_id[action_id]

    def add(self, *actions: Action) -> None:
        self._by_id.update((action.id, action) for action in actions)

    def unconditional(self) -> dict[str, bool]:
        """For each id, whether the action can always run."""
        return {action.id: action.available is _always for action in self}

    def use(self, keymap: Keymap) -> None:
        self.keymap, self._keys, self._chords = keymap, {}, {}
        for key, bindings in keymap.keys.items():
            for binding in bindings:
                self._keys.setdefault(binding.action, []).append(key)
            first, _, second = key.partition(" ")
            if second:
                self._chords.setdefault(first, []).append(second)

    def for_key(self, key: str) -> Action | None:
        """What the key, or the chord, would do now."""
        if self._in_filter() and " " not in key and types_text(key):
            return None
        for binding in self.keymap.keys.get(key, ()):
            action = self._by_id[binding.action]
            if self._in_terminal() and not action.id.startswith(FOR_TERMINALS):
                continue
            if (not binding.when or binding.when <= self._states()) and action.available():
                return action
        return None

    def following(self, first: str) -> dict[str, Action]:
        """The keys that would finish a chord now."""
        seconds = self._chords.get(first, ())
        return {second: action for second in seconds if (action := self.for_key(f"{first} {second}"))}

    def key_for(self, action_id: str) -> str | None:
        """A key that would run the action now."""
        action = self._by_id[action_id]
        if not action.available():
            return None
        return next((key for key in self.keys_of(action_id) if self.for_key(key) is action), None)

    def keys_of(self, action_id: str) -> list[str]:
        return self._keys.get(action_id, [])

    def for_command(self, name: str) -> Action | None:
        return next((action for action in self if name in action.commands), None)
