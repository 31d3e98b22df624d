"""A source file or cell as the front ends get it: clean text, a language and a form."""

from __future__ import annotations

import functools
import graphlib
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..diagnostics import NOWHERE, BuildError, Pos, refuse
from ..options import Options
from ..settings import Language

LARGEST = 4 << 20  # characters

_SUFFIXES: dict[Language, str] = {
    "c": ".c",
    "c++": ".cpp .cc .cxx .C .c++ .cp .CPP",
    "fortran": ".f90 .F90 .f95 .F95 .f03 .F03 .f08 .F08 .f .F .for .FOR .f77 .F77 .ftn",
}
_FIXED_FORM = (".f", ".for", ".f77", ".ftn")
LINKED = re.compile(r".*\.(o|obj|a|so(\.[0-9.]+)?)")

# Comments and literals. A C directive starts with `#`, and a Fortran one is no comment.
_C_PROSE = re.compile(
    r"""//(?:\\\n|[^\n])*|/\*[\s\S]*?(?:\*/|\Z)|\bR"(\w*)\([\s\S]*?(?:\)\1"|\Z)"""
    r"""|"(?:\\[\s\S]|[^"\\\n])*"?|(?<![0-9])'(?:\\.|[^'\\\n]){1,8}'"""
)
_FORTRAN_PROSE = re.compile(r"""!(?!\$)[^\n]*|"(?:&[ \t]*\n|[^"\n])*"?|'(?:&[ \t]*\n|[^'\n])*'?""")
_FIXED_PROSE = re.compile(r"(?m)^[cC*dD](?!\$)[^\n]*|" + _FORTRAN_PROSE.pattern)

_FORTRAN_SIGNS = re.compile(
    r"(?im)^[ \t]*(?:!\$(?:acc|omp)\b|(?:program|module|use)[ \t]+\w+[ \t]*(?:!.*)?$"
    r"|implicit[ \t]+none|end[ \t]*(?:do|if|program|subroutine|function|module)\b"
    r"|subroutine[ \t]+\w|print[ \t]*[*'\"]|write[ \t]*\([ \t]*\*[ \t]*,|call[ \t]+\w+"
    r"|do[ \t]+\w+[ \t]*=|write[ \t]*\([ \t]*\d+[ \t]*,[ \t]*\*[ \t]*\)|end[ \t]*$"
    r"|read[ \t]*\*[ \t]*,|write[ \t]*\([ \t]*\d+[ \t]*,[ \t]*\"[^;\n]*\)[^;\n]+$"
    r"|(?:integer|real|logical|complex|character|double precision)\b[^;\n]*::[^;\n]*$)"
)
_CPP_SIGNS = re.compile(
    r"(?m)^[ \t]*#[ \t]*include[ \t]*<\w+>|\w::[\w~]|\busing\s+(?:namespace\b|\w+\s*=)"
    r"|\btemplate\s*<|\b(?:class|namespace)\s+\w+\s*[{:]|\b(?:static|reinterpret|const)_cast\s*<"
    r"|=\s*new\s+\w|\bdelete\s*\[\s*\]|\b(?:int|long|float|double|auto)\s*&\s*\w+\s*[,)=:]"
    r"|\bauto\s+\w+\s*[=:]|\bconstexpr\b|\bextern\s+\"|\bnullptr\b|\b(?:public|private)\s*:"
)
_CUDA_C = re.compile(r"\b__(global|device|shared)__\b|<<<")
_CUDA_FORTRAN = re.compile(
    r"(?i)\battributes[ \t]*\([ \t]*(global|device)[ \t]*\)|<<<"
    r"|(?<=[, ])(device|managed)(?=[ \t]*(,[^:\n]*)?::)"
)
NO_CUDA = "Only OpenACC and OpenMP are compiled here: write the kernel as a loop with a directive."
_PLAIN = {
    **dict.fromkeys("\u2018\u2019\u201a\u2032\u00b4", "'"),
    **dict.fromkeys("\u201c\u201d\u201e\u2033", '"'),
    **dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-"),
    **{"\u00d7": "*", "\u2217": "*", "\u2264": "<=", "\u2265": ">=", "\u2260": "!="},
    **{"\u2026": "...", "\ufb00": "ff", "\ufb01": "fi", "\ufb02": "fl"},
}
# What comes along with pasted code.
_DEBRIS = {
    r"(?m)^[ \t]*```": "This line is a Markdown fence, not code. Delete it.",
    r"\x1b": "This line holds a terminal's colour codes. Copy the text without them.",
    r"(?m)(?:\A\s*%|^[ \t]*%%)[A-Za-z]": "This line is a notebook magic, not code. A cell magic "
    "goes above `%%acc`, and a line magic in a cell of its own.",
}
_C_DEBRIS = {r"(?mi)^[ \t]*!\$acc\b": "`!$acc` is for Fortran. Here it is `#pragma acc`."}


