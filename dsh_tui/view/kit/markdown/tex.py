"""TeX as Unicode, through pylatexenc."""

import re
from functools import cache, lru_cache
from typing import Any

_LONGEST = 1000
_MATH = re.compile(
    r"\$\$(?P<a>[^`]+?)\$\$|\\\[(?P<b>.+?)\\\]|\\\((?P<c>.+?)\\\)|\$(?P<d>[^\s$`](?:[^$`\n]*[^\s$`\\])?)\$(?![\w({])",
    re.DOTALL,
)
# Dollars are prices and shell variables, and `\[` is an escaped bracket, far more often than math.
_MATHEMATICAL = re.compile(r"\\[A-Za-z]|\^|_\{|\b[A-Za-z]_\w\b|^\s*[a-zA-Z]\s*(?:$|[=<>(])")
_WORD = re.compile(r"[^\W\d_]{3}")
_SCRIPT = re.compile(r"([\^_])(\{|\\[A-Za-z]+|[^\s\\{}])")
_MACRO = re.compile(r"\\([A-Za-z]+|.)")
_ARITHMETIC = re.compile(r"[\w\s+\-−=<>/.,:()!%']+|[\[(][\w\s+\-.]+,[\w\s+\-.]+[\])]")
_IN_A_PATTERN = "/|^*]"
"""Before `\\(`, one of these makes it a group of sed or grep."""
_MISREAD = re.compile(
    r"""
    \\sqrt\s*[^\s{]                                             # a root's degree, or a root without braces
    | \\(?:text\w*|mathrm|operatorname)\{[^}]*[_^]              # a name with an underscore in it
    | \d(?:\s|\\[,;:!\ ])*\{?\\[dt]?frac\s*\{?\d+\}?\s*\{?\d    # a mixed number
    | \\(?:hat|bar|vec|tilde|d?dot)\s*\{(?!\\[A-Za-z]+\})[^}]{2}  # an accent over several letters
    | (?:(?<![\w}^])|\\boxed)\{[^{}]{2,}\}[\^_] | \}\}[\^_]     # a script on a group
    | [\^_]\\[A-Za-z]+\s*\{                                     # a script that is a macro with arguments
    | \\(?:sinh?|cosh?|tanh?|log|ln|exp)\s*\{[^}]{2}            # braces that would vanish
    | \\(?:left|right)\.                                        # a bracket that is not drawn
    | \\begin(?!\{(?:equation|aligned|align|gather|gathered)\*?\})  # rows and columns that mean something
    """,
    re.VERBOSE,
)
_AFTER_OPERAND = re.compile(r"(?:[\d/]|\\(?:div|sin|cos|tan|log|ln|exp)(?:\{\})?)[\s{]*\Z")
_OPERAND = re.compile(
    r"(?:\s|\\[,;:! ])*(?:[\w(\[{^!]|\\(?!(?:right|cdot|times|[lg]eq?|neq?|approx|q?quad|end)\b)[A-Za-z])"
)
_PRODUCT = re.compile(r"[\w.∂∞]+")
_FACTOR = re.compile(r"[\d.]+|[d∂]?\w[²³]?")
_RAISED = dict(
    zip(
        "0123456789+-=()abcdefghijklmnoprstuvwxyzT′",
        "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻᵀ′",
        strict=True,
    )
)
_LOWERED = dict(zip("0123456789+-=()aehijklmnoprstuvx", "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ", strict=True))
# Beside plain symbols, the macros that the library is known to render without losing meaning.
_FAITHFUL = re.compile(
    r"left|right|begin|end|[bB]ig[lr]?|displaystyle|limits|[dt]?frac|sqrt|operatorname|boxed|text(?:bf|it|rm)?"
    r"|math(?:bb|bf|cal|it|rm)|hat|bar|vec|tilde|d?dot|[\\,;:! {}%]"
)
_SYMBOLS = {
    "|": "‖",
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
    if found is None or (source := found[found.lastgroup or 0].strip()) == "":
        return None
    if found.lastgroup == "c" and position and text[position - 1] in _IN_A_PATTERN:
        return found[0], None
    if _MATHEMATICAL.search(source):
        return found[0], to_unicode(source)
    is_displayed = found.lastgroup == "b" and found["b"][0].isspace()
    if found.lastgroup == "c" or is_displayed:
        # Anything else may be a regular expression.
        is_arithmetic = _ARITHMETIC.fullmatch(source) and not _WORD.search(source)
        return found[0], to_unicode(source) if is_arithmetic else None
    if found.lastgroup == "a" and not _WORD.search(source):
        return found[0], to_unicode(source)
    return None


def _grouped(text: str, bare: re.Pattern[str]) -> str:
    return text if bare.fullmatch(text) else f"({text})"


@cache
def _library() -> tuple[Any, Any, Any]:
    from pylatexenc import latex2text, latexwalker, macrospec

    def arguments(node: Any, l2tobj: Any) -> list[str]:
        return [l2tobj.nodelist_to_text([argument]).strip() for argument in node.nodeargd.argnlist]

    def fraction(node: Any, l2tobj: Any) -> str:
        above, below = arguments(node, l2tobj)
        text = f"{_grouped(above, _PRODUCT)}/{_grouped(below, _FACTOR)}"
        source = node.parsing_state.s
        is_a_factor = _OPERAND.match(source, node.pos + node.len) or _AFTER_OPERAND.search(source[: node.pos])
        return f"({text})" if is_a_factor else text

    def script(node: Any, l2tobj: Any) -> str:
        [text] = arguments(node, l2tobj)
        mark, small = ("^", _RAISED) if node.macroname == "raised" else ("_", _LOWERED)
        tight = text.replace(" ", "")
        if all(char in small for char in tight):
            return "".join(small[char] for char in tight)
        runs_on = node.parsing_state.s[node.pos + node.len :][:1].isalnum()
        return mark + (text if len(text) == 1 and not runs_on else f"({text})")

    fractions = ("frac", "dfrac", "tfrac")
    scripts = ("raised", "lowered")
    wrappers = ("operatorname", "boxed")
    parsing = latexwalker.get_default_latex_context_db()
    writing = latex2text.get_default_latex_context_db()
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
    """None for a formula that uses anything which might come out with another meaning."""
    parsing, writing, converter = _library()

    def is_symbol(name: str) -> bool:
        text = spec.simplify_repl if (spec := writing.get_macro_spec(name)) else None
        return isinstance(text, str) and bool(text) and "%" not in text

    if _MISREAD.search(source) or not all(
        _FAITHFUL.fullmatch(name) or is_symbol(name) for name in _MACRO.findall(source)
    ):
        return None

    def script(found: re.Match[str]) -> str:
        macro = r"\raised" if found[1] == "^" else r"\lowered"
        return f"{macro}{{" if found[2] == "{" else f"{macro}{{{found[2]}}}"

    # TeX drops the space after a macro and then adds its own. Here the source's has to stay.
    source = (
        re.sub(r"(\\[A-Za-z]+) (?![{(])", r"\1{} ", _SCRIPT.sub(script, source))
        .replace("''", "′′")
        .replace("%", r"\%")
        .replace(r"\\%", r"\%")
    )
    try:
        text = converter.latex_to_text(source, latex_context=parsing, tolerant_parsing=False)
    # The library raises all kinds on what it cannot read, and the source is shown instead.
    except Exception:
        return None
    return "\n".join(" ".join(line.split()) for line in text.strip().split("\n") if line.strip()) or None
