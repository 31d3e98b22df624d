"""Building HTML in which a plain string is always text."""

from __future__ import annotations

import base64
import functools
import html
import re
from collections.abc import Iterable, Sequence

from pygments.lexer import Lexer
from pygments.token import Comment, Keyword, Number, String

COLOURS = {
    "host": "#9aa3ad",
    "to-device": "#3b8fd9",
    "kernel": "#2fa876",
    "to-host": "#e8932c",
    "wait": "#d5d9de",
    "start-up": "#d5d9de",
    "range": "#b08be0",
    "lifetime": "#b2d8e0",
}
GREY = "#757c85"  # legible on white and on black: a picture cannot follow the theme
# MathJax would take the text between two `!$acc` for a formula, but for these classes.
NO_FORMULAS = "tex2jax_ignore mathjax_ignore"

_TOKENS = ((Comment.Preproc, "p"), (Comment, "c"), (Keyword, "k"), (String, "s"), (Number, "n"))
_DIRECTIVE = re.compile(r"(?i)\s*(#\s*pragma\s+|[!c*]\$)(acc|omp)\b")
_LONGEST_LINE = 400


class Html(str):
    """Markup, which is not escaped again."""


Content = str | None | Iterable["Content"]


def join(*contents: Content) -> Html:
    return Html(_markup(contents))


def _markup(contents: Iterable[Content]) -> str:
    text = ""
    for content in contents:
        if isinstance(content, Html):
            text += content
        elif isinstance(content, str):
            text += html.escape(content, False)
        elif content is not None:
            text += _markup(content)
    return text


def tag(name: str, /, *contents: Content, **attributes: object) -> Html:
    """`class_` is `class`, and `data_line` is `data-line`. An attribute of None is left out."""
    opening = name
    for key, value in attributes.items():
        if value is not None:
            opening += f' {key.rstrip("_").replace("_", "-")}="{html.escape(str(value))}"'
    if name in ("img", "input", "meta"):
        return Html(f"<{opening}>")
    return Html(f"<{opening}>{_markup(contents)}</{name}>")


def prose(message: str) -> Html:
    """A diagnostic's text, whose names and code stand between backticks."""
    parts = re.split(r"`([^`]*)`", message)
    return join(tag("code", part) if n % 2 else part for n, part in enumerate(parts))


def picture(width: int, height: int, alt: str, *shapes: Content, style: str = "") -> Html:
    """An image, since JupyterLab strips `<svg>` from a notebook that is not trusted."""
    svg = tag(
        "svg", *shapes, xmlns="http://www.w3.org/2000/svg", viewBox=f"0 0 {width} {height}",
        width=width, height=height, font_family="system-ui,sans-serif", font_size=12, fill=GREY,
    )  # fmt: skip
    # XML has no control characters.
    data = re.sub(r"[\0-\x1f]", " ", svg).encode(errors="replace")
    source = "data:image/svg+xml;base64," + base64.b64encode(data).decode()
    return tag("img", src=source, alt=alt, style=style or None)


def table(headings: Sequence[str], rows: Iterable[Html], class_: str = "acc-table") -> Html:
    head = tag("thead", tag("tr", (tag("th", heading) for heading in headings)))
    return tag("div", tag("table", head, tag("tbody", rows), class_=class_), class_="acc-scroll")


@functools.cache
def _lexer(language: str) -> Lexer:
    from pygments.lexers import CppLexer, FortranLexer

    return (FortranLexer if language == "fortran" else CppLexer)(stripnl=False)


def warm() -> None:
    """Compiles the lexers' patterns, which a first report would wait for."""
    for language in ("c", "fortran"):
        _lexer(language)


@functools.lru_cache(maxsize=8192)
def code(line: str, language: str) -> Html:
    """One highlighted line. Lines are lexed alone, so an edited cell pays only for its edits."""
    line = line if len(line) <= _LONGEST_LINE else line[:_LONGEST_LINE] + "\N{HORIZONTAL ELLIPSIS}"
    if _DIRECTIVE.match(line):
        return tag("b", line, class_="acc-d")
    if language != "fortran" and re.match(r"\s*(/\*(?!.*\*/)|\*(\s|/|$))", line):
        return tag("span", line, class_="acc-c")
    parts = []
    for _, token, text in _lexer(language).get_tokens_unprocessed(line + "\n"):
        style = next((style for kind, style in _TOKENS if token in kind), None)
        text = text.removesuffix("\n")
        parts.append(tag("span", text, class_=f"acc-{style}") if style and text.strip() else text)
    return join(parts)
