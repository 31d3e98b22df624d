"""The values that a region leaves for the host in its scalars, and how they get there.

A value that the host never reads stays private, and costs nothing. The launcher works out a loop's
variable by itself if it knows the bounds. Any other value is handed over by a kernel.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Set
from dataclasses import dataclass

from .. import ir
from ..diagnostics import refuse
from ..ir.clause_table import clauses_with
from ..ir.loops import counters_in, crossings, exits_from, is_used_outside_its_loops, statements
from ..ir.program import Capture, Site
from ..ir.trips import start_of, step_of, trips_of, value_at
from .afterwards import Afterwards
from .copies import written_copies
from .launcher_values import LauncherValues
from .linking import Linked, identity
from .variables import Variable


@dataclass(frozen=True)
class Final:
    """The value with which a loop leaves its variable, if all the conditions hold."""

    var: ir.Var
    value: ir.Expr
    conditions: tuple[ir.Expr, ...]


class _Unknown(Exception):
    pass


class Results:
    def __init__(
        self, site: Site, linked: Linked, host: LauncherValues, aliased: Set[ir.Var]
    ) -> None:
        assert site.body is not None
        self.site, self.body, self.linked, self.host = site, site.body, linked, host
        self.aliased = aliased  # the region reaches them through pointers too
        self.by_kernels: set[ir.Var] = set()
        self.by_launcher: list[Final] = []  # in the order in which the loops end
        self.counters: set[ir.Var] = set()  # they only count loops, and no kernel hands them over

    def settle(
        self, variables: Collection[Variable], afterwards: Afterwards, language: ir.Language
    ) -> None:
        directive, loops = self.site.directive, ir.find(self.body, ir.Loop)
        if directive.openmp:
            return
        hidden = {copy.var for copy in written_copies(directive, "private", "firstprivate")}
        private = {c.var for loop in loops for c in written_copies(loop.directive, "private")}
        for variable in variables:
            if variable.is_address and variable.var in self.host.assigned - hidden - private:
                self._settle_pointer(variable, afterwards, language)
        reached = self.linked.reached(self.body)
        by_name = {identity(var) for each in reached for var in self.linked.outer_variables(each)}
        by_name |= set(map(identity, self.aliased))
        for variable in variables:
            var, source = variable.var, variable.source
            if not (isinstance(var.type, ir.Scalar) and var in self.host.assigned):
                continue
            own = [loop for loop in loops if loop.var is var]
            if var in hidden or (directive.name == "serial" and not own and not variable.clause):
                continue
            if directive.name == "parallel" and not (own and variable.clause):
                continue
            only_counts = (
                bool(own)
                and identity(var) not in by_name
                and not is_used_outside_its_loops(var, self.body)
            )
            # A Fortran procedure cannot keep the address of what is no `target`.
            pointers = not (only_counts and language == "fortran")
            wanted = not isinstance(source, Capture) or afterwards.may_read(
                self.site, source, True, pointers
            )
            if own and (directive.name == "serial" or all(loop.directive for loop in own)):
                # It is private by the specification, which a host loop over it relies on.
                wanted = wanted and var not in afterwards.counters_around(self.site)
            if only_counts and not variable.clause:
                finals = self._finals(var) if wanted and var not in private else None
                if finals is not None or not wanted:
                    self.by_launcher += finals or ()
                    self.counters.add(var)
                    continue
            if wanted or (variable.clause and not only_counts):
                self.by_kernels.add(var)

    def _settle_pointer(
        self, variable: Variable, afterwards: Afterwards, language: ir.Language
    ) -> None:
        """A pointer is firstprivate, except under `kernels` or where a clause names it bare."""
        var, source, site = variable.var, variable.source, self.site
        if not isinstance(source, Capture) or var.synthetic:
            return
        if language != "fortran":
            clauses = clauses_with("maps")
            operands = [o for d in (*site.enclosing, site.directive) for o in d.operands(*clauses)]
            is_bare = any(o.expr == ir.ref(var) and not o.sections for o in operands)
            in_kernels = site.directive.name == "kernels"
            if is_bare or (in_kernels and afterwards.may_read(site, source, True, True)):
                self.by_kernels.add(var)
        elif afterwards.may_read(site, source, site.directive.name != "parallel", False):
            changes = (a for a in ir.find(self.body, ir.Assign) if a.target == ir.ref(var))
            raise refuse(
                next((change.pos for change in changes if change.pos.line), site.directive.pos),
                f"This changes where `{var.name}` points, which would be lost when the region "
                f"ends, and `{var.name}` may be used after it. Set it on the host, or add "
                f"`private({var.name})`.",
                var.name,
            )

    def _finals(self, var: ir.Var) -> list[Final] | None:
        """The values that its loops leave in a counter, or None if the launcher cannot tell."""
        if ir.find(self.body, ir.Goto):
            return None
        try:
            return list(self._finals_in(self.body, var, ()))
        except _Unknown:
            return None

    def _finals_in(
        self, node: ir.Stmt, var: ir.Var, conditions: tuple[ir.Expr, ...]
    ) -> Iterator[Final]:
        if var not in counters_in(node):
            return
        match node:
            case ir.Block():
                for part in statements(node):
                    yield from self._finals_in(part, var, conditions)
            case ir.If(test, then, otherwise):
                holds = self._known(test)
                yield from self._finals_in(then, var, (*conditions, holds))
                if otherwise:
                    fails = ir.Unary("!", holds, type=ir.BOOL)
                    yield from self._finals_in(otherwise, var, (*conditions, fails))
            case ir.Loop() if node.var is var:
                if exits_from(node, self.body):
                    raise _Unknown
                last = value_at(node, start_of(node), step_of(node), trips_of(node))
                yield Final(var, self._known(last), conditions)
            case ir.Loop() if not crossings(node.body, self.body):
                runs = self._known(ir.binary(">", trips_of(node), 0))
                yield from self._finals_in(node.body, var, (*conditions, runs))
            case _:
                raise _Unknown

    def _known(self, expr: ir.Expr) -> ir.Expr:
        if (value := self.host.value(expr)) is None:
            raise _Unknown
        return value
