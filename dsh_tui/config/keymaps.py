"""Keymaps: for each key or chord, the actions that it may run, in order of preference."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from dsh_tui.config.files import Problem, Table, Unreadable, lower_keys, nearest, problem, section, unknown
from dsh_tui.config.keys import key_name, types_text
from dsh_tui.config.settings import OneOf, bad_value

STATES = ("busy", "idle", "empty", "draft")
_STYLES = {
    "choices": OneOf(("cycle", "list")),
    "cards": OneOf(("plain", "box", "centred")),
    "menu": OneOf(("spacious", "compact", "popup")),
}
_SEND = "message.send"
_STARTERS = ("leader", "prefix")
"""Names for the first key of chords, so that one line moves them all."""
_INHERITED = "..."
_NOTHING = "none"


@dataclass(frozen=True, slots=True)
class Binding:
    action: str
    when: frozenset[str] = frozenset()
    """States that must all hold, beside the action's own condition."""


@dataclass(frozen=True, slots=True)
class Interaction:
    choices: str = "list"
    cards: str = "plain"
    menu: str = "compact"


@dataclass(frozen=True)
class Keymap:
    keys: Mapping[str, tuple[Binding, ...]] = field(default_factory=dict)
    """A chord is two keys with a space between them."""
    style: Interaction = Interaction()

    @cached_property
    def keys_by_action(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for key, bindings in self.keys.items():
            for binding in bindings:
                found.setdefault(binding.action, []).append(key)
        return found

    @cached_property
    def second_keys(self) -> dict[str, list[str]]:
        """Of the chords, by their first key."""
        found: dict[str, list[str]] = {}
        for first, *second in map(str.split, self.keys):
            found.setdefault(first, []).extend(second)
        return found


def build_keymap(
    layers: list[tuple[Path, Table]], actions: Mapping[str, bool]
) -> tuple[Keymap, list[Problem]]:
    """`actions` says of each id whether it can always run. A wrong line leaves its key as it was."""
    builder = _Builder(actions)
    sections = [(path, section(path, table, "keys", builder.problems)) for path, table in layers]
    for path, keys in sections:
        builder.find_starters(path, keys)
    for path, keys in sections:
        builder.bind_all(path, keys)
    style = {}
    for path, table in layers:
        for name, raw in lower_keys(section(path, table, "style", builder.problems)).items():
            if name not in _STYLES:
                builder.problems.append(unknown(path, name, list(_STYLES)))
            elif (value := _STYLES[name].read(raw)) is None:
                builder.problems.append(bad_value(path, name, raw, _STYLES[name]))
            else:
                style[name] = value
        builder.problems += [unknown(path, name, ["extends", "keys", "style"]) for name in table]
    keymap = Keymap({key: bound for key, bound in builder.keys.items() if bound}, Interaction(**style))
    if not any(one.action == _SEND for bound in keymap.keys.values() for one in bound):
        builder.problems.append(problem("keymap.cannot_send", layers[-1][0], name=_SEND))
    return keymap, builder.problems


class _Builder:
    def __init__(self, actions: Mapping[str, bool]) -> None:
        self._actions = actions
        self._starters: dict[str, str] = {}
        self._named_in: dict[str, Path] = {}
        """Until the file that names a starter is reached, files give that key up in silence."""
        self.keys: dict[str, tuple[Binding, ...]] = {}
        self.problems: list[Problem] = []

    def find_starters(self, path: Path, keys: Table) -> None:
        for name, written in lower_keys(keys).items():
            if name in _STARTERS:
                is_off = written is False or str(written).lower() in ("", _NOTHING)
                key = "" if is_off else key_name(str(written).strip())
                if key is None or types_text(key):
                    self.problems.append(problem("keymap.bad_leader", path, key=written, name=name))
                else:
                    self._starters[name] = key
                    self._named_in[name] = path

    def bind_all(self, path: Path, keys: Table) -> None:
        self._named_in = {name: file for name, file in self._named_in.items() if file != path}
        spelled: dict[str, str] = {}
        # Single keys first, as freeing one makes room for chords.
        for written, bound in sorted(keys.items(), key=lambda line: len(line[0].split())):
            first, *rest = parts = written.lower().split() or [""]
            lacks_starter = first in _STARTERS and not self._starters.get(first)
            if first in _STARTERS and (not rest or (lacks_starter and first in self._named_in)):
                continue
            try:
                if lacks_starter:
                    raise Unreadable(Problem("keymap.no_leader", {"name": first}))
                key = self._chord(parts)
                if key in spelled:
                    raise Unreadable(Problem("keymap.twice", {"other": spelled[key]}))
                spelled[key] = written
                if key not in map(self._starters.get, self._named_in):
                    self._bind(key, self._bindings(key, bound))
            except Unreadable as error:
                self.problems.append(
                    problem(error.problem.message, path, key=written, **error.problem.values)
                )

    def _chord(self, parts: list[str]) -> str:
        names = [self._starters.get(part) or key_name(part) for part in parts]
        if not (all(names) and 1 <= len(names) <= 2):
            raise Unreadable(Problem("keymap.bad_key"))
        return " ".join(filter(None, names))

    def _bindings(self, key: str, bound: object) -> tuple[Binding, ...]:
        found: list[Binding] = []
        for text in bound if isinstance(bound, list) else [bound or _NOTHING]:
            action, _, condition = " ".join(str(text).lower().split()).partition(" if ")
            states = frozenset(condition.replace(",", " ").split()) - {"and"}
            if action == _INHERITED:
                found += self.keys.get(key, ())
            elif action == _NOTHING:
                continue
            elif action not in self._actions:
                values = {"name": action, "known": nearest(action, sorted(self._actions)).split(",")[0]}
                raise Unreadable(Problem("keymap.unknown_action", {**values}))
            elif not states <= set(STATES):
                raise Unreadable(Problem("keymap.bad_state", {"name": condition, "known": ", ".join(STATES)}))
            else:
                found.append(Binding(action, states))
        return tuple(found)

    def _bind(self, key: str, bindings: tuple[Binding, ...]) -> None:
        first, _, second = key.partition(" ")
        always = self._always(bindings)
        if bindings and types_text(first) and (second or always):
            raise Unreadable(Problem("keymap.blocks_typing"))
        if always and always is not bindings[-1]:
            raise Unreadable(Problem("keymap.shadowed", {"other": always.action}))
        if bindings and second and (rival := self._always(self.keys.get(first, ()))):
            raise Unreadable(Problem("keymap.shadowed", {"other": rival.action}))
        followers = (bound for other, bound in self.keys.items() if other.startswith(f"{key} "))
        if (always and any(followers)) or (bindings and key in self._starters.values()):
            raise Unreadable(Problem("keymap.starts_chords"))
        self.keys[key] = bindings

    def _always(self, bindings: tuple[Binding, ...]) -> Binding | None:
        return next((one for one in bindings if not one.when and self._actions[one.action]), None)
