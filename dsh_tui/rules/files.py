"""Reading and changing a `rules.toml`."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dsh_tui.config.catalog import Catalog
from dsh_tui.config.files import Explained, Table, Unreadable, lower_keys, problem, read_toml, unknown
from dsh_tui.config.paths import expanded, home_relative
from dsh_tui.rules.judging import Rule, Source
from dsh_tui.rules.rule import Effect, pattern_of

_PROJECTS = "projects"
_BUILTIN = "builtin"


@dataclass(slots=True)
class RulesFile:
    rules: list[Rule] = field(default_factory=list)
    mistakes: list[str] = field(default_factory=list)
    has_builtin: bool = True
    digest: str = ""


def read_rules(path: Path, words: Catalog, project: Path | None = None, directory: str = "") -> RulesFile:
    """With a `project`, it is the person's own file. What can be read of a broken one is returned too."""
    found = RulesFile()
    if not os.path.lexists(path):
        return found
    try:
        if not path.is_file():
            raise Unreadable(problem("rule.not_a_file", path))
        table = read_toml(path)
        found.digest = hashlib.sha256(path.read_bytes() + ascii(table).encode()).hexdigest()
    except (Unreadable, OSError) as error:
        trouble = (
            error.problem if isinstance(error, Unreadable) else problem("file.unreadable", path, cause=error)
        )
        found.mistakes.append(words.explain(trouble))
        return found

    def wrong(name: str, value: object, accepts: str) -> None:
        about = problem("file.bad_value", path, name=name, value=repr(value)[:80], accepts=accepts)
        found.mistakes.append(words.explain(about))

    def take(lists: Table, source: Source | None, known: list[str]) -> None:
        for name, texts in lists.items():
            texts = [texts] if isinstance(texts, str) else texts
            if name not in list(Effect):
                found.mistakes.append(words.explain(unknown(path, name, known)))
            elif not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
                wrong(name, texts, '["npm test", …]')
            else:
                for text in texts:
                    try:
                        pattern_of(text)
                    except Explained as error:
                        found.mistakes.append(f"{home_relative(path)}: {words.explain(error.problem)}")
                    else:
                        found.rules += [Rule(Effect(name), text, source, str(path))] if source else []

    if project is None:
        take(table, Source.PROJECT, [*Effect])
        return found
    if not isinstance(builtin := table.pop(_BUILTIN, True), bool):
        wrong(_BUILTIN, builtin, "true, false")
    found.has_builtin = builtin is not False
    projects = table.pop(_PROJECTS, {})
    if not isinstance(projects, dict) or not all(isinstance(lists, dict) for lists in projects.values()):
        wrong(_PROJECTS, projects, '[projects."PATH"]')
        projects = {}
    for name, lists in projects.items():
        is_here = _is_project(name, project) or _holds(name, directory)
        take(lower_keys(lists), Source.HERE if is_here else None, [*Effect])
    take(table, Source.USER, [*Effect, _BUILTIN, _PROJECTS])
    return found


def _is_project(name: str, project: Path) -> bool:
    return (
        name.startswith(("/", "~")) and "\0" not in name and os.path.realpath(expanded(name)) == str(project)
    )


def _holds(name: str, directory: str) -> bool:
    """People also name a folder within a project, or one that has several."""
    is_a_path = name.startswith(("/", "~")) and "\0" not in name
    return (
        bool(directory)
        and is_a_path
        and Path(os.path.realpath(directory)).is_relative_to(os.path.realpath(expanded(name)))
    )


def change_rules(path: Path, project: Path, directory: str, remove: Rule | None, add: list[Rule]) -> None:
    """Raises Explained."""
    import tomlkit

    def list_for(document: Any, rule: Rule) -> Any:
        table = document
        if rule.source is Source.HERE:
            projects = document.setdefault(_spelled(document, _PROJECTS), tomlkit.table(True))
            name = next((one for one in projects if _is_project(one, project)), home_relative(project))
            if rule is remove:
                here = (one for one in projects if one == name or _holds(one, directory))
                name = next(
                    (one for one in here if rule.text in lower_keys(projects[one]).get(rule.effect, ())), name
                )
            table = projects.setdefault(name, tomlkit.table())
        name = _spelled(table, rule.effect.value)
        if not isinstance(texts := table.get(name, []), list) or name not in table:
            table[name] = tomlkit.item([texts] if texts else []).multiline(True)
        return table[name]

    def change(document: Any) -> None:
        while remove and remove.text in (texts := list_for(document, remove)):
            texts.remove(remove.text)
        for rule in add:
            if rule.text not in (texts := list_for(document, rule)):
                texts.append(rule.text)

    _edit(path, change)


def set_builtin(path: Path, *, is_on: bool) -> None:
    _edit(path, lambda document: document.update({_spelled(document, _BUILTIN): is_on}))


def _spelled(table: Any, name: str) -> str:
    return str(next((one for one in table if one.lower() == name), name))


def _edit(path: Path, change: Callable[[Any], None]) -> None:
    from dsh_tui.config.saving import edit_toml

    try:
        edit_toml(path, change)
    except Unreadable as error:
        raise Explained(error.problem.message, **error.problem.values) from error
    except (OSError, UnicodeError) as error:
        raise Explained("rule.not_saved", file=home_relative(path), cause=error) from error
