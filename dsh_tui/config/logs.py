"""The rotating log, which never holds a secret."""

import logging
import os
import re
from collections.abc import Callable, Mapping
from io import TextIOWrapper
from logging.handlers import RotatingFileHandler
from pathlib import Path

MASK = "[secret]"
_SHORTEST = 8
_SHORTEST_PASSWORD = 4
_SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)
# Narrow, as source code passes through it on its way to the model: `pad_token=eos` is no secret.
_SECRET_SHAPE = re.compile(r"\bsk-[\w-]{8,}|(?<=[?&]token=)[\w.~%+/=-]+|(?<=Bearer )[\w.~+/=-]{8,}")
_CREDENTIALS = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*-----|\Z)"
    r"|\b(?:gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AKIA|ASIA|AIza|hf_|npm_|pypi-|[sr]k_(?:live|test)_)[\w-]{10,}"
    r"|(?<![\w-])eyJ[\w-]{8,}\.[\w.-]+"
    r"|(?P<before>://[^\s/:@]{0,200}:)[^\s/]+(?=@)"
    r"|(?P<name>(?i:(?:key|token|secret|password|passwd|pwd|credential)s?[\"']?[ \t]*[=:][ \t]*"
    r"|authorization[\"']?:[ \t]*(?:\w+ )?|--(?:password|token|secret|api-key)[ \t]+"
    r"|(?:-u|--user)[ \t]+[^\s:]{1,200}:))"
    r"(?:\"[^\"\n]*\"|'[^'\n]*'|\S+)",
    re.DOTALL,
)


def without_credentials(text: str) -> str:
    """Also those that we do not know, by their shape or name. It takes some harmless text with them."""
    return _CREDENTIALS.sub(lambda found: (found["before"] or found["name"] or "") + MASK, text)


def is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(name))


def without_secret_variables(environment: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in environment.items() if not _SECRET_NAME.search(name)}


class Secrets:
    """The values to keep out of logs and error messages."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self._values: set[str] = set()
        for name, value in environment.items():
            if _SECRET_NAME.search(name):
                self.add(value)

    def add(self, value: str) -> None:
        if len(value) >= _SHORTEST:
            self._values.add(value)

    def add_password(self, value: str) -> None:
        """It is known to be one, so a shorter one counts too."""
        if len(value) >= _SHORTEST_PASSWORD:
            self._values.add(value)

    def mask(self, text: str) -> str:
        return self._replace(text, lambda _: MASK)

    def blank(self, text: str) -> str:
        """Everything else stays where it was."""
        return self._replace(text, lambda secret: "\x1a" * len(secret))

    def mask_within(self, before: str, text: str, after: str) -> str:
        """Also a secret that reaches into `text` from either side."""
        blanked = self.blank(before + text + after)[len(before) : len(before) + len(text)]
        return text if blanked == text else re.sub("\x1a+", MASK, blanked)

    def _replace(self, text: str, instead: Callable[[str], str]) -> str:
        for value in sorted(self._values, key=len, reverse=True):
            text = text.replace(value, instead(value))
        return _SECRET_SHAPE.sub(lambda found: instead(found[0]), text)


class _PrivateLog(RotatingFileHandler):
    def __init__(self, path: Path, secrets: Secrets) -> None:
        super().__init__(path, maxBytes=1_000_000, backupCount=2, delay=True)
        self.setFormatter(logging.Formatter("%(asctime)s %(process)d %(levelname)s %(name)s: %(message)s"))
        self._secrets = secrets

    def format(self, record: logging.LogRecord) -> str:
        return self._secrets.mask(super().format(record))

    def handleError(self, record: logging.LogRecord) -> None:
        """A log that cannot be written has nowhere to say so but on top of the interface."""

    def _open(self) -> TextIOWrapper:
        Path(self.baseFilename).parent.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(self.baseFilename, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        return os.fdopen(descriptor, "a", encoding="utf-8", errors="backslashreplace")


def start_logging(path: Path, secrets: Secrets) -> None:
    logging.basicConfig(level=logging.INFO, handlers=[_PrivateLog(path, secrets)], force=True)
    logging.captureWarnings(True)
