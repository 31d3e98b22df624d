"""Give an operand one section for each dimension that it covers.

With `double a[8][4]`, the operand `a[2:3]` becomes `a[2:3][0:4]`. With `double **p`, the second
section of `p[0:n][0:m]` is marked indirect, and `p[i][0:m]` is a section of the pointer `p[i]`.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from .. import ir
from ..diagnostics import BuildError, Diagnostic, Pos, refuse
from ..ir.directives import Clause, Directive, Operand, Section

if TYPE_CHECKING:
    from .binding import Scope

_ZERO, _ONE = ir.integer(0), ir.integer(1)


def _error(operand: Operand, message: str, code: str = "syntax") -> BuildError:
    return refuse(operand.pos, message, operand.root, code)


def loose(operand: Operand, message: str) -> Diagnostic:
    """Advice on an operand that is accepted, though it may not say what its writer meant."""
    return Diagnostic("loose-directive", "advice", operand.pos, message, operand.root)


@dataclass
class Shaper:
    scope: Scope
    lower: Callable[[str, Pos], ir.Expr | None]
    directive: Directive

    def bound(self, clause: Clause, operand: Operand) -> Operand:
        var = self.scope.lookup(operand.root, operand.pos)
        expr = self.lower(operand.base, operand.pos)
        if var is None and expr is not None:  # in C++, a name may be a member of `this`
            var = next((ref.var for ref in ir.find(expr, ir.Ref)), None)
        operand = replace(operand, var=var, expr=expr)
        if self.scope.language == "fortran":
            operand = self._fortran(operand)
        else:
            operand = self._c(clause, operand)
        if var is None or operand.expr is None:
            return operand
        type = operand.expr.type
        through_pointer = any(s.indirect for s in operand.sections) or any(
            isinstance(node, ir.Expr) and isinstance(node.type, ir.Pointer | ir.View)
            for node in ir.walk(operand.expr)
            if operand.sections or node is not operand.expr
        )
        size = ir.bytes_in(type) if isinstance(type, ir.View) else None
        return replace(
            operand, read_only=var.constant and not through_pointer, pointer_size=size or 8
        )

    def _integer(
        self, text: str | None, operand: Operand, default: ir.Expr | None
    ) -> ir.Expr | None:
        if text is None:
            return default
        expr = self.lower(text, operand.pos)
        if expr is not None and not ir.is_integer(expr.type):
            raise _error(operand, f"The bound `{text}` of `{operand.text}` is not an integer.")
        return expr

    def _fortran(self, operand: Operand) -> Operand:
        bounds: list[tuple[ir.Expr | None, ir.Expr | None]]  # each dimension's lower and extent
        match expr := operand.expr:
            case None:
                bounds = [(None, None)] * len(operand.sections)
            case ir.Expr(type=ir.Array(dims=dims)):
                bounds = [(dim.lower, dim.extent) for dim in dims]
            case ir.Expr(type=ir.View(rank=rank)):
                axes = range(rank)
                bounds = [(ir.Bound(expr, d, "lower"), ir.Bound(expr, d, "extent")) for d in axes]
            case _:
                bounds = []
        written = operand.sections or (Section(),) * len(bounds)
        if len(written) != len(bounds):
            raise _error(
                operand,
                f"`{operand.base}` has rank {len(bounds)}, but `{operand.text}` gives it "
                f"rank {len(written)}.",
            )
        sections = []
        for section, (first, extent) in zip(written, bounds, strict=True):
            lower = self._integer(section.lower, operand, first)
            count: ir.Expr | None = None
            if section.single:
                count = _ONE
            elif section.lower is None and section.end is None:
                count = extent
            elif section.end is None:
                if first and extent and lower:
                    count = ir.binary("-", extent, ir.binary("-", lower, first))
            elif lower and (upper := self._integer(section.end, operand, None)):
                count = ir.binary("-", upper, ir.binary("-", lower, 1))
            sections.append(replace(section, lower_expr=lower, count_expr=count))
        return replace(operand, sections=tuple(sections))

    def _c(self, clause: Clause, operand: Operand) -> Operand:
        operand = self._from_last_pointer(clause, operand)
        written = list(operand.sections)
        type = operand.expr.type if operand.expr else None
        declared = self.scope.declared_length(operand.base)
        if clause.has("names pointer"):
            if type is not None and not isinstance(type, ir.Pointer):
                raise _error(
                    operand, f"`{clause.name}` needs a pointer, and `{operand.base}` is not one."
                )
            return replace(operand, sections=())
        if isinstance(type, ir.Pointer) and not written:
            if clause.has("names target"):
                nothing = Section("0", "0", lower_expr=_ZERO, count_expr=_ZERO)
                return replace(operand, sections=(nothing,))
            if declared and clause.name not in ("private", "firstprivate"):
                written = [Section("0", declared)]
            elif clause.has("maps") or self.directive.name == "update":
                self._advise_on_pointer(clause, operand)
        if (
            clause.has("maps")
            and isinstance(operand.expr, ir.Member)
            and isinstance(type, ir.Array)
        ):
            if type.dims[0].extent is None and self.directive.name != "exit data":
                message = (
                    f"`{operand.base}` is a flexible array member, so it lies inside its struct on "
                    "the device too. Map both at once, with `acc_copyin(pointer, bytes)`."
                )
                raise _error(operand, message, "unsupported")
        sections: list[Section] = []
        while written or isinstance(type, ir.Array):
            section = written.pop(0) if written else Section()
            if type is not None and not isinstance(type, ir.Array | ir.Pointer):
                raise _error(
                    operand,
                    f"`{operand.text}` has more subscripts than `{operand.base}` has dimensions.",
                )
            extent = type.dims[0].extent if isinstance(type, ir.Array) else None
            if declared and not sections and section.end is None and not section.single:
                section = replace(section, end=f"({declared}) - ({section.lower or 0})")
            section = self._c_section(clause, operand, section, extent, type is not None)
            sections.append(
                replace(section, indirect=bool(sections) and isinstance(type, ir.Pointer))
            )
            type = type and ir.element_of(type)
        return replace(operand, sections=tuple(sections))

    def _advise_on_pointer(self, clause: Clause, operand: Operand) -> None:
        """Deep copies by hand name a pointer on purpose, in `declare` or beside its target."""
        directive, operands = self.directive, self.directive.every_operand
        if sum(other.base == operand.base for other in operands) > 1 or operand.base == "this":
            return
        if directive.openmp or directive.name in ("declare", "exit data"):
            return
        message = (
            f"`{operand.text}` is a pointer, so `{clause.shown}` applies "
            f"to the pointer itself, and not to what it points to. For the elements, write "
            f"`{operand.text}[0:n]`."
        )
        self.scope.notes.append(loose(operand, message))

    def _from_last_pointer(self, clause: Clause, operand: Operand) -> Operand:
        """Move the single subscripts that select a pointer into the base."""
        base, type = operand.base, operand.expr and operand.expr.type
        moved = operand
        is_about_pointers = clause.has("names pointer") or clause.has("names target")
        for count, section in enumerate(operand.sections, 1):
            if not section.single or not isinstance(type, ir.Array | ir.Pointer):
                break
            base, type = f"{base}[{section.lower}]", ir.element_of(type)
            rest = operand.sections[count:]
            if isinstance(type, ir.Pointer) and (rest or is_about_pointers):
                expr = self.lower(base, operand.pos)
                moved = replace(operand, base=base, expr=expr, sections=rest)
        return moved

    def _c_section(
        self,
        clause: Clause,
        operand: Operand,
        section: Section,
        extent: ir.Expr | None,
        typed: bool,
    ) -> Section:
        lower = self._integer(section.lower, operand, _ZERO)
        if section.single:
            if not self._means_length(clause, operand, lower, extent):
                return replace(section, lower_expr=lower, count_expr=_ONE)
            message = (
                f"In `{operand.text}`, `[{section.lower}]` names one element. As NVIDIA's "
                f"compiler does, it is taken as a length: write `[0:{section.lower}]`."
            )
            self.scope.notes.append(loose(operand, message))
            return Section("0", section.lower, lower_expr=_ZERO, count_expr=lower)
        if section.end is None and extent is None and typed:
            if clause.has("names target"):
                return Section(section.lower, "0", lower_expr=lower, count_expr=_ZERO)
            raise _error(
                operand,
                f"The length of `{operand.base}` is not known here. Give it, as in "
                f"`{operand.base}[0:n]`.",
                "unknown-size",
            )
        rest = extent and lower and ir.binary("-", extent, lower)
        return replace(
            section, lower_expr=lower, count_expr=self._integer(section.end, operand, rest)
        )

    def _means_length(
        self, clause: Clause, operand: Operand, subscript: ir.Expr | None, extent: ir.Expr | None
    ) -> bool:
        """Of an array, the element past its end. Of a pointer, one that no statement uses."""
        if (length := ir.constant_of(extent)) is not None:
            return length == ir.constant_of(subscript)
        moves = clause.has("data") or self.directive.name == "update"
        if not moves or self.directive.openmp or ir.constant_of(subscript) == 0:
            return False
        *others, last = operand.sections
        is_update = self.directive.name == "update"
        return not others and self.scope.is_length(operand.base, last.lower or "", is_update)
