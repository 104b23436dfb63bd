"""Keymaps: for each key, the actions that it may run, in order of preference."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

from dsh_tui.config.files import read_toml
from dsh_tui.config.paths import bundled


@dataclass(frozen=True, slots=True)
class Binding:
    action: str
    when: frozenset[str] = frozenset()
    """States that must all hold, beside the action's own condition."""


Keymap: TypeAlias = Mapping[str, tuple[Binding, ...]]


def _binding(text: str) -> Binding:
    action, _, states = text.partition(" if ")
    return Binding(action.strip(), frozenset(states.split()))


def load_keymap(name: str) -> Keymap:
    keys = read_toml(bundled("keymaps") / f"{name}.toml")["keys"]
    return {
        key: tuple(map(_binding, [bound] if isinstance(bound, str) else bound)) for key, bound in keys.items()
    }
