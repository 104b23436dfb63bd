"""The interface's words, by key."""

import tomllib
from pathlib import Path

from dsh_tui.config.files import Problem

FOLDER = Path(__file__).with_name("messages")


class Catalog:
    def __init__(self, language: str = "en") -> None:
        sections = tomllib.loads((FOLDER / f"{language}.toml").read_text(encoding="utf-8"))
        self.messages: dict[str, str | list[str]] = {
            f"{section}.{name}": text for section, table in sections.items() for name, text in table.items()
        }

    def __call__(self, key: str, /, **values: object) -> str:
        """A message with two forms takes the first when `count` is one."""
        text = self.messages[key]
        if isinstance(text, list):
            text = text[values["count"] != 1]
        return text.format(**values)

    def __contains__(self, key: str) -> bool:
        return key in self.messages

    def explain(self, problem: Problem) -> str:
        return self(problem.message, **problem.values)
