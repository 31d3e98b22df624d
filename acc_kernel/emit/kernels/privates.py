"""Private copies, and how those of a reduction are combined into the original."""

from __future__ import annotations

from dataclasses import dataclass, field

from ... import ir
from ...analysis.effects import root_of
from ...analysis.symbolic.reductions import keeps_nan
from ...diagnostics import refuse
from ...ir.reductions import OPERATORS as REDUCTIONS
from ...schedule.linking import identity
from ...schedule.plan import WARP, Copy
from ..expressions import Binding
from ..types import elements_in, flat
from .function import Function

OPERATORS = {op: f"acc::{operator.functor}()" for op, operator in REDUCTIONS.items()}


def key_of(target: ir.Expr) -> object:
    return identity(target.var) if isinstance(target, ir.Ref) else target


def element_type(copy: Copy) -> ir.Type:
    return flat(ir.element_of(copy.target.type)) if copy.is_array else copy.target.type


def span_of(copy: Copy) -> tuple[ir.Expr, ir.Expr]:
    """The first of the innermost elements that an array's sections cover, and how many follow."""
    target, type = copy.target, copy.target.type
    axes: list[tuple[ir.Expr, ir.Expr | None]] = []  # each one's lower bound and stride
    whole = elements_in(type) if isinstance(type, ir.Array) else None
    if isinstance(type, ir.View):
        whole = ir.Const(1, type=ir.LONG)
        for dim in range(type.rank):
            axes.append((ir.Bound(target, dim, "lower"), whole))
            whole = ir.binary("*", whole, ir.Bound(target, dim, "extent"))
        each = elements_in(type.element) or 1
        axes, whole = (
            [(lower, s and ir.binary("*", s, each)) for lower, s in axes],
            ir.binary("*", whole, each),
        )
    while isinstance(type, ir.Array) or (isinstance(type, ir.Pointer) and not axes):
        stride = elements_in(ir.element_of(type))
        for bounds in type.dims if isinstance(type, ir.Array) else (ir.Dim(ir.integer(0), None),):
            axes.append((bounds.lower, stride))
            stride = stride and bounds.extent and ir.binary("*", stride, bounds.extent)
        type = ir.element_of(type)
    zero: ir.Expr = ir.Const(0, type=ir.LONG)
    first, count = zero, ir.binary("+", zero, 1)
    for section, (lower, stride) in zip(copy.sections, axes, strict=False):
        if not (section.lower_expr and section.count_expr and stride):
            break
        first = ir.binary(
            "+", first, ir.binary("*", stride, ir.binary("-", section.lower_expr, lower))
        )
        count = ir.binary("+", count, ir.binary("*", stride, ir.binary("-", section.count_expr, 1)))
    else:
        if copy.sections:
            return first, count
    if whole is None:
        message = f"The size of the private copy of `{copy.var.name}` is not known on the device."
        raise refuse(target.pos, message, copy.var.name, "unknown-size")
    return zero, whole


