"""The routines and globals of a whole program, as its device code sees them."""

from __future__ import annotations

import re
from collections.abc import Hashable, Sequence
from functools import cached_property

from .. import ir
from ..analysis.effects import EffectTable, root_of
from ..diagnostics import refuse
from ..directives.rules import LEVELS
from ..ir.calls import exposed_places, reachable
from ..ir.directives import DATA_CLAUSES
from ..ir.loops import declared_in, directives_in
from ..ir.program import Global, Unit


def identity(var: ir.Var) -> Hashable:
    """A key that is the same in every unit: a string for a global, which has a `Var` in each."""
    return var.link_name or var


class Linked:
    def __init__(self, units: Sequence[Unit]) -> None:
        self.units = units
        self.routines: dict[str, ir.Routine] = {}
        self.globals: dict[str, Global] = {}
        self.sources = {name: text for unit in units for name, text in unit.sources.items()}
        self._languages = {name: unit.language for unit in units for name in unit.sources}
        for unit in units:
            for name, routine in unit.routines.items():
                if name not in self.routines or routine.directive:
                    self.routines[name] = routine
            for name, variable in unit.globals.items():
                if name not in self.globals or variable.declared:
                    self.globals[name] = variable
        defined = dict(self.routines)
        self.binds = {name: to for unit in units for name, to in unit.binds.items()}
        for name, target in self.binds.items():
            self.routines.pop(name, None)
            if target in defined:
                self.routines[name] = defined[target]
        self.effects = EffectTable(self.routines)
        self._bodies = [site.body for unit in units for site in unit.sites if site.body]
        self._bodies += [routine.body for routine in self.routines.values()]
        # What a data clause anywhere names: the device may have a copy of its own.
        self.mapped = {
            identity(operand.var)
            for unit in units
            for site in unit.sites
            for operand in site.directive.operands(*DATA_CLAUSES)
            if operand.var and site.body is None
        }
        # Across the edge of a shared library, any global may be mapped and written out of sight.
        bodies = self._bodies if any(unit.in_shared_library for unit in units) else []
        self._exposed = {identity(v) for b in bodies for v in ir.free_variables(b) if v.link_name}
        self.mapped |= self._exposed
        self._callees: dict[ir.Node, list[ir.Routine]] = {}
        self._levels: dict[ir.Routine, str | None] = {}
        self._outer: dict[ir.Routine, list[ir.Var]] = {}

    def reached(self, node: ir.Node) -> list[ir.Routine]:
        """The routines that `node` calls at any depth. Raises BuildError if one has no source."""
        return reachable(self._called_by(node), self._called_by)

    def _called_by(self, node: ir.Node) -> list[ir.Routine]:
        if node not in self._callees:
            self._callees[node] = list(map(self._callee, ir.find(node, ir.Call)))
        return self._callees[node]

    def _callee(self, call: ir.Call) -> ir.Routine:
        routine = self.routines.get(call.name)
        if routine is None:
            symbol = self.binds.get(call.name, call.name)
            name = re.split("::|_MOD_", symbol)[-1]
            if self._languages.get(call.pos.file) == "fortran":
                name = name.removesuffix("_")
            raise refuse(
                call.pos,
                f"Device code calls `{name}`, but no device version of it can be built. Add the "
                "file that defines it to the sources, with a `routine` directive on the "
                "definition.",
                name,
            )
        if len(routine.params) != len(call.args):
            raise refuse(
                call.pos,
                f"`{routine.name}` takes {len(routine.params)} argument(s), and this call has "
                f"{len(call.args)}.",
                routine.name,
            )
        return routine

    def level(self, routine: ir.Routine) -> str | None:
        """The outermost level at which it shares out work; None if one thread runs it."""
        if routine not in self._levels:
            self._levels[routine] = None
            if routine.directive:
                named = [clause.name for clause in routine.directive.all(*LEVELS)]
            else:
                named = [level for node in ir.walk(routine) for level in self.named_levels(node)]
            self._levels[routine] = min(named, key=LEVELS.index, default=None)
        return self._levels[routine]

    def named_levels(self, node: ir.Node) -> list[str]:
        """The levels that a loop's directive names, or that a call leaves to its routine."""
        if isinstance(node, ir.Loop) and node.directive:
            return [level for level in LEVELS if node.directive.get(level)]
        if isinstance(node, ir.Call) and (level := self.level(self.routines[node.name])):
            return list(LEVELS[LEVELS.index(level) :])
        return []

    def outer_variables(self, routine: ir.Routine) -> list[ir.Var]:
        """What it takes from outside, itself or through calls. Callers pass their addresses."""
        if routine not in self._outer:
            reached = [routine, *self.reached(routine)]
            used = {identity(var): var for each in reached for var in variables_of(each)}
            owned = {var for each in reached for var in (*declared_in(each), *each.params)}
            self._outer[routine] = [var for var in used.values() if var not in owned]
        return self._outer[routine]

    @cached_property
    def device_written(self) -> set[object]:
        """The variables that some region or routine may assign, whose host values may be stale."""
        places = (place for body in self._bodies for place in exposed_places(body, self.routines))
        own = (var for var, through in map(root_of, places) if var and not through)
        return self._exposed | set(map(identity, own))


def variables_of(node: ir.Node) -> list[ir.Var]:
    """The free variables of `node`, with those that only its loops' clauses mention."""
    directives = directives_in(node)
    copied = [o for directive in directives for o in directive.operands("private", "reduction")]
    mentions = [ir.Eval(b) for operand in copied for s in operand.sections for b in s.bounds]
    mentions += [
        ir.Eval(argument.expr)
        for directive in directives
        for clause in directive.all("gang")
        for argument in clause.arguments
        if argument.key == "static" and argument.expr
    ]
    if isinstance(node, ir.Routine):
        bounds = [ir.Eval(b) for param in node.params for b in ir.bounds_in(param.type)]
        found = ir.free_variables(ir.Block((node.body, *mentions, *bounds)))
        return [var for var in found if var not in node.params]
    assert isinstance(node, ir.Stmt)
    return ir.free_variables(ir.Block((node, *mentions)))
