"""Sections in the names of the user's constants, where the analysis has only their values.

    #define N 100    ...    for (int i = 0; i < N; i++) x[2 * i] = 0;

reaches `x[0:199]`, which would be wrong once `N` is changed. So the program is read again with a
variable in the place of each such name, and then it reaches `x[0:2*N-1]`.
"""

from __future__ import annotations

import re
from functools import cached_property

from ..assess.questions import Questions
from ..diagnostics import BuildError
from ..source.sources import without_prose
from .arrays import Array
from .reach import reached
from .survey import WORD, Procedure, Survey
from .touches import Touches

_PREFIX = "acc_named_"
_MACRO = re.compile(r"(?m)^[ \t]*#[ \t]*define[ \t]+(\w+)[ \t]+(.+)")
_INTEGER = r"(?:int|long|short|unsigned|size_t|u?int\d+_t)"
_CONSTANT = re.compile(
    rf"(?m)^(?=[^=;(]*\bconst(?:expr)?\b)(?=[^=;(]*\b{_INTEGER}\b)\w[^;]*;|\benum\b[^{{;]*{{[^}}]*"
)
_ARITHMETIC = re.compile(r"[\w\s()+\-*/<>]+")


class Constants:
    def __init__(self, questions: Questions, touches: Touches) -> None:
        self._questions, self._touches = questions, touches

    def reached(self, array: Array, procedure: Procedure, first: int, last: int) -> str | None:
        """As `reach.reached`, with the names. None if the subscripts then tell too little."""
        if procedure.is_fortran or (touches := self._with_variables) is None:
            return None
        home = touches.survey.procedure_at(procedure.file, first)
        found = (each.array for each in (touches.of(home, first, last) if home else ()))
        same = next((each for each in found if each and each.text == array.text), None)
        if not (home and same and (text := reached(touches, same, home, first, last))):
            return None
        below = procedure.code(first, 10**9)
        for name in re.findall(rf"{_PREFIX}(\w+)", text):
            if re.search(rf"#\s*(define|undef)\s+{name}\b", below):
                return None
        return re.sub(rf"{_PREFIX}(\w+)", lambda found: self._names[found[1]], text)

    @cached_property
    def _names(self) -> dict[str, str]:
        """The integer constants outside procedures, each as it can stand in a product."""
        survey = self._touches.survey
        codes = [
            without_prose(text, unit.language)
            for unit in survey.linked.units
            for text in unit.sources.values()
            if unit.language != "fortran"
        ]
        macros = [each for code in codes for each in _MACRO.findall(code)]
        macros += self._questions.macros
        declarations = (each for code in codes for each in _CONSTANT.findall(code))
        names = {name: name for each in declarations for name in re.findall(r"(\w+)\s*=", each)}
        for name, value in macros:
            if _ARITHMETIC.fullmatch(value) and names.keys() >= set(WORD.findall(value)):
                is_grouped = re.fullmatch(r"\s*(\w+|\(([^()]|\([^()]*\))*\))\s*", value)
                names[name] = names.get(name, name) if is_grouped else f"({name})"
        bodies = "".join(each.code(each.body.first, each.body.last) for each in survey.procedures)
        own = {name for each in survey.procedures for name in _locals(each)}
        return {name: names[name] for name in WORD.findall(bodies) if name in names.keys() - own}

    @cached_property
    def _with_variables(self) -> Touches | None:
        survey = self._touches.survey
        if not self._names:
            return None
        try:
            other = Survey(self._questions, list(survey.regions), self._renamed)
        except BuildError:  # a name stands where the language needs a constant
            return None
        pieces = {
            region: self._touches.pieces[survey.regions[mark][0]]
            for mark, regions in other.regions.items()
            for region in regions
        }
        return Touches(other, pieces, self._touches.declared)

    def _renamed(self, file: str, text: str) -> str:
        def rename(word: re.Match[str]) -> str:
            return _PREFIX + word[0] if word[0] in self._names else word[0]

        lines = text.split("\n")
        for procedure in self._touches.survey.procedures:
            if procedure.file == file and not procedure.is_fortran:
                for at in range(max(procedure.body.first - 1, 0), procedure.body.last):
                    if not _needs_constants(lines[at]):
                        lines[at] = WORD.sub(rename, lines[at])
        if lines == text.split("\n"):
            return text
        variables = ", ".join(_PREFIX + name for name in self._names)
        return "\n".join([f"extern int {variables};", "#line 1", *lines])


def _locals(procedure: Procedure) -> set[str]:
    """The names that mean something of its own there."""
    code = procedure.code(procedure.body.first, procedure.body.last)
    parameters = {var.name for var in procedure.outline.parameters if var}
    return parameters | set(re.findall(r"(?<![\w.>])(\w+)\s*=[^=]", code))


def _needs_constants(line: str) -> bool:
    """Whether it is for the preprocessor, or declares an array or a template's instance."""
    declaration = (
        r"(?!return|else)[\w:]+\s+\w+\s*\[|[\w:]+<[^;]*>\s+\w|[\w ]+\(\s*\*\s*\w+\s*\)\s*\["
    )
    return bool(re.match(rf"\s*(#|case\b|static\b|const(expr)?\b.*\[|{declaration})", line))
