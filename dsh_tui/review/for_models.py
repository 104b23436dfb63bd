"""What a model is asked for a commit message or a review, and reading its findings."""

import json
import re
from collections.abc import Sequence

import msgspec

from dsh_tui.review.file_diff import CONTEXT, FileDiff
from dsh_tui.review.reading import Sides
from dsh_tui.review.requests import CommitFacts, Entry

MOST_FINDINGS = 50
_MOST_NAMED = 300
_MOST_READ = 100
_LONGEST_LINE = 300
_SECRET_FILE = re.compile(
    r"(?:^|/)(?:\.env[^/]*|\.netrc|\.npmrc|id_\w+|credentials[^/]*|[^/]*\.(?:pem|key|env))$"
)


class Finding(msgspec.Struct, frozen=True):
    path: str
    text: str
    line: int | None = None
    end_line: int | None = None
    side: str | None = None


class _Findings(msgspec.Struct, frozen=True):
    findings: list[Finding]


def looks_secret(path: str) -> bool:
    return _SECRET_FILE.search(path) is not None


def patch_of(sides: Sides, entries: Sequence[Entry], budget: int) -> str:
    """Every file is named, and each gets an equal share of the characters that are left."""
    parts = []
    for at, entry in enumerate(entries[:_MOST_NAMED]):
        name = " -> ".join(entry.paths)
        parts.append(f"=== {entry.status.name.lower()}: {name} (+{entry.added} -{entry.removed})")
        is_read = entry.has_lines and not entry.is_generated and not looks_secret(entry.path)
        if is_read and at < _MOST_READ:
            share = budget // min(len(entries) - at, 8)
            lines = _numbered(FileDiff(sides.text(entry).patch), share)
            budget -= len(lines)
            parts.append(lines)
    if more := len(entries[_MOST_NAMED:]):
        parts.append(f"=== and {more} more files")
    return "\n".join(filter(None, parts)).encode(errors="replace").decode()


def _numbered(diff: FileDiff, budget: int) -> str:
    lines = []
    for hunk in diff.hunks:
        lines.append(f"@@ {diff.heading_of(hunk.start)}")
        for at in range(max(0, hunk.start - CONTEXT), min(len(diff), hunk.stop + CONTEXT)):
            number = diff.old_numbers[at] if diff.signs[at] == "-" else diff.new_numbers[at]
            lines.append(f"{number} {diff.signs[at]}{diff.lines[at][:_LONGEST_LINE]}")
            if (budget := budget - len(lines[-1])) < 0:
                return "\n".join([*lines, "(the rest is left out)"])
    return "\n".join(lines)


def commit_question(facts: CommitFacts) -> str:
    style = "It has no commits yet, so write a short imperative subject, and a body only if it says why."
    if facts.log:
        style = f"Match the language, form and length of its latest messages:\n<log>\n{facts.log}\n</log>"
    return (
        f"Write the commit message for these changes to a repository. {style}\n\n"
        f"<changes>\n{facts.patch}\n</changes>\n\n"
        "Answer with the message alone: no quotes, fence or comment."
    )


def commit_message(answer: str) -> str:
    fenced = re.fullmatch(r"```\w*\n(.*)\n```", answer.strip(), re.DOTALL)
    return (fenced[1] if fenced else answer).strip()


def review_question(patch: str) -> str:
    return (
        "Review the changes below. You can read the files around them, but cannot change anything or ask the "
        "user. Look for bugs, lost data, security holes and missed cases that these changes bring in. Check "
        "each finding against the code, and leave out matters of taste. Each line has its number: on the old "
        f"side if its sign is '-', and else on the new.\n\n<changes>\n{patch}\n</changes>\n\n"
        "End your last message with the findings in this "
        "form, the most serious first, in the language of the "
        "project's own documents. The list may be empty.\n"
        '```json\n{"findings": [{"path": "as above", "side": "new", "line": 12, "end_line": 14, '
        '"text": "What is wrong, and how to mend it."}]}\n```'
    )


def findings_in(reply: str) -> list[Finding] | None:
    """None if it does not end with them."""
    for found in reversed(list(re.finditer(r'\{\s*"findings"', reply))[-5:]):
        try:
            value, _ = json.JSONDecoder(strict=False).raw_decode(reply, found.start())
            return msgspec.convert(value, _Findings, strict=False).findings
        except (ValueError, RecursionError):
            continue
    return None
