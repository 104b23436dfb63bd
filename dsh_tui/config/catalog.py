"""The interface's words, by key."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path

from dsh_tui.config.files import Problem

_HEADING = re.compile(r"^\[(\w+)\]$", re.MULTILINE)
FOLDER = Path(__file__).with_name("messages")


def language_of(setting: str, environment: Mapping[str, str]) -> str:
    if setting != "auto":
        return setting
    locale = next(filter(None, map(environment.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), "")
    return "zh" if locale.lower().startswith("zh") else "en"


class Catalog:
    def __init__(self, language: str = "en") -> None:
        self.language = ""
        self._unparsed: dict[str, str] = {}
        self._parsed: dict[str, Mapping[str, str | list[str]]] = {}
        self.speak(language)

    def speak(self, language: str) -> None:
        if language != self.language:
            _, *parts = _HEADING.split((FOLDER / f"{language}.toml").read_text(encoding="utf-8"))
            self.language = language
            self._unparsed = dict(zip(parts[::2], parts[1::2], strict=True))
            self._parsed = {}

    def section(self, name: str) -> Mapping[str, str | list[str]]:
        """Each is parsed on first use, as a start needs few of them."""
        if name not in self._parsed:
            self._parsed[name] = tomllib.loads(self._unparsed.get(name, ""))
        return self._parsed[name]

    @property
    def messages(self) -> dict[str, str | list[str]]:
        """All of them."""
        return {
            f"{section}.{name}": text
            for section in self._unparsed
            for name, text in self.section(section).items()
        }

    def __call__(self, key: str, /, **values: object) -> str:
        """A message with two forms takes the first when `count` is one."""
        section, _, name = key.partition(".")
        text = self.section(section)[name]
        if isinstance(text, list):
            one, several = text
            text = one if values["count"] == 1 else several
        return text.format(**values)

    def __contains__(self, key: str) -> bool:
        section, _, name = key.partition(".")
        return name in self.section(section)

    def get(self, key: str, otherwise: str = "") -> str:
        """For a key that holds a name of DSH's or the user's, which we may have no words for."""
        return self(key) if key in self else otherwise

    def explain(self, problem: Problem) -> str:
        """A value may be a problem too."""
        values = {
            name: self.explain(value) if isinstance(value, Problem) else value
            for name, value in problem.values.items()
        }
        return self(problem.message, **values).rstrip()
