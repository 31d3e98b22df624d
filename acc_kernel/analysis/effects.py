"""What a piece of code reads and writes, variable by variable, calls included."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from .. import ir
from ..ir import intrinsics
from ..ir.calls import reachable


@dataclass
class Effects:
    """`reads` and `writes` are of a variable's own storage: a scalar, a struct, an array.

    `reads_through` and `writes_through` are of what a pointer or view in the variable leads to, at
    any depth. An address that escapes is taken to be read and written. Locals are listed too.
    """

    reads: set[ir.Var] = field(default_factory=set)
    writes: set[ir.Var] = field(default_factory=set)
    reads_through: set[ir.Var] = field(default_factory=set)
    writes_through: set[ir.Var] = field(default_factory=set)
    escapes: set[ir.Var] = field(default_factory=set)  # its address is kept in a pointer
    external: bool = False  # output, an atomic, the heap, or a write that we cannot attribute

    @property
    def pure(self) -> bool:
        return not (self.writes or self.writes_through or self.external)

    def include(self, other: Effects) -> None:
        self.reads |= other.reads
        self.writes |= other.writes
        self.reads_through |= other.reads_through
        self.writes_through |= other.writes_through
        self.escapes |= other.escapes
        self.external |= other.external


def root_of(place: ir.Expr) -> tuple[ir.Var | None, bool]:
    """The variable that a designator starts from, and whether a pointer is followed on the way."""
    match place:
        case ir.Ref():
            return place.var, False
        case ir.Member(base):
            return root_of(base)
        case ir.Index(base):
            return target_of(base)
    return None, False


def target_of(pointer: ir.Expr) -> tuple[ir.Var | None, bool]:
    """`root_of` for what a pointer, array or view expression refers to."""
    match pointer:
        case ir.AddressOf(operand):
            return root_of(operand)
        case ir.Cast(inner) | ir.MakeView(inner) | ir.Intrinsic("first", (inner,)):
            return target_of(inner)
        case ir.Assign(inner):
            return target_of(inner)
    var, through = root_of(pointer)
    return var, through or not isinstance(pointer.type, ir.Array)


def holds_address(type: ir.Type) -> bool:
    if isinstance(type, ir.Struct):
        return any(holds_address(f.type) for f in type.fields)
    if isinstance(type, ir.Array):
        return holds_address(type.element)
    return isinstance(type, ir.Pointer | ir.View)


def _is_address(expr: ir.Expr) -> bool:
    return isinstance(expr.type, ir.Pointer | ir.View | ir.Array)


class EffectTable:
    """The effects of any node of one program, each worked out once."""

    def __init__(self, routines: Mapping[str, ir.Routine]) -> None:
        self.routines = routines
        self._statements: dict[ir.Stmt, Effects] = {}
        self._summaries: dict[ir.Routine, Effects | None] = {}
        self._prints: dict[ir.Routine, bool] = {}
        self._locals: dict[ir.Routine, set[ir.Var]] = {}

    def __call__(self, node: ir.Node) -> Effects:
        if isinstance(node, ir.Stmt) and node in self._statements:
            return self._statements[node]
        found = Effects()
        self._visit(node, found)
        if isinstance(node, ir.Stmt):
            self._statements[node] = found
        return found

    def _visit(self, node: ir.Node, out: Effects) -> None:
        match node:
            case ir.Const():
                pass
            case ir.Binary():
                self._visit(node.left, out)
                self._visit(node.right, out)
            case ir.Ref() | ir.Index() | ir.Member():
                if isinstance(node.type, ir.Array):
                    self._escape(node, out)
                else:
                    self._place(node, out, reads=True, writes=False)
            case ir.AddressOf(operand):
                self._escape(operand, out)
            case ir.Assign(target, value, op):
                self._place(target, out, reads=op is not None, writes=True)
                self._stored(value, out)
            case ir.Declare(var, init):
                for bound in ir.bounds_in(var.type):
                    self._visit(bound, out)
                if init is not None and var.by_reference:
                    self._escape(init, out)
                elif init is not None:
                    out.writes.add(var)
                    self._stored(init, out)
            case ir.Return(ir.Expr() as value):
                self._stored(value, out)
            case ir.Atomic(target, _, value, capture):
                out.external = True
                self._place(target, out, reads=True, writes=value is not None)
                if value is not None:
                    self._visit(value, out)
                if capture is not None:
                    self._place(capture, out, reads=False, writes=True)
            case ir.Call():
                self._call(node, out)
            case ir.Intrinsic(name, args):
                out.external |= name in intrinsics.EFFECTS
                for k, arg in enumerate(args):
                    writes = intrinsics.writes_argument(name, k)
                    self._argument(arg, out, reads=name != "first", writes=writes)
            case _:
                if isinstance(node, ir.Loop):
                    out.writes.add(node.var)
                for child in ir.children(node):
                    if isinstance(child, ir.Stmt):
                        out.include(self(child))
                    else:
                        self._visit(child, out)

    def _mark(
        self, root: tuple[ir.Var | None, bool], out: Effects, reads: bool, writes: bool
    ) -> None:
        var, through = root
        if var is None:
            out.external |= writes
            return
        if through:
            out.reads.add(var)
        if reads:
            (out.reads_through if through else out.reads).add(var)
        if writes:
            (out.writes_through if through else out.writes).add(var)

    def _place(self, place: ir.Expr, out: Effects, reads: bool, writes: bool) -> None:
        self._mark(root_of(place), out, reads, writes)
        self._path(place, out)

    def _path(self, place: ir.Expr, out: Effects) -> None:
        """Visit what is evaluated to find a place: subscripts, and the pointers on the way."""
        match place:
            case ir.Ref():
                pass
            case ir.Member(base) | ir.AddressOf(base):
                self._path(base, out)
            case ir.Index(base, subscripts):
                self._pointer(base, out)
                for subscript in subscripts:
                    self._visit(subscript, out)
            case _:
                self._stored(place, out)

    def _pointer(self, pointer: ir.Expr, out: Effects) -> None:
        """Visit an address that is used at once, and so does not escape."""
        if isinstance(pointer, ir.AddressOf) or isinstance(pointer.type, ir.Array):
            self._path(pointer, out)
        elif isinstance(pointer, ir.Cast | ir.MakeView):
            first, *rest = ir.children(pointer)
            assert isinstance(first, ir.Expr)
            self._pointer(first, out)
            for child in rest:
                self._visit(child, out)
        elif target_of(pointer)[0] is None:
            self._stored(pointer, out)
        else:
            self._visit(pointer, out)

    def _escape(self, place: ir.Expr, out: Effects) -> None:
        var, through = root_of(place)
        self._place(
            place, out, reads=True, writes=var is not None and (through or not var.constant)
        )
        if var is not None and not through:
            out.escapes.add(var)

    def _stored(self, value: ir.Expr, out: Effects) -> None:
        """A value that is kept: whatever its addresses lead to may be touched later."""
        self._visit(value, out)
        if holds_address(value.type):
            for r in ir.find(value, ir.Ref):
                if holds_address(r.type):
                    self._mark((r.var, True), out, reads=True, writes=True)

    def _argument(self, arg: ir.Expr, out: Effects, reads: bool, writes: bool) -> None:
        if not _is_address(arg):
            self._visit(arg, out)
        elif not isinstance(arg, ir.Const | ir.String):
            self._mark(target_of(arg), out, reads, writes)
            self._pointer(arg, out)

    def _call(self, call: ir.Call, out: Effects) -> None:
        routine = self.routines[call.name]
        inner = self.summary(routine)
        out.external |= inner.external
        for param, arg in zip(routine.params, call.args, strict=True):
            reads, writes = param in inner.reads_through, param in inner.writes_through
            if param.by_reference and root_of(arg)[0] is not None:
                self._place(arg, out, param in inner.reads, param in inner.writes)
            elif _is_address(arg) and not param.by_reference:
                self._argument(arg, out, reads, writes)
            else:
                self._visit(arg, out)
            deep = holds_address(ir.element_of(arg.type)) if _is_address(arg) else True
            if (deep or param.by_reference) and (reads or writes):
                var = (target_of(arg) if _is_address(arg) else root_of(arg))[0]
                self._mark((var, True), out, reads, writes)
        own = self._locals[routine]
        for name in ("reads", "writes", "reads_through", "writes_through", "escapes"):
            getattr(out, name).update(getattr(inner, name) - own)

    def reached_from(self, routine: ir.Routine) -> list[ir.Routine]:
        """The routine, and all that it calls at any depth."""
        return reachable([routine], lambda r: (self.routines[c.name] for c in ir.find(r, ir.Call)))

    def prints(self, routine: ir.Routine) -> bool:
        if routine not in self._prints:
            calls = (c for r in self.reached_from(routine) for c in ir.find(r, ir.Intrinsic))
            self._prints[routine] = any(call.name == "printf" for call in calls)
        return self._prints[routine]

    def outer_variables(self, routine: ir.Routine) -> list[ir.Var]:
        """The variables that a routine uses, itself or through calls, and does not own."""
        found = self.summary(routine)
        return ir.in_order((found.reads | found.writes) - self._locals[routine])

    def summary(self, routine: ir.Routine) -> Effects:
        """The effects of a routine's body, in terms of its own variables."""
        if routine not in self._summaries:
            self._summaries[routine] = None
            nodes = ir.walk(routine)
            self._locals[routine] = {
                n.old if isinstance(n, ir.Atomic) else n.var
                for n in nodes
                if isinstance(n, ir.Declare | ir.Atomic) or (isinstance(n, ir.Loop) and n.declares)
            } | set(routine.params)
            self._summaries[routine] = self(routine.body)
        if (found := self._summaries[routine]) is not None:
            return found
        # A recursive call: it may touch everything that it is given, or that it names.
        reached = self.reached_from(routine)
        given = {*routine.params, *(var for r in reached for var in ir.free_variables(r))}
        written = {v for v in given if not v.constant}
        pointers = {v for v in given if holds_address(v.type)}
        return Effects(given, written, pointers, set(pointers), external=True)