class Private:
    """One copy for each owner of the code being written. It hides the original once it is bound."""

    def __init__(self, out: Function, copy: Copy, scope: ir.Stmt, pooled: bool = False) -> None:
        self.out, self.copy, self.scope = out, copy, scope
        target, name = copy.target, copy.var.name
        self.original = out.bindings.get(key_of(target))
        self.before = ""  # for `if_changed`: the name of the value that it started with
        if copy.op:
            out.types.will_reduce(element_type(copy))
        if not copy.is_array:
            self.binding = out.variable(name, target.type, out.needs_sharing(copy.var, scope))
            if copy.op:
                self._each(f"acc_identity({OPERATORS[copy.op]}, {self.binding.text});")
            elif copy.initialized:
                self._each(f"{self.binding.text} = {out.place(target)};")
            return
        first, count = span_of(copy)
        self.pool = out.pool(f"{name}_pool", element_type(copy), count) if pooled else ""
        if self.pool:
            own = Binding(out.fresh(f"{name}_own"), shared=True)
            out.line(f"auto *const {own.text} = {self.pool}.copy_for({out.team});")
        elif (
            copy.is_whole and not (copy.op or copy.initialized) and out.can_spread(copy.var, scope)
        ):
            own = out.own_array(copy.var, f"{name}_own", count)
        else:
            own = out.array(f"{name}_own", element_type(copy), count)
        self.elements = own.text
        self.first, self.count = (
            out.constant(f"{name}_first", first),
            out.constant(f"{name}_count", count),
        )
        before = out.operand(ir.binary("*", self.first, WARP if own.spread else 1))
        start = self.elements if ir.constant_of(first) == 0 else f"({self.elements} - {before})"
        if isinstance(target.type, ir.Array):
            self.binding = Binding(start, True)
        else:
            self.binding = out.variable(name, _undescribed(target.type), shared=False)
            if isinstance(target.type, ir.View):
                start = f"acc::dense<{target.type.rank}>({start}, {out.place(target)})"
            out.line(f"{self.binding.text} = {start};")
        self.binding = self.binding._replace(spread=own.spread)
        if self.pool and copy.op:
            out.line(f"{self.pool}.clear({out.team}, {OPERATORS[copy.op]});")
            out.barrier()
        elif copy.op or copy.initialized:
            out.barrier()
            with out.each_element(self.count, shared_out=True) as at:
                mine = f"{self.elements}[{at}]"
                if copy.op:
                    out.line(f"acc_identity({OPERATORS[copy.op]}, {mine});")
                else:
                    out.line(f"{mine} = {self._original_element(at)};")
            out.barrier()

    def _each(self, statement: str) -> None:
        """Writes the statement for each thread's copy of a scalar, or once for the team's."""
        if self.binding.shared:
            with self.out.alone():
                self.out.line(statement)
        else:
            self.out.line(statement)

    def _original_element(self, at: str) -> str:
        whole = self.out.place(self.copy.target)
        if isinstance(type := self.copy.target.type, ir.View) and type.descriptor:
            whole = self.out.converted(self.copy.target, _undescribed(type))
        return f"acc::element({whole}, {self.out.operand(self.first)} + {at})"

    def bind(self) -> Private:
        self.out.bindings[key_of(self.copy.target)] = self.binding
        return self

    def combine(self, run_by: str, by_gangs: bool, reductions: Reductions) -> None:
        """Reduces the copies into the original. `run_by` says who has had a copy each."""
        out, copy = self.out, self.copy
        assert copy.op is not None
        op = OPERATORS[copy.op]
        root, through = root_of(copy.target)
        original = self.original or out.bindings.get(key_of(ir.ref(copy.var)))
        indirect = through or (copy.is_array and not isinstance(copy.target.type, ir.Array))
        shared = (
            bool(original and original.shared) or (indirect and not self.original) or copy.is_array
        )
        # Whether other gangs combine into the same place at the same time.
        contended = by_gangs and shared and reductions.is_common(original, indirect)
        if not copy.is_array:
            self._across(
                self.binding.text,
                run_by,
                op,
                reductions.total(copy, original) if contended else None,
                contended,
                shared,
            )
            return
        out.barrier()
        with out.each_element(self.count, shared_out=run_by == "gang") as at:
            mine = f"{self.pool}.total({op}, {at})" if self.pool else f"{self.elements}[{at}]"
            theirs = self._original_element(at)
            if run_by == "gang" or not out.together:
                out.line(
                    f"acc::atomic({op}, &{theirs}, {mine});"
                    if contended
                    else f"acc_combine({op}, {theirs}, {mine});"
                )
            else:
                part = self._team_total(mine, run_by, op)
                store = (
                    f"acc::atomic({op}, &{theirs}, {part});"
                    if contended
                    else f"acc_combine({op}, {theirs}, {part});"
                )
                out.line(f"if ({out.team}.rank == 0) {store}")
        out.barrier()

    def _team_total(self, mine: str, run_by: str, op: str, everyone: bool = False) -> str:
        out = self.out
        if run_by == "gang" or not out.together:
            return mine
        part = out.fresh("part")
        out.line(f"auto {part} = {mine};")
        if run_by == "worker":
            out.line(f"if ({out.team}.worker().rank) acc_identity({op}, {part});")
        out.line(f"acc::reduce{'' if everyone else '<false>'}({out.team}, {op}, {part});")
        return part

    def _across(
        self, mine: str, run_by: str, op: str, total: str | None, contended: bool, shared: bool
    ) -> None:
        out = self.out
        if self.binding.shared:
            out.barrier()
        part = self._team_total(mine, run_by, op, everyone=not shared)
        guard = "" if total else _unless_nan(out, self.copy, self.scope)
        if _is_inferred_extreme(self.copy) and not (total or guard):
            guard = f"if (acc::has_values({op}, {part})) "
        if total or not shared:
            out.line(f"{guard}acc_combine({op}, {total or out.place(self.copy.target)}, {part});")
            return
        with out.alone():
            place = out.place(self.copy.target)
            out.line(
                f"{guard}acc::atomic({op}, &{place}, {part});"
                if contended
                else f"{guard}acc_combine({op}, {place}, {part});"
            )


