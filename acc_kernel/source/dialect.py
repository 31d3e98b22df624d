"""Fortran that only NVIDIA's compiler accepts: advice about it, and its standard form in its place.

Courses contain it. The rewriting comes before everything else, so that `--device serial` and the
host compiler's messages see the same program as the front end.
"""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Iterator

from ..diagnostics import Diagnostic, Pos
from .sources import Source

_STATEMENT = re.compile(r"(?:&\s*\n\s*&?|[^;\n])+")
_INTENT_IN = re.compile(r",\s*intent\s*\(\s*in\s*\)(?=[^:]*::)|^\s*intent\s*\(\s*in\s*\)", re.I)
_DEALLOCATE = re.compile(r"\bdeallocate\s*\((.*)\)", re.I | re.S)
_END = re.compile(r"\s*end\s*(subroutine|function|$)", re.I)
_BOZ = re.compile(r"""\b[boz](['"])[0-9a-f]+\1(?=\s*(,|\]|/\)))""", re.I)
_COMMON = re.compile(r"\s*common\s*/", re.I)
_OLD_DECLARATION = re.compile(
    r"\s*(integer|real|logical|complex|double\s*precision)(\s*\*\s*\d+)?\s+(?=[a-z][^=]*$)", re.I
)
_ARRAY = re.compile(r"\b(\w+)\s*\([^()]*\)")
_COMMA = re.compile(r"\b(write|read)\s*\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)\s*,", re.I)
_INDENTED_HASH = re.compile(
    r"^[ \t]+(?=#\s*(if|el|endif|define|undef|include|error)[a-z]*\b)", re.M
)
_PROSE = re.compile(r"""^[ \t]*#.*|'[^'\n]*'|"[^"\n]*"|!.*""", re.M)
_FIXED_PROSE = re.compile(rf"^[cC*].*|{_PROSE.pattern}", re.M)
_CONCURRENT = re.compile(r"[\s\d]*(\w+\s*:\s*)?do[\s\d,&]*concurrent[\s&]*\(", re.I)
_SPECIFIER = re.compile(r"::|\)[\s&]*(reduce|local|local_init|shared|default)[\s&]*\(", re.I)
_DO = re.compile(r"[\s\d]*(\w+\s*:\s*)?do\b")
_END_DO = re.compile(r"[\s\d]*end\s*do\b")
_DEFINING = re.compile(r"(.*\bcall\b.*|.*?(?<![=<>/])=(?!=))", re.S)  # a call, or a left side
_OLD_HEADER = re.compile(r"""^[ \t]*#?[ \t]*include\s*['"<]openacc_lib\.h.*""", re.I | re.M)
_HEADING = re.compile(
    r"\s*((program|module|submodule\s*\(.*\))\s+\w+\s*$|[\w\s()*=,]*\b(subroutine|function)\s+\w)",
    re.I,
)
_END_OF_UNIT = re.compile(
    r"[\s\d]*end\s*((program|(sub)?module|subroutine|function)[\w\s]*)?$", re.I
)
_REST_OF_LINE = re.compile(r".*\n?")
_REST_OF_FIXED = re.compile(r".*\n?((([cC*!].*|\s*)\n)* {5}[^\s0].*\n)*")  # with its continuations
_CUF = re.compile(r"^[ \t]*!@cuf(?= )", re.I | re.M)
_DEVICE_STATEMENT = re.compile(r"^([ \t]*)attributes *\( *device *\)(?= *::)", re.I | re.M)
_DEVICE_ATTRIBUTE = re.compile(r"^([^!'\"\n:]*), *device *(?=(,[^!'\"\n]*)?::)", re.I | re.M)
_LONG_LINE = re.compile(r"^(?![ \t]*#).{132}(?=.*\S)", re.M)

Change = tuple[int, int, str, str, str | None]  # start, end, new text, advice, variable


def standard(source: Source) -> tuple[Source, list[Diagnostic]]:
    text, advice = source.text, {}
    if source.language != "fortran":
        return source, []
    statements = list(_STATEMENT.finditer(source.code))
    found = (*_intents(statements), *_bits(statements, text), *_commas(statements))
    changes = {
        change[0]: change for change in (*found, *_repeated_bounds(statements), *_layout(source))
    }
    for start, end, new, message, variable in sorted(changes.values(), reverse=True):
        pos = Pos(source.name, text.count("\n", 0, start) + 1)
        advice[pos] = Diagnostic("portability", "advice", pos, message, variable)
        text = text[:start] + new + "\n" * text.count("\n", start, end) + text[end:]
    text = (_FIXED_PROSE if source.fixed_form else _PROSE).sub(_harmless, text)
    return _with_module_for_header(dataclasses.replace(source, text=text)), [*advice.values()][::-1]


def _with_module_for_header(source: Source) -> Source:
    """`include 'openacc_lib.h'` becomes `use openacc`. gfortran's own file has other constants."""
    text, uses = source.text, set()
    for header in _OLD_HEADER.finditer(text):
        starts = [0]  # of the bodies of the open units; a main program may have no heading
        for statement in _STATEMENT.finditer(source.code, 0, header.start()):
            if _END_OF_UNIT.match(statement[0]):
                starts = starts[:-1] if len(starts) > 2 else [_after(source, statement)]
            elif _HEADING.match(statement[0]):
                starts.append(_after(source, statement))
        uses.add(starts[-1])
    text = _OLD_HEADER.sub(lambda header: " " * len(header[0]), text)
    for at in sorted(uses, reverse=True):
        number = text.count("\n", 0, at) + 1
        text = f"{text[:at]}      use openacc\n#line {number}\n{text[at:]}"
    return dataclasses.replace(source, text=text) if uses else source


