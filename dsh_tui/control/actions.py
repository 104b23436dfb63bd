"""The one registry of actions. Keys, slash commands and hints are all derived from it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from dsh_tui.config.keymaps import Keymap


@dataclass(frozen=True, slots=True)
class Action:
    id: str
    """Its title is the message `action.<id>`."""
    run: Callable[[], object]
    available: Callable[[], object] = lambda: True
    commands: tuple[str, ...] = ()
    """Its slash command, then any aliases."""


class Actions:
    def __init__(self, keymap: Keymap, states: Callable[[], set[str]]) -> None:
        self._keymap = keymap
        self._states = states
        self._by_id: dict[str, Action] = {}
        self._keys: dict[str, list[str]] = {}
        for key, bindings in keymap.items():
            for binding in bindings:
                self._keys.setdefault(binding.action, []).append(key)

    def __iter__(self) -> Iterator[Action]:
        return iter(self._by_id.values())

    def __getitem__(self, action_id: str) -> Action:
        return self._by_id[action_id]

    def add(self, *actions: Action) -> None:
        self._by_id.update((action.id, action) for action in actions)

    def for_key(self, key: str) -> Action | None:
        """What the key would do now."""
        for binding in self._keymap.get(key, ()):
            action = self._by_id[binding.action]
            if (not binding.when or binding.when <= self._states()) and action.available():
                return action
        return None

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