@dataclass(frozen=True)
class Source:
    name: str  # in messages
    language: Language
    text: str  # what is compiled
    shown: str  # what the user wrote, line for line
    directory: Path
    fixed_form: bool = False

    @functools.cached_property
    def code(self) -> str:
        return without_prose(self.text, self.language, self.fixed_form)


def language_of_name(name: str) -> Language | None:
    suffix = Path(name).suffix
    return next((language for language, all in _SUFFIXES.items() if suffix in all.split()), None)


def language_of_text(text: str) -> Language:
    text = re.sub(r"(?m)^(?:[ \t]*!|[cC][ \t]+\w).*/\*.*", "", text)  # no C comment starts there
    code = without_prose(text.replace("\u00a0", " "), "c")
    # Only C's comments are blanked here, so a Fortran comment may hold anything.
    statements = re.sub(r"(?m)^[ \t]*!(?!\$).*", "", code)
    if not re.search(r"(?m);[ \t]*$", statements):  # in C, some line would end in one
        statements = statements.replace(";", "\n")
    if _FORTRAN_SIGNS.search(statements) and not re.search(r"(?m)^[^!\n]*\{", statements):
        return "fortran"
    return "c++" if _CPP_SIGNS.search(code) else "c"


def _looks_fixed(text: str) -> bool:
    """All of it fits the columns, and some line is a comment or continuation only there."""
    lines = [line for line in text.splitlines() if line.strip() and line.lstrip()[0] not in "!#"]
    fits = all(re.match(r"[cC*]|[ \d]{5}|[ \d]*\t", line) for line in lines)
    sign = r"(?mi)^(?:\*|c(?:\$|[-=*]{2}|[ \t]*$|[ \t]+\w))|^ {5}[^\w\s!#]|^ {5}[1-9](?!\d)"
    return (
        fits and bool(re.search(sign, text)) and not re.search(r"(?m)^[^cC*!\n][^!\n]*\S.*&$", text)
    )


def without_prose(text: str, language: Language, fixed_form: bool = False) -> str:
    """The text with blanks for its comments and for the inside of its literals."""

    def blank(match: re.Match[str]) -> str:
        blanks = re.sub(r"[^\n]", " ", match[0])
        return '"' + blanks[1:] if match[0][0] in "\"'R" else blanks

    if language != "fortran":
        return _C_PROSE.sub(blank, text)
    return (_FIXED_PROSE if fixed_form else _FORTRAN_PROSE).sub(blank, text)


def read(path: str, options: Options) -> Source:
    try:
        with open(path, encoding="utf-8", errors="surrogateescape") as file:
            text = file.read(LARGEST + 1)
    except OSError as error:
        raise refuse(NOWHERE, f"`{path}` cannot be read: {error.strerror}.", code="file") from None
    return make(path, text, Path(path).absolute().parent, options)