def _after(source: Source, statement: re.Match[str]) -> int:
    """Where the line that follows a statement starts."""
    pattern = _REST_OF_FIXED if source.fixed_form else _REST_OF_LINE
    rest = pattern.match(source.text, statement.end())
    assert rest
    return rest.end()


def has_concurrent_to_rewrite(source: Source) -> bool:
    """Whether a `do concurrent` is beyond gfortran: see `frontend/fortran/concurrent.py`."""
    statements = _STATEMENT.findall(source.code.lower())
    return any(
        _SPECIFIER.search(head) or _may_change_inner_bounds(head, statements[row + 1 :])
        for row, head in enumerate(statements)
        if _CONCURRENT.match(head)
    )


def _may_change_inner_bounds(head: str, following: list[str]) -> bool:
    indices = re.findall(r"(\w+)\s*=(?!=)", head)
    read, depth = set(re.findall(r"[a-z]\w*", head)).difference(indices), 1
    for statement in following if len(indices) > 1 else []:
        depth += bool(_DO.match(statement)) - bool(_END_DO.match(statement))
        if depth == 0:
            break
        if (defining := _DEFINING.match(statement)) and read & set(re.findall(r"\w+", defining[1])):
            return True
    return False


def without_cuda(text: str) -> str:
    """The lines that start with `!@cuf` become code, and device variables ordinary ones."""
    return without_device_attribute(_CUF.sub(lambda found: " " * len(found[0]), text))


def without_device_attribute(text: str) -> str:
    """CUDA Fortran's declarations as gfortran reads them, at the same length.

    The statement must give some attribute, and `asynchronous` suits every variable.
    """
    text = _DEVICE_STATEMENT.sub(lambda found: f"{found[1]}asynchronous".ljust(len(found[0])), text)
    return _DEVICE_ATTRIBUTE.sub(lambda found: found[1].ljust(len(found[0])), text)


def _harmless(prose: re.Match[str]) -> str:
    """The preprocessor takes a comment for code, in which `/*` and a final `\\` are special."""
    return re.sub(r"/\*|\\\s*$", " ", prose[0]) if prose[0][0] in "!cC*" else prose[0]


def _names(listed: str) -> list[str]:
    """The variables of `a(n, m), b%c`."""
    while (shorter := re.sub(r"\([^()]*\)", "", listed)) != listed:
        listed = shorter
    return re.findall(r"(?:^|,)[\s&]*(\w+)", listed)


def _intents(statements: list[re.Match[str]]) -> Iterator[Change]:
    """An `intent(in)` argument that is deallocated loses its intent."""
    declared: dict[str, tuple[int, int, str]] = {}
    for statement in statements:
        code, at = statement[0], statement.start()
        if intent := _INTENT_IN.search(code):
            is_attribute = intent[0].startswith(",")
            change = at + intent.start(), at + intent.end(), "" if is_attribute else "intent(inout)"
            listed = code[intent.end() :].split("::", 1)[-1]
            if not is_attribute or re.search(r"allocatable", code, re.I):
                declared |= dict.fromkeys(_names(listed.lower()), change)
        elif freed := _DEALLOCATE.search(code):
            for name in (name for name in _names(freed[1]) if name.lower() in declared):
                message = (
                    f"`{name}` is deallocated, which standard Fortran forbids for an `intent(in)` "
                    "argument. Declare it `intent(inout)`."
                )
                yield *declared[name.lower()], message, name
        elif _END.match(code):
            declared = {}


def _bits(statements: list[re.Match[str]], text: str) -> Iterator[Change]:
    """`[z'ff', z'00']` is an array of integers."""
    for statement in statements:
        for found in _BOZ.finditer(text, statement.start(), statement.end()):
            before = statement[0][: found.start() - statement.start()]
            is_code = statement.string[found.start()] == found[0][0]
            opening = re.search(r"(\[|\(/)[^()\[\]]*$", before)
            if is_code and opening:
                message = f"In an array constructor, standard Fortran needs `int({found[0]})`."
                yield found.start(), found.end(), f"int({found[0]})", message, None


def _repeated_bounds(statements: list[re.Match[str]]) -> Iterator[Change]:
    """A declaration loses the bounds that an earlier `common` has given its array."""
    in_common: set[str] = set()
    for statement in statements:
        code, at = statement[0], statement.start()
        if _END.match(code) or _HEADING.match(code):
            in_common = set()
        elif _COMMON.match(code):
            in_common |= {"".join(each[0].lower().split()) for each in _ARRAY.finditer(code)}
        elif in_common and (type := _OLD_DECLARATION.match(code)):
            for array in _ARRAY.finditer(code, type.end()):
                if "".join(array[0].lower().split()) in in_common:
                    message = f"`common` has given `{array[1]}` its bounds. Leave them out here."
                    yield at + array.start(), at + array.end(), array[1], message, array[1]


def _commas(statements: list[re.Match[str]]) -> Iterator[Change]:
    for statement in statements:
        found = _COMMA.search(statement[0])
        before = statement[0][: found.start()] if found else ""
        if found and re.fullmatch(r"[\s\d]*(if\s*\(.*\)[\s&]*)?", before, re.I | re.S):
            message = f"Standard Fortran has no comma between `{found[1]}(...)` and its list."
            end = statement.start() + found.end()
            yield end - 1, end, " ", message, None


def _layout(source: Source) -> Iterator[Change]:
    for indent in _INDENTED_HASH.finditer(source.code):
        message = "Other compilers need a preprocessor line's `#` in the first column."
        yield indent.start(), indent.end(), "", message, None
    if not source.fixed_form and (found := _LONG_LINE.search(source.code)):
        message = "Other compilers may cut a line after 132 characters. Continue it with `&`."
        yield found.end(), found.end(), "", message, None
