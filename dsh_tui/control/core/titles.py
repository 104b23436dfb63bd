"""What DSH's own kinds of thing are called on the screen."""

from dsh_tui.config.catalog import Catalog
from dsh_tui.sanitize import one_line


def context_title(kind: str, words: Catalog) -> str:
    key = f"context.{kind}"
    return words(key) if key in words else words("context.other", kind=one_line(kind))
