"""TeX as Unicode, through pylatexenc."""

import re
from functools import cache, lru_cache
from typing import Any

_LONGEST = 1000
_MATH = re.compile(
    r"\$\$(?P<a>.+?)\$\$|\\\[(?P<b>.+?)\\\]|\\\((?P<c>.+?)\\\)|\$(?P<d>[^\s$`](?:[^$`\n]*[^\s$`\\])?)\$(?![\w({])",
    re.DOTALL,
)
# Dollars are prices and shell variables, and `\[` is an escaped bracket, far more often than math.
_MATHEMATICAL = re.compile(r"\\[A-Za-z]|\^|_\{|\b[A-Za-z]_\w\b|^\s*[a-zA-Z]\s*(?:$|[=<>(])")
_SCRIPT = re.compile(r"([\^_])(\{|\\[A-Za-z]+|[^\s\\{}])")
_MACRO = re.compile(r"\\([A-Za-z]+)")
_RAISED = dict(
    zip(
        "0123456789+-=()abcdefghijklmnoprstuvwxyzT′",
        "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻᵀ′",
        strict=True,
    )
)
_LOWERED = dict(zip("0123456789+-=()aehijklmnoprstuvx", "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ", strict=True))
_SILENT = ("left", "right", "begin", "end", "big", "Big", "bigl", "bigr", "displaystyle", "limits")
_SYMBOLS = {
    "le": "≤",
    "ge": "≥",
    "ne": "≠",
    "implies": "⟹",
    "iff": "⟺",
    "det": "det",
    "gcd": "gcd",
    "bmod": "mod",
}


def math_at(text: str, position: int) -> tuple[str, str | None] | None:
    """The formula that starts there, as written and as Unicode. None if it is no formula."""
    found = _MATH.match(text, position, position + _LONGEST)
    if found is None or (found.lastgroup in ("b", "d") and not _MATHEMATICAL.search(found[found.lastgroup])):
        return None
    return found[0], to_unicode(found[found.lastgroup or 0].strip())


def _grouped(text: str) -> str:
    return text if re.fullmatch(r"[\w.∂∞]+", text) else f"({text})"


@cache
def _library() -> tuple[Any, Any, Any]:
    from pylatexenc import latex2text, latexwalker, macrospec

    def arguments(node: Any, l2tobj: Any) -> list[str]:
        return [l2tobj.nodelist_to_text([argument]).strip() for argument in node.nodeargd.argnlist]

    def fraction(node: Any, l2tobj: Any) -> str:
        return "/".join(map(_grouped, arguments(node, l2tobj)))

    def script(node: Any, l2tobj: Any) -> str:
        [text] = arguments(node, l2tobj)
        mark, small = ("^", _RAISED) if node.macroname == "raised" else ("_", _LOWERED)
        tight = text.replace(" ", "")
        if all(char in small for char in tight):
            return "".join(small[char] for char in tight)
        return mark + (text if len(text) == 1 else f"({text})")

    fractions, scripts, wrappers = (
        ("frac", "dfrac", "tfrac"),
        ("raised", "lowered"),
        ("operatorname", "boxed"),
    )
    parsing, writing = latexwalker.get_default_latex_context_db(), latex2text.get_default_latex_context_db()
    shapes = dict.fromkeys(fractions, "{{") | dict.fromkeys((*scripts, *wrappers), "{")
    parsing.add_context_category(
        "ours", [macrospec.MacroSpec(*shape) for shape in shapes.items()], prepend=True
    )
    texts = (
        dict.fromkeys(fractions, fraction)
        | dict.fromkeys(scripts, script)
        | dict.fromkeys(wrappers, "%s")
        | _SYMBOLS
    )
    writing.add_context_category(
        "ours", [latex2text.MacroTextSpec(*text) for text in texts.items()], prepend=True
    )
    return parsing, writing, latex2text.LatexNodes2Text(writing, strict_latex_spaces=True)


@lru_cache(maxsize=1024)
def to_unicode(source: str) -> str | None:
    """None when any of it would be lost."""
    parsing, writing, converter = _library()
    if not all(name in _SILENT or writing.get_macro_spec(name) for name in _MACRO.findall(source)):
        return None

    def script(found: re.Match[str]) -> str:
        macro = r"\raised" if found[1] == "^" else r"\lowered"
        return f"{macro}{{" if found[2] == "{" else f"{macro}{{{found[2]}}}"

    # TeX drops the space after a macro and then adds its own. Here the source's has to stay.
    source = (
        re.sub(r"(\\[A-Za-z]+) (?![{(])", r"\1{} ", _SCRIPT.sub(script, source))
        .replace("%", r"\%")
        .replace(r"\\%", r"\%")
    )
    try:
        text = converter.latex_to_text(source, latex_context=parsing, tolerant_parsing=False)
    # The library raises all kinds on what it cannot read, and the source is shown instead.
    except Exception:
        return None
    return "\n".join(" ".join(line.split()) for line in text.strip().split("\n") if line.strip()) or None
