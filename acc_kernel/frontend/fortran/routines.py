"""The procedures of one file, and the device versions of those that need one."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ... import ir
from ...diagnostics import BuildError
from ...ir.directives import Directive
from ...ir.program import Unit
from ..request import Request
from . import arguments, datatypes, markers, variables
from .context import Context, Frame
from .scopes import ScopingUnit, Symbol
from .statements import Body
from .syntax import Source
from .values import Indices


class Program:
    """What is known of the file as a whole while it is lowered."""

    def __init__(self, request: Request, unit: Unit, source: Source, openmp: bool) -> None:
        self.request, self.unit, self.source = request, unit, source
        self.markers = markers.Markers(unit.diagnostics, openmp)
        self.externals: dict[str, ScopingUnit] = {}
        # the procedures that this file defines, by link name
        self.bodies: dict[str, ScopingUnit] = {}
        self.directives: dict[str, Directive] = {}  # `routine`, by link name
        self.site_count = 0
        self.declares: dict[ScopingUnit, list[Directive]] = {}  # bound
        # `loop` and the like, outside regions
        self.orphans: list[tuple[ScopingUnit, Directive]] = []
        self.started: set[str] = set()
        # the link names of routines that see their host's variables
        self.internal: set[str] = set()
        self.symbols: dict[ir.Var, Symbol] = {}
        self.definitions: dict[ir.Type, ScopingUnit] = {}
        self.unfinished: list[ScopingUnit] = []  # derived types that are being laid out
        self.host_tests: dict[str, ir.Var] = {}  # conditions that the host evaluates, by their text
        self.lengths: dict[Symbol, int] = {}  # of `character(*)` arguments, for the call at hand
        self.constants: dict[Symbol, tuple[Indices, ir.Type, Indices, Indices]] = {}

    def link_name(self, procedure: ScopingUnit) -> str:
        """gfortran's, more or less, so that C and Fortran can call each other's routines."""
        name, host = procedure.name.lower(), procedure.parent
        if procedure.c_name:
            return procedure.c_name
        if host is None or (
            "interface" in procedure.prefixes and "module" not in procedure.prefixes
        ):
            return f"{name}_"
        if host.is_module:
            return f"{list(host.outward())[-1].name.lower()}_MOD_{name}"
        return f"{self.link_name(host)}IN_{name}"

    def require(self, procedure: ScopingUnit, caller: Frame | None = None) -> str:
        """Lower a procedure if it is defined here, and give the name to call it by."""
        name = link_name = self.link_name(procedure)
        body = self.bodies.get(name)
        while caller and not (body and caller.scope is body.parent):
            caller = caller.parent
        if caller:  # its host's variables are then a routine's, not a region's
            link_name += "_ON_DEVICE"
        if body:  # it has a version for each length of its strings
            link_name += "".join(
                f"_LEN{self.lengths[d]}" for d in body.dummies if d in self.lengths
            )
        if body and body.is_internal:
            self.internal.add(link_name)
        if body and link_name not in self.started:
            self.started.add(link_name)
            try:
                routine = _lower(self, body, link_name, caller, self.directives.get(name))
            except BuildError:
                self.started.remove(link_name)
                raise
            self.unit.routines[link_name] = routine
        return link_name

    def may_reach(self, link_name: str, root: ir.Expr) -> bool:
        """Whether a routine may use a variable that is not among its arguments."""
        if not isinstance(root, ir.Ref):
            return False
        if link_name not in self.unit.routines:
            return root.var.link_name is not None
        return root.var in self.variables_of(self.unit.routines[link_name], everything=True)

    def variables_of(self, node: ir.Node, everything: bool = False) -> list[ir.Var]:
        """What `node` uses from outside, itself or through the internal procedures it calls."""
        found: dict[ir.Var, None] = {}
        pending = [node]
        seen: set[str] = set()
        while pending:
            code = pending.pop()
            used = [*ir.free_variables(code), *_in_clauses(code)]
            found |= dict.fromkeys(v for v in used if code is node or everything or not v.link_name)
            for name in {call.name for call in ir.find(code, ir.Call)} - seen:
                seen.add(name)
                if name in self.unit.routines and (everything or name in self.internal):
                    pending.append(self.unit.routines[name])
        return [var for var in found if var.synthetic or var is self._host_var(var)]

    def _host_var(self, var: ir.Var) -> ir.Var | None:
        return self.symbols[var].var if var in self.symbols else None


def _in_clauses(code: ir.Node) -> Iterator[ir.Var]:
    declared = {node.var for node in ir.find(code, ir.Declare)}
    for node in ir.walk(code):
        directive = getattr(node, "directive", None)
        if not directive or isinstance(node, ir.Routine):
            continue
        for clause in directive.clauses:
            if directive.combined and clause.name != "gang":
                continue
            for part in clause.expressions():
                yield from (var for var in ir.free_variables(part) if var not in declared)


def _lower(
    program: Program,
    scope: ScopingUnit,
    link_name: str,
    host: Frame | None,
    directive: Directive | None,
) -> ir.Routine:
    item = scope.item
    assert item
    frame = Frame(scope, host)
    cx = Context(program, scope, frame, frame.prologue, item.pos)
    result = scope.result
    dummies = [result, *scope.dummies] if result and result.dims else scope.dummies
    params = {dummy: _parameter(cx, dummy) for dummy in dummies if dummy}
    frame.parameters = params
    try:
        for dummy in params:  # bounds are fixed on entry, before any statement can change them
            variables.named(cx, dummy)
        returned = variables.named(cx, result) if result and not result.dims else None
        if result and result.is_deferred:
            raise cx.refuse(f"A device function cannot return a pointer, as `{scope.name}` does.")
        with cx.nested() as statements:
            Body(cx, item.body[scope.first_action :], is_routine=True).lower()
    except BuildError as error:
        if directive:
            raise
        raise error.with_note(item.pos, f"`{scope.name}` is called from device code.") from None
    body = ir.Block((*frame.prologue, *statements), pos=item.pos)
    if isinstance(returned, ir.Expr):
        body = replace(body, body=(*body.body, ir.Return(pos=item.pos)))
        body = ir.rewrite(
            body, lambda n: replace(n, value=returned) if isinstance(n, ir.Return) else n
        )
    return ir.Routine(
        scope.name,
        link_name,
        tuple(params.values()),
        returned.type if returned else ir.VOID,
        body,
        "fortran",
        directive and markers.bind(cx, directive),
        pos=item.pos,
    )


def _parameter(cx: Context, dummy: Symbol) -> ir.Var:
    cx.pos = dummy.pos
    if dummy.is_procedure:
        raise cx.refuse(
            f"A device routine cannot take the procedure `{dummy.name}` as an argument."
        )
    if dummy is dummy.scope.result:
        type: ir.Type = datatypes.view_type(datatypes.element_type(cx, dummy), dummy)
    else:
        type = arguments.parameter_type(cx, dummy)
    by_reference = not isinstance(type, ir.Pointer | ir.View) and not dummy.has("value")
    var = ir.Var(dummy.name, type, dummy.pos, by_reference=by_reference)
    cx.program.symbols[var] = dummy
    return var