def _is_inferred_extreme(copy: Copy) -> bool:
    return copy.inferred and copy.op in ("max", "min") and not ir.is_integer(copy.target.type)


def _unless_nan(out: Function, copy: Copy, scope: ir.Stmt) -> str:
    """An `if` that leaves the original alone where the user's comparisons would.

    All threads decide alike, even while one stores the result, which is never a NaN.
    """
    if not (_is_inferred_extreme(copy) and keeps_nan(copy.target, scope)):
        return ""
    place = out.place(copy.target)
    return f"if ({place} == {place}) "


def _undescribed(type: ir.Type) -> ir.Type:
    return ir.View(type.element, type.rank) if isinstance(type, ir.View) else type


@dataclass
class Reductions:
    """A kernel's scalar reductions over all gangs.

    Each gang keeps a total, and leaves it in memory as it ends. The last gang combines them in
    their order, so a kernel gives the same bits on every run.
    """

    out: Function
    common: list[Binding] | None = None  # the region's variables; None in a routine
    one_gang: bool = False  # its results are complete as soon as their loops end
    partial_bytes: int = 0
    _totals: dict[tuple[ir.Expr, str | None], tuple[Copy, str]] = field(default_factory=dict)

    def is_common(self, binding: Binding | None, indirect: bool) -> bool:
        if self.one_gang:
            return False
        return self.common is None or indirect or any(binding is each for each in self.common)

    def expect(self, copy: Copy) -> None:
        out, key = self.out, (copy.target, copy.op)
        if copy.op and not copy.is_array and key not in self._totals:
            total = out.variable(f"{copy.var.name}_total", copy.target.type, shared=False).text
            out.line(f"acc_identity({OPERATORS[copy.op]}, {total});")
            self._totals[key] = copy, total

    def total(self, copy: Copy, original: Binding | None) -> str | None:
        found = self._totals.get((copy.target, copy.op))
        return found[1] if found and self.is_common(original, False) else None

    def finish(self) -> None:
        out, gathers = self.out, []
        for copy, total in self._totals.values():
            assert copy.op is not None
            type = copy.target.type
            name = out.types.name(type)
            parts = f"acc::partials<{name}>(args.launch, {out.team}, {self.partial_bytes})"
            self.partial_bytes += -(-(ir.bytes_in(type) or 0) // 16) * 16
            out.line(f"if ({out.team}.rank == 0) {parts}[acc::gang_number({out.team})] = {total};")
            gathers.append(
                f"{_unless_nan(out, copy, out.body)}acc::gather("
                f"{out.team}, {OPERATORS[copy.op]}, {out.place(copy.target)}, {parts});"
            )
        if gathers:
            with out.braces(f"if (acc::is_last_gang(args.launch, {out.team}))"):
                for gather in gathers:
                    out.line(gather)
