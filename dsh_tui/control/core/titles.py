"""What DSH's own kinds of thing are called on the screen."""

from dsh_tui.config.catalog import Catalog


def context_title(kind: str, words: Catalog) -> str:
    return words.get(f"context.{kind}", words("context.other"))
