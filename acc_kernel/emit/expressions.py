"""IR expressions as C++. Integer arithmetic comes out as C too, which launchers rely on."""

from __future__ import annotations

import math
import struct
from collections import ChainMap
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple, TypeGuard

from .. import ir
from ..diagnostics import Diagnostic
from ..ir.intrinsics import PLACES
from ..schedule.linking import Linked, identity
from . import extended
from .formats import portable
from .types import Types, computed, elements_in, flat, identifier, shape_of

_LEVELS = "|| ; && ; | ; ^ ; & ; == != ; < <= > >= ; << >> ; + - ; * / %".split(";")
_PRECEDENCE = {op: level for level, ops in enumerate(_LEVELS) for op in ops.split()}
_ESCAPES = {b: f"\\{b:03o}" for b in range(256) if not 32 <= b < 127 or chr(b) in '"\\?'}
_ESCAPES[ord("\n")] = "\\n"


class Binding(NamedTuple):
    """`text` designates a variable; for an array, it points to the first innermost element."""

    text: str
    shared: bool = False  # by the threads of the team: only one of them may write it
    origin: tuple[ir.Expr, ir.Expr] | None = None  # it is their sum; see kernels/addresses.py
    definition: ir.Expr | None = None  # what it equals, for the same purpose
    small: bool = False  # its elements are near enough for offsets of 32 bits
    tested: bool = False  # for its alignment, by the code around
    spread: bool = False  # its elements lie a warp apart, between those of the other threads


class Bindings(ChainMap[object, Binding]):
    def __getitem__(self, key: object) -> Binding:
        """`ChainMap` would catch an exception for each scope that lacks the key."""
        for names in self.maps:
            if key in names:
                return names[key]
        raise KeyError(key)


@dataclass
class Module:
    """What the functions of one generated file share."""

    linked: Linked
    types: Types = field(default_factory=Types)
    tables: list[str] = field(default_factory=list)
    called: dict[ir.Routine, str] = field(default_factory=dict)
    warnings: list[Diagnostic] = field(default_factory=list)

    def function(self, routine: ir.Routine) -> str:
        return self.called.setdefault(routine, f"{identifier(routine.name)}_f{len(self.called)}")


def quoted(text: str | bytes) -> str:
    data = text.encode(errors="surrogateescape") if isinstance(text, str) else text
    return '"' + data.decode("latin-1").translate(_ESCAPES) + '"'


