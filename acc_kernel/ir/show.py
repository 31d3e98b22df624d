"""An expression as the user would write it, for messages. It is never compiled."""

from __future__ import annotations

from ..settings import Language
from .build import constant_of
from .expressions import (
    AddressOf,
    Aggregate,
    Assign,
    Binary,
    Bound,
    Call,
    Cast,
    Conditional,
    Const,
    Expr,
    Index,
    Intrinsic,
    MakeView,
    Member,
    Ref,
    String,
    Unary,
)
from .types import Pointer, Scalar

_LEVELS = (
    ",", "=", "?", "||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %",
    "prefix", "postfix",
)  # fmt: skip
_BINDS = {op: level for level, ops in enumerate(_LEVELS) for op in ops.split()}
_PREFIX, _POSTFIX = _BINDS["prefix"], _BINDS["postfix"]
_FORTRAN_OPERATORS = {"&&": ".and.", "||": ".or.", "!=": "/=", "!": ".not. "}
_FORTRAN_FUNCTIONS = {
    "%": "mod", "&": "iand", "|": "ior", "^": "ieor", "~": "not", "<<": "shiftl", ">>": "shifta",
    "fabs": "abs", "fmax": "max", "fmin": "min", "fmod": "mod",
}  # fmt: skip


def show(expr: Expr, language: Language) -> str:
    """Casts are left out, since most of them are the front end's own."""
    return _Printer(language == "fortran").text(expr)


class _Printer:
    def __init__(self, fortran: bool) -> None:
        self.fortran = fortran

    def text(self, expr: Expr, context: int = 0) -> str:
        """`expr`, in parentheses if it binds less tightly than `context`."""
        match expr:
            case Index(AddressOf(named) | Cast(AddressOf(named))) if _follows(expr):
                return self.text(named, context)  # a reference, as the front end has it
        text, level = (self.fortran and self._fortran(expr)) or self._c(expr)
        return f"({text})" if level < context else text

    def _list(self, items: tuple[Expr, ...], comma: str = ", ") -> str:
        return comma.join(self.text(item, _BINDS["="]) for item in items)

    def _operator(self, op: str) -> str:
        return _FORTRAN_OPERATORS.get(op, op) if self.fortran else op

    def _fortran(self, expr: Expr) -> tuple[str, int] | None:
        """The forms that Fortran writes differently from C."""
        match expr:
            case Const(value, type=Scalar("bool" | "logical")):
                text = ".true." if value else ".false."
            case Index(base, subscripts):
                text = self.text(base, _POSTFIX)
                if not _follows(expr):
                    text += f"({self._list(subscripts, ',')})"
            case Member(base, name):
                text = f"{self.text(base, _POSTFIX)}%{name}"
            case AddressOf(operand):
                text = self.text(operand, _POSTFIX)
            case Intrinsic("pow" | "powi", (base, exponent)):
                return f"{self.text(base, _POSTFIX)}**{self.text(exponent, _POSTFIX)}", _PREFIX
            case Conditional(condition, then, otherwise):
                text = f"merge({self._list((then, otherwise, condition))})"
            case Binary(op, left, right) if op in _FORTRAN_FUNCTIONS:
                text = f"{_FORTRAN_FUNCTIONS[op]}({self._list((left, right))})"
            case Unary(op, operand) if op in _FORTRAN_FUNCTIONS:
                text = f"{_FORTRAN_FUNCTIONS[op]}({self.text(operand)})"
            case Intrinsic(op, args) if op in _FORTRAN_FUNCTIONS:
                text = f"{_FORTRAN_FUNCTIONS[op]}({self._list(args)})"
            case _:
                return None
        return text, _POSTFIX

    def _c(self, expr: Expr) -> tuple[str, int]:
        match expr:
            case Const(value):
                return str(value), _PREFIX if str(value).startswith("-") else _POSTFIX
            case Cast(inner) | MakeView(inner):
                return (self.fortran and self._fortran(inner)) or self._c(inner)
            case Unary(op, operand):
                return self._operator(op) + self.text(operand, _POSTFIX), _PREFIX
            case AddressOf(operand):
                return "&" + self.text(operand, _PREFIX), _PREFIX
            case Binary(op, left, right):
                level = _BINDS[op]
                sign = op if op in "+-*/" else ", " if op == "," else f" {self._operator(op)} "
                after = self.text(right, level + 1)
                if op in "+-*/" and after[0] in "-*":
                    after = f"({after})"
                return self.text(left, level) + sign + after, level
            case Conditional(condition, then, otherwise):
                level = _BINDS["?"]
                test = self.text(condition, level + 1)
                return f"{test} ? {self.text(then)} : {self.text(otherwise, level)}", level
            case Assign(target, _, "+" | "-" as op, True):
                return self.text(target, _POSTFIX) + 2 * op, _POSTFIX
            case Assign(target, value, op):
                level = _BINDS["="]
                return f"{self.text(target)} {op or ''}= {self.text(value, level)}", level
        return self._primary(expr), _POSTFIX

    def _primary(self, expr: Expr) -> str:
        match expr:
            case Ref(var):
                return var.name
            case String(value):
                return '"' + value.decode("utf-8", "replace").replace("\n", "\\n") + '"'
            case Member(Index(pointer) as base, name) if _follows(base):
                return f"{self.text(pointer, _POSTFIX)}->{name}"
            case Member(base, name):
                return f"{self.text(base, _POSTFIX)}.{name}"
            case Index(base, subscripts):
                return f"{self.text(base, _POSTFIX)}[{self._list(subscripts, '][')}]"
            case Bound(view, dim, which):
                name = {"lower": "lbound", "extent": "size", "stride": "stride"}[which]
                return f"{name}({self.text(view)},{dim + 1})"
            case Aggregate(items):
                return f"[{self._list(items)}]" if self.fortran else f"{{{self._list(items)}}}"
        assert isinstance(expr, Call | Intrinsic), expr
        return f"{expr.name.rpartition('::')[2]}({self._list(expr.args)})"


def _follows(index: Index) -> bool:
    """Whether it is `*p`."""
    return isinstance(index.base.type, Pointer) and constant_of(index.subscripts[0]) == 0
