"""What other agents would read, and DSH does not."""

import re

_CODE = re.compile(r"^[ \t]*```.*?^[ \t]*```|`[^`\n]*`", re.DOTALL | re.MULTILINE)
_IMPORT = re.compile(
    r"(?<!\S)@((?:~|\.\.?)?/[\w./-]*\w|[\w./-]{1,200}\.(?:md|markdown|txt|json|ya?ml|toml)\b|README\b)"
)


def imports_in(text: str) -> list[str]:
    """Each `@path`, which Claude Code replaces with that file. A handle or a package's name is none."""
    return (
        list(dict.fromkeys(f"@{path}" for path in _IMPORT.findall(_CODE.sub("", text))))
        if "@" in text
        else []
    )
