"""The host's lines that may use an array without naming it, and without a call that we can follow.

    callback();    logger.flush();    fftw_execute(plan);

Each may reach what the program has *exposed*: the arrays of procedures that are called unseen, and
those whose addresses such a line has been given. A line's touch of them all is one of `ELSEWHERE`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property

from .. import ir
from ..execution.trials.confinement import is_confined
from ..ir.host import Invoke, Use
from ..source.brackets import group_end
from .arrays import Array, addressed, array_at, named
from .survey import WORD, Procedure, Survey

ELSEWHERE = named(ir.Var("", ir.VOID, synthetic=True))
_LAMBDA = re.compile(r"[=(,]\s*\[[&=\w\s,]*\]\s*[({]")

_CALLS_BACK = ("exit", "quick_exit", "qsort", "bsearch", "pthread_create", "pthread_join")
# They are done with their arguments when they return, and they run none of the user's code.
_BLOCKING = re.compile(
    r"(?i)f(open|close|seek|tell)|assert|mpi_(?!i(?!nit$)|wait|test|start|win|\w+_init$)\w+"
)
_KEYWORDS = "if else for while do switch return sizeof this new delete case const auto"
_TYPES = "void bool char short int long float double signed unsigned size_t"
# A name that is called, subscripted or has members; and one that a declaration gives a value.
_OPERATED_ON = re.compile(r"(?<![\w.:])(?<!->)([A-Za-z_]\w*)\s*(\(|\[|\.|->)")
_DECLARED = re.compile(
    r"(?m)(?:^|[;{])\s*(?!return|else|do\b)[\w:]+(?:<[^;]*>)?[\s&*]+(\w+)\s*[={]"
)


class Hidden:
    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._names = {each.name for each in survey.procedures}

    def lines(self, procedure: Procedure) -> set[int]:
        followed = {call.invoke for call in procedure.calls}
        calls = (s for s in procedure.steps if isinstance(s, Invoke) and s not in followed)
        lines = {
            call.pos.line
            for call in calls
            if call.name and not _is_plain(call.name) and not _is_standard(procedure, call)
        }
        return lines if procedure.is_fortran else lines | set(self._by_text(procedure))

    def is_ever_called(self, procedure: Procedure) -> bool:
        """Of one whose calls we do not all see. False only if nothing else has its name."""
        if procedure.callers or not procedure.name.isidentifier():
            return True
        name = re.escape(procedure.name)
        named = rf"(?i)\b{name}\b(?!\s*\()" if procedure.is_fortran else rf"\b{name}\b(?!\s*\()"
        codes = (re.sub(r"(?im)^\s*end\b.*", "", s.code) for s in self._survey.sources.values())
        bodies = (each.code(each.body.first, each.body.last) for each in self._survey.procedures)
        return any(re.search(named, code) for code in codes) or any(
            procedure.name in re.findall(r"\w+", body) for body in bodies
        )

    @cached_property
    def in_lambdas(self) -> set[str]:
        """The names in the bodies of lambdas, which no outline has."""
        codes = [each.code for each in self._survey.sources.values() if each.language == "c++"]
        starts = ((c, c.find("{", f.end() - 1)) for c in codes for f in _LAMBDA.finditer(c))
        return {word for c, at in starts for word in WORD.findall(c[at : group_end(c, at)])}

    @cached_property
    def escaped(self) -> list[Array]:
        """The arrays whose addresses are kept as integers or bytes, or pass through a `c_ptr`."""
        has_c_pointers = any("c_f_pointer" in s.code.lower() for s in self._survey.sources.values())
        found = []
        for procedure in self._survey.procedures:
            for use in (step for step in procedure.steps if isinstance(step, Use)):
                if use.mode == "lend" and has_c_pointers:
                    if "c_loc" in procedure.code(*procedure.lines_at(use.pos.line)).lower():
                        found.append(array_at(use.var, use.members, True))
                elif use.whole and use.taker and isinstance(use.var.type, ir.Pointer):
                    found.append(named(use.var))
                elif use.value and ir.is_integer(use.value.type):
                    casts = (c for c in ir.find(use.value, ir.Cast) if ir.is_integer(c.type))
                    found += (array for cast in casts for array in addressed(cast.operand))
        return found

    def _by_text(self, procedure: Procedure) -> Iterator[int]:
        """An outline leaves out the variables whose types a device cannot have."""
        code = procedure.code(procedure.body.first, procedure.body.last)
        for found in _LAMBDA.finditer(code):
            yield procedure.body.first + code.count("\n", 0, found.end())
        for found in (*_OPERATED_ON.finditer(code), *_DECLARED.finditer(code)):
            line, name = procedure.body.first + code.count("\n", 0, found.start(1)), found[1]
            if name not in procedure.variables:
                is_hidden = not (name in self._words or name in self._names or _is_plain(name))
            else:
                is_declared = any(var.pos.line == line for var in procedure.variables[name])
                is_hidden = found[0].endswith("(") and not is_declared
            if is_hidden and not any(
                s.directive.pos.line <= line <= s.last_line for s in procedure.sites
            ):
                yield line

    @cached_property
    def _words(self) -> set[str]:
        """Those that hide nothing. What a macro stands for is in the outline."""
        texts = "\n".join(self._survey.texts.values())
        macros = re.findall(r"(?m)^[ \t]*#[ \t]*define[ \t]+(\w+)", texts)
        return {*WORD.findall(f"{_KEYWORDS} {_TYPES}"), *macros}


def _is_plain(name: str) -> bool:
    return name not in _CALLS_BACK and bool(is_confined(name) or _BLOCKING.fullmatch(name))


def _is_standard(procedure: Procedure, call: Invoke) -> bool:
    """Whether it is of C++'s library, or a method. Its object is then judged by its name."""
    code = procedure.code(*procedure.lines_at(call.pos.line))
    is_qualified = re.search(rf"(std::|\.|->){re.escape(call.name)}\b", code)
    is_operator = not call.name.isidentifier()
    return procedure.unit.language == "c++" and bool(is_qualified or is_operator)