def make(name: str | None, text: str, directory: Path, options: Options) -> Source:
    """Make the source of a file, or of a cell if there is no `name`."""
    if len(text) > LARGEST:
        message = f"`{name or 'The cell'}` is longer than the limit of {LARGEST:,} characters."
        raise refuse(NOWHERE, message, code="limit")
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    named = language_of_name(name or "")
    if options.lang and (named is None or len(options.sources) <= 1):
        named = options.lang
    language = named or language_of_text(text)
    is_cell = name is None
    name = name or "cell" + _SUFFIXES[language].split()[0]
    if "\0" in text:
        message = f"`{name}` holds null bytes: it is not text, or is UTF-16. Save it as UTF-8."
        raise refuse(NOWHERE, message, code="file")
    fixed_form = _looks_fixed(text) if is_cell else Path(name).suffix.lower() in _FIXED_FORM
    fixed_form = fixed_form if options.fixed_form is None else options.fixed_form
    shown = text.encode(errors="surrogateescape").decode(errors="replace")
    text = re.sub(r"\\[ \t\u00a0]+\n", "\\\\\n", text if text.endswith("\n") else text + "\n")
    source = Source(name, language, text, shown, directory, fixed_form and language == "fortran")
    return replace(source, text=_with_plain_blanks(source))


def _with_plain_blanks(source: Source) -> str:
    """Web pages have others, and invisible characters. Comments and literals keep theirs."""
    if source.text.isascii():
        return source.text
    characters = list(source.text)
    for match in re.finditer(r"[^\0-\x7f]", source.code):
        character = match[0]
        if unicodedata.category(character) == "Zs" or character == "\udca0":  # Latin-1's
            characters[match.start()] = " "
        elif unicodedata.category(character) == "Cf":
            characters[match.start()] = ""
    return "".join(characters)


def likely_cause(source: Source) -> BuildError | None:
    """Why a source that does not compile may not: it is CUDA, or was pasted from elsewhere."""
    code = without_prose(source.shown, source.language, source.fixed_form)
    is_fortran = source.language == "fortran"

    def at(match: re.Match[str]) -> Pos:
        line, column = code.count("\n", 0, match.start()), code.rfind("\n", 0, match.start())
        return Pos(source.name, line + 1, match.start() - column)

    if match := (_CUDA_FORTRAN if is_fortran else _CUDA_C).search(code):
        language = "CUDA Fortran" if is_fortran else "CUDA C"
        return refuse(at(match), f"`{match[0]}` is {language}. {NO_CUDA}")
    if match := re.search("|".join(_PLAIN), code):
        name = f"{unicodedata.name(match[0]).lower()}, U+{ord(match[0]):04X}"
        message = f"`{match[0]}` ({name}) is a typographic character. Type `{_PLAIN[match[0]]}`."
        return refuse(at(match), message, code="syntax")
    for pattern, message in (_DEBRIS if is_fortran else _DEBRIS | _C_DEBRIS).items():
        if match := re.search(pattern, code):
            return refuse(at(match), message, code="syntax")
    return None


def modules_defined(source: Source) -> set[str]:
    pattern = r"(?im)(?:^|;)[ \t]*module[ \t]+(\w+)[ \t]*(?:;|$)"
    return set(re.findall(pattern, source.code.lower())) if source.language == "fortran" else set()


def modules_used(source: Source) -> set[str]:
    pattern = r"(?im)(?:^|;)[ \t]*(?:use\b(?:[^:\n]*::)?|submodule[ \t]*\()[ \t]*(\w+)"
    return set(re.findall(pattern, source.code.lower())) if source.language == "fortran" else set()


def in_build_order(sources: Sequence[Source]) -> list[Source]:
    """Order the sources so that each Fortran module comes before its users."""
    if len(sources) < 2:
        return list(sources)
    homes = {module: source for source in sources for module in modules_defined(source)}
    needs = {
        s: [homes[m] for m in sorted(modules_used(s)) if homes.get(m, s) != s] for s in sources
    }
    try:
        return list(graphlib.TopologicalSorter(needs).static_order())
    except graphlib.CycleError:
        return list(sources)