class Expressions:
    def __init__(self, module: Module) -> None:
        self.module, self.types = module, module.types
        # By a variable's identity, or by the member expression that a private copy stands for.
        self.bindings = Bindings()
        self.team = "acc_team"
        self._taken: dict[str, int] = {}

    def fresh(self, name: str) -> str:
        name = identifier(name)
        while name in self._taken:
            self._taken[name] += 1
            if f"{name}_{self._taken[name]}" not in self._taken:
                name = f"{name}_{self._taken[name]}"
        self._taken[name] = 1
        return name

    def bind(self, var: ir.Var, text: str, shared: bool = False) -> None:
        self.bindings[identity(var)] = Binding(text, shared)

    @contextmanager
    def scope(self, names: dict[object, Binding] | None = None) -> Iterator[None]:
        self.bindings.maps.insert(0, {} if names is None else names)
        try:
            yield
        finally:
            del self.bindings.maps[0]

    # ---- Values ----

    def value(self, expr: ir.Expr) -> str:
        """Text that can stand wherever an argument can."""
        match expr:
            case ir.Binary() if expr.op != ",":
                return self._binary(expr)
            case ir.Conditional(test, then, otherwise):
                a, b = (self.converted(e, computed(expr.type)) for e in (then, otherwise))
                return f"{self.truth(test)} ? {a} : {b}"
            case ir.Assign() if computed(expr.type) == expr.type:
                return self.assignment(expr, used=True)
        return self.operand(expr)

    def operand(self, expr: ir.Expr) -> str:
        """Text that can stand beside any operator."""
        match expr:
            case ir.Ref() | ir.Index() | ir.Member():
                text = self.place(expr)
                return self._as(text, expr.type) if ir.bits_of(expr) else text
            case ir.Const():
                return self._constant(expr.value, computed(expr.type))
            case ir.Binary() if expr.op != ",":
                return f"({self._binary(expr)})"
            case ir.Cast():
                return self.converted(expr.operand, computed(expr.type))
            case ir.Bound():
                return self.bound(expr.view, expr.dim, expr.which)
            case ir.String(text):
                return self._as(quoted(text), expr.type)
            case ir.Unary("!", operand):
                return f"(!{self.truth(operand)})"
            case ir.Unary(op, operand):
                return f"({op}{self.operand(operand)})"
            case ir.Binary(",", left, right):
                return f"((void)({self.effect(left)}), {self.value(right)})"
            case ir.Assign() if computed(expr.type) != expr.type:
                return self._as(f"({self.assignment(expr, used=True)})", computed(expr.type))
            case ir.AddressOf(operand):
                return self.address(operand)
            case ir.MakeView():
                return self._view(expr)
            case ir.Aggregate():
                return self._aggregate(expr)
            case ir.Call():
                return self._call(expr)
            case ir.Intrinsic():
                return self.intrinsic(expr)
        return f"({self.value(expr)})"

    def effect(self, expr: ir.Expr) -> str:
        return (
            self.assignment(expr, used=False) if isinstance(expr, ir.Assign) else self.value(expr)
        )

    def truth(self, expr: ir.Expr) -> str:
        text = self.operand(expr)
        return self._as(text, ir.BOOL) if ir.is_complex(expr.type) else text

    def condition(self, expr: ir.Expr) -> str:
        return self.truth(expr) if ir.is_complex(expr.type) else self.value(expr)

    def _as(self, text: str, type: ir.Type) -> str:
        return f"(({self.types.name(type)}){text})"

    def converted(self, expr: ir.Expr, type: ir.Type) -> str:
        source, text = computed(expr.type), self.operand(expr)
        if self.types.name(source) == self.types.name(type):
            return text
        if isinstance(type, ir.View):
            first = self._as(f"{text}.first", ir.Pointer(type.element))
            maker = "descriptor" if type.descriptor else "view"
            return f"acc::{maker}<{shape_of(type)}>({first}, {text})"
        if isinstance(type, ir.Struct):
            return f"acc::bit_cast<{self.types.name(type)}>({text})"
        if ir.is_complex(source) and not ir.is_complex(type) and type not in (ir.BOOL, ir.VOID):
            text += ".re"
        if isinstance(source, ir.Pointer) and ir.is_integer(type) and type != ir.BOOL:
            text = self._as(text, ir.LONG)
        return self._as(text, type)

    def stored(self, expr: ir.Expr, type: ir.Type) -> str:
        """`expr` where C++ converts plain numbers by itself."""
        plain = all(isinstance(t, ir.Scalar) and not ir.is_complex(t) for t in (expr.type, type))
        same = self.types.name(expr.type) == self.types.name(type)
        return self.value(expr) if plain or same else self.converted(expr, type)

    def _constant(self, number: int | float | Fraction | complex, type: ir.Type) -> str:
        if not isinstance(type, ir.Scalar):
            name = self.types.name(type)
            return f"{name}{{}}" if isinstance(type, ir.View | ir.Struct) else f"(({name}){number})"
        if type.kind == "complex":
            part = ir.Scalar("float", type.size // 2)
            re, im = (self._constant(x, part) for x in (number.real, number.imag))
            return f"{self.types.name(type)}({re}, {im})"
        if type == ir.LONG_DOUBLE:
            name = self.types.name(type)
            if isinstance(number, float):
                return f"{name}({self._constant(number, ir.DOUBLE)})"
            return extended.constant(Fraction(number.real))
        if type.kind == "float":
            real = float(number.real)
            if not math.isfinite(real) or (type.size == 4 and abs(real) > 3.5e38):
                (bits,) = struct.unpack("Q", struct.pack("d", real))
                return self._as(f"acc::bit_cast<double>({bits:#x}ULL)", type)
            text = f"{real!r}f" if type.size == 4 else repr(real)
        else:
            whole = ir.wrap(int(number.real), type)
            suffix = "U" if type.kind == "uint" and type.size >= 4 else ""
            suffix += "LL" if type.size == 8 else ""
            least = type.size >= 4 and whole == -(1 << 8 * type.size - 1)
            text = f"{whole + 1}{suffix} - 1" if least else f"{whole}{suffix}"
            if type.size < 4:
                return self._as(text, type)
        return f"({text})" if text[0] == "-" else text

    def _binary(self, expr: ir.Binary) -> str:
        op, right = expr.op, expr.right
        left: ir.Expr = expr.left
        if op not in ("&&", "||") and not _is_plain(expr) and (text := self._unusual(expr)):
            return text
        # A long sum leans left, and must not cost a level of recursion for each term.
        rest = []
        while True:
            tighter = _is_plain(right) and _PRECEDENCE[right.op] > _PRECEDENCE[op]
            rest.append(f"{op} {self.value(right) if tighter else self.truth(right)}")
            if not _is_plain(left) or _PRECEDENCE[left.op] < _PRECEDENCE[op]:
                break
            op, right, left = left.op, left.right, left.left
        return " ".join([self.truth(left), *reversed(rest)])

    def _unusual(self, expr: ir.Binary) -> str | None:
        """An operation on complex numbers or on pointers."""
        op, left, right = expr.op, expr.left, expr.right
        if ir.is_complex(left.type) or ir.is_complex(right.type):
            sizes = [ir.align_of(e.type) for e in (left, right) if not ir.is_integer(e.type)]
            whole, part = ir.Scalar("complex", 2 * max(sizes)), ir.Scalar("float", max(sizes))
            a = self.converted(left, part if op == "*" and not ir.is_complex(left.type) else whole)
            b = self.converted(
                right, part if op in "*/" and not ir.is_complex(right.type) else whole
            )
            return f"{a} {op} {b}"
        pointers = [t for e in (left, right) if isinstance(t := computed(e.type), ir.Pointer)]
        if pointers:
            a, b = (self.converted(e, ir.Pointer(ir.CHAR)) for e in (left, right))
            size = ir.size_of(pointers[0].to) or ir.integer(1)
            return f"({a} - {b}) / {self.operand(size)}" if op == "-" else f"{a} {op} {b}"
        return None

    def assignment(self, expr: ir.Assign, used: bool) -> str:
        target, op, type = self.place(expr.target), expr.op, expr.target.type
        if isinstance(type, ir.Array):
            return f"acc::memmove({target}, {self.value(expr.value)}, {self.bytes_of(type)})"
        if op is None:
            return f"{target} = {self.stored(expr.value, type)}"
        value = expr.value
        if isinstance(type, ir.Pointer):
            value = ir.binary("*", value, elements_in(type.to) or 1)
        special = ir.is_complex(type) or ir.is_complex(value.type) or type == ir.Pointer(ir.VOID)
        if not special and not (expr.yields_old and used):
            return f"{target} {op}= {self.value(value)}"
        old, by = ir.Var("old", type), ir.Var("by", computed(value.type))
        with self.scope():
            self.bind(old, "acc_old")
            self.bind(by, "acc_by")
            if isinstance(type, ir.Pointer):
                walker = ir.Pointer(ir.CHAR) if type.to == ir.VOID else type
                new = self._as(f"({self._as('acc_old', walker)} {op} acc_by)", type)
            else:
                operands = [t for t in (type, value.type) if isinstance(t, ir.Scalar)]
                result = max(operands, key=lambda t: (ir.is_complex(t), t.kind == "float", t.size))
                if special:
                    widest = max(ir.align_of(t) for t in operands if not ir.is_integer(t))
                    result = ir.Scalar("complex", 2 * widest)
                new = self.stored(ir.Binary(op, ir.ref(old), ir.ref(by), type=result), type)
        body = f"{self.types.name(type)} acc_old = acc_place; acc_place = {new};"
        result_text = "acc_old" if expr.yields_old else "acc_place"
        head = f"[](auto &&acc_place, auto acc_by) -> {self.types.name(type)}"
        # In parentheses, because it may be a subscript and `[[` starts an attribute.
        return f"({head} {{ {body} return {result_text}; }})({target}, {self.value(value)})"

    def bytes_of(self, type: ir.Type) -> str:
        return self.value(ir.size_of(type) or ir.integer(0))

    # ---- Places ----

    def place(self, expr: ir.Expr) -> str:
        match expr:
            case ir.Ref():
                return self.bindings[identity(expr.var)].text
            case ir.Member() if binding := self.bindings.get(expr):
                return binding.text
            case ir.Member(base, name):
                return self.member(self.place(base), base.type, name)
            case ir.Index() if isinstance(expr.type, ir.Array):
                return f"({self.start_of(expr)} + {self.operand(self.offset_of(expr))})"
            case ir.Index():
                return self.element(expr)
        return self.operand(expr)

    def member(self, base: str, type: ir.Type, name: str) -> str:
        if not isinstance(type, ir.Struct):
            return f"{base}.{name}"
        if member := self.types.members(type).get(name):
            return f"{base}.{member}"
        found = next(f for f in type.fields if f.name == name)
        start = f"((char *)acc::temporary({base}) + {found.offset})"
        if found.bits:
            first, width = found.bits
            return f"acc::Bits<{self.types.name(found.type)}>({start}, {first}, {width})"
        pointer = self._as(start, ir.Pointer(flat(found.type)))
        return pointer if isinstance(found.type, ir.Array) else f"(*{pointer})"

    def element(self, index: ir.Index) -> str:
        return f"{self.start_of(index)}[{self.value(self.offset_of(index))}]"

    def start_of(self, expr: ir.Index) -> str:
        """The pointer that is subscripted."""
        first = self.operand(expr.base)
        if isinstance(expr.base.type, ir.View):
            return f"{first}.first"
        return self._as(first, ir.Pointer(ir.CHAR)) if flat(expr.type) == ir.VOID else first

    def offset_of(self, expr: ir.Index) -> ir.Expr:
        """How many innermost elements after that pointer the element lies."""
        base, type, offset = expr.base, expr.base.type, expr.subscripts[0]
        if isinstance(type, ir.View):
            offset = ir.integer(0)
            for dim, subscript in enumerate(expr.subscripts):
                step = ir.binary("-", subscript, ir.Bound(base, dim, "lower"))
                if dim or not type.contiguous:
                    step = ir.binary("*", step, ir.Bound(base, dim, "stride"))
                offset = ir.binary("+", offset, step)
        elif isinstance(type, ir.Array) and (
            len(type.dims) > 1 or ir.constant_of(type.dims[0].lower) != 0
        ):
            offset = ir.integer(0)
            for bounds, subscript in reversed(list(zip(type.dims, expr.subscripts, strict=True))):
                step = ir.binary("-", ir.cast(subscript, ir.LONG), bounds.lower)
                offset = ir.binary("+", step, ir.binary("*", offset, bounds.extent or 0))
        if isinstance(expr.type, ir.Array):
            offset = ir.binary("*", offset, elements_in(expr.type) or 0)
        return offset

    def address(self, expr: ir.Expr) -> str:
        if isinstance(expr.type, ir.Array):
            return self.operand(expr)
        if not ir.is_place(expr):
            return f"acc::temporary({self.converted(expr, expr.type)})"
        text = f"(&{self.place(expr)})"
        return self._as(text, ir.Pointer(ir.VOID)) if expr.type == ir.VOID else text

    def bound(self, view: ir.Expr, dim: int, which: str) -> str:
        return f"{self.operand(view)}.{which}({dim})"

    # ---- Compound values ----

    def _view(self, expr: ir.MakeView) -> str:
        type = expr.type
        assert isinstance(type, ir.View)
        lists = (
            ", ".join(self.converted(e, ir.LONG) for e in bounds)
            for bounds in (expr.lowers, expr.extents, expr.strides)
        )
        first = self.converted(expr.first, ir.Pointer(type.element))
        name = self.types.name(ir.View(type.element, type.rank))
        text = f"{name}{{{first}, {', '.join(f'{{{items}}}' for items in lists)}}}"
        if type.descriptor:
            return f"acc::descriptor<{shape_of(type)}>({first}, {text})"
        return f"({text})"

    def _aggregate(self, expr: ir.Aggregate) -> str:
        type, element = expr.type, flat(expr.type)
        name = self.types.name(element)
        if not isinstance(type, ir.Array):
            steps = " ".join(self.initialization("acc_made", type, expr))
            return f"([&] {{ {name} acc_made = {{}}; {steps} return acc_made; }})()"
        length = ir.constant_of(elements_in(type)) or len(expr.items)
        if table := self.table(expr):
            return table
        steps = " ".join(self.initialization("acc_made.at", type, expr))
        made = f"acc::Values<{name}, {length}> acc_made = {{}}; {steps} return acc_made;"
        return f"acc::temporary([&] {{ {made} }}())->at"

    def table(self, expr: ir.Aggregate) -> str | None:
        """A list of plain numbers, in read-only memory."""
        type = expr.type
        if not (isinstance(type, ir.Array) and isinstance(element := type.element, ir.Scalar)):
            return None
        if ir.align_of(element) > 8 or ir.is_complex(element) or ir.free_variables(expr):
            return None
        if any(isinstance(node, ir.Call | ir.Intrinsic) for node in ir.walk(expr)):
            return None
        items = ", ".join(self.converted(item, element) for item in expr.items)
        if "acc::" in items:
            return None
        table, name = f"acc_table{len(self.module.tables)}", self.types.name(element)
        length = ir.constant_of(elements_in(type)) or len(expr.items)
        self.module.tables.append(f"ACC_TABLE {name} {table}[{length}] = {{{items}}};")
        return self._as(table, type)

    def initialization(self, place: str, type: ir.Type, value: ir.Expr) -> Iterator[str]:
        """The statements that give `value` to a place that holds zeros."""
        if isinstance(value, ir.Aggregate) and isinstance(type, ir.Struct):
            for member, item in zip(type.fields, value.items, strict=False):
                yield from self.initialization(
                    self.member(place, type, member.name), member.type, item
                )
        elif isinstance(value, ir.Aggregate) and isinstance(type, ir.Array):
            each = ir.constant_of(elements_in(type.element)) or 0
            for at, item in enumerate(value.items):
                nested = isinstance(type.element, ir.Array)
                part = f"({place} + {at * each})" if nested else f"{place}[{at}]"
                yield from self.initialization(part, type.element, item)
        elif isinstance(type, ir.Array):
            size = self.bytes_of(type)
            if isinstance(value, ir.String):
                size = f"acc::min<acc::Long>({size}, {len(value.value)})"
            yield f"acc::memcpy({place}, {self.value(value)}, {size});"
        else:
            yield f"{place} = {self.stored(value, type)};"

    # ---- Calls ----

    def _call(self, call: ir.Call) -> str:
        linked = self.module.linked
        routine = linked.routines[call.name]
        args = [self.team] if linked.level(routine) else []
        for param, arg in zip(routine.params, call.args, strict=True):
            args.append(self.passed(param, arg))
        args += [self.pointer_to(ir.ref(var), var.type) for var in linked.outer_variables(routine)]
        return f"{self.module.function(routine)}({', '.join(args)})"

    def passed(self, param: ir.Var, arg: ir.Expr) -> str:
        if not param.by_reference or isinstance(param.type, ir.Array):
            if isinstance(param.type, ir.Array) and not isinstance(computed(arg.type), ir.Pointer):
                return self.pointer_to(arg, param.type)
            return self.stored(arg, param.type)
        alike = ir.size_of(arg.type) == ir.size_of(param.type) or isinstance(arg.type, ir.Array)
        if (
            ir.is_place(arg)
            and not ir.bits_of(arg)
            and (alike or isinstance(param.type, ir.Struct))
        ):
            return self.pointer_to(arg, param.type)
        return f"acc::temporary({self._as(self.converted(arg, param.type), param.type)})"

    def pointer_to(self, place: ir.Expr, type: ir.Type) -> str:
        """The address of `place`, where a value of `type` is taken to lie."""
        if isinstance(place.type, ir.View) and isinstance(type, ir.Array):
            return self._as(f"{self.operand(place)}.first", type)
        return self._as(self.address(place), ir.Pointer(flat(type)))

    def intrinsic(self, call: ir.Intrinsic) -> str:
        name, type = call.name, computed(call.type)
        if name == "first":
            return self._as(f"{self.operand(call.args[0])}.first", type)
        if name == "printf":
            call = portable(call)
        if narrowed := extended.narrowed(call, self.module.warnings):
            return self.operand(narrowed)
        if name == "pow" and type in (ir.FLOAT, ir.DOUBLE) and _is_two(call.args[1]):
            # As GCC does: the product is the exact square, rounded, and many times as fast.
            return f"acc::powi({self.converted(call.args[0], type)}, 2)"
        args = [self.value(arg) for arg in call.args]
        if name in ("printf", "fail"):
            args[0] = f"(const char *){self.operand(call.args[0])}"
        elif name in PLACES:
            args = ["ACC_GANG"]
        elif name == "bit_cast":
            name, args = f"bit_cast<{self.types.name(type)}>", [self._typed(call.args[0])]
        elif name in ("min", "max", "larger", "smaller", "modulo", "sign", "abs"):
            args = [self._typed(ir.cast(arg, type)) for arg in call.args]
            while len(args) > 2:
                args[:2] = [f"acc::{name}({args[0]}, {args[1]})"]
        elif name in ("powi", "ishft", "popcount", "clz", "ctz", "opaque"):
            args[0] = self._typed(call.args[0])
        elif name == "pow" and ir.is_complex(type):
            args = [self.converted(arg, type) for arg in call.args]
        text = f"acc::{name}({', '.join(args)})"
        keeps = call.args and computed(call.args[0].type) == type and name != "printf"
        return text if keeps or type == ir.VOID else self._as(text, type)

    def _typed(self, expr: ir.Expr) -> str:
        """The value with its exact type, for a template, which sees the type that C++ gives it."""
        if isinstance(expr.type, ir.Scalar) and isinstance(
            expr, ir.Binary | ir.Unary | ir.Conditional
        ):
            return self._as(self.operand(expr), computed(expr.type))
        return self.value(expr)


def _is_two(expr: ir.Expr) -> bool:
    number = expr.operand if isinstance(expr, ir.Cast) else expr
    return isinstance(number, ir.Const) and number.value == 2


def _is_plain(expr: ir.Expr) -> TypeGuard[ir.Binary]:
    """A binary operation on real numbers or integers."""
    if not isinstance(expr, ir.Binary) or expr.op == ",":
        return False
    a, b = expr.left.type, expr.right.type
    return isinstance(a, ir.Scalar) and isinstance(b, ir.Scalar) and a.kind != "complex" != b.kind
