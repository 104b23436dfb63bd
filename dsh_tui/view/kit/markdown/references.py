"""Reference links: the definitions that a text has, and the labels that it uses."""

import re
from dataclasses import dataclass, field, replace

from rpds import HashTrieMap, HashTrieSet

_DEFINITION = re.compile(
    r""" {0,3}\[(?P<label>(?!\^)(?:[^\[\]\\]|\\.){1,999})\]: *"""
    r"""(?:<(?P<bracketed>[^<>]*)>|(?P<bare>(?=\S*[/.:#])[^\s<]\S*))"""
    r"""(?: +(?:"[^"]*"|'[^']*'|\([^()]*\)))? *"""
)
_CODE_OR_LABEL = re.compile(r"`[^`]*`|\\.|\[((?:[^\[\]\\]|\\.){1,999})\](?!\(|\[[^\]])", re.DOTALL)


def label_of(text: str) -> str:
    """As markdown-it looks it up."""
    return " ".join(text.split()).lower().upper()


def definition_in(line: str) -> tuple[str, str] | None:
    """Its label and address. A footnote is none."""
    found = _DEFINITION.fullmatch(line)
    if found is None or not found["label"].strip():
        return None
    return label_of(found["label"]), found["bare"] or found["bracketed"]


def labels_in(text: str) -> list[str]:
    """All that a definition would turn into a link."""
    return [label_of(label) for label in _CODE_OR_LABEL.findall(text) if label.strip()] if "[" in text else []


@dataclass(frozen=True, slots=True)
class References:
    addresses: "HashTrieMap[str, str]" = field(default_factory=HashTrieMap)
    used: "HashTrieSet[str]" = field(default_factory=HashTrieSet)

    def defining(self, label: str, address: str) -> "References":
        """The first definition of a label holds."""
        return (
            self
            if label in self.addresses
            else replace(self, addresses=self.addresses.insert(label, address))
        )

    def using(self, text: str) -> "References":
        labels = labels_in(text)
        return replace(self, used=self.used.update(labels)) if labels else self

    def for_text(self, text: str) -> dict[str, str]:
        if not self.addresses:
            return {}
        return {label: self.addresses[label] for label in labels_in(text) if label in self.addresses}

    def is_shown_by_a_link(self, definition: str) -> bool:
        """If not, the line has to stay, or its address would be lost."""
        label, address = definition_in(definition) or ("", "")
        return label in self.used and self.addresses.get(label) == address
