"""Expressions that a launcher evaluates on the host, from the slots of their variables.

With `s` in slot 4, `s.n` becomes `(*(int *)((slots + 4)[0] + 8))` if `n` lies 8 bytes into `s`. So
a launcher needs no declaration of the user's types.
"""

from __future__ import annotations

from ... import ir
from ...ir.slots import capture_slots
from ...schedule.linking import identity
from ..expressions import Expressions, Module


class HostExpressions(Expressions):
    """What `LauncherValues` gives, as C."""

    def __init__(self, module: Module) -> None:
        super().__init__(module)
        self.slots: dict[object, str] = {}  # where each variable's slots start

    def bind_as(self, var: ir.Var, number: str) -> None:
        """The variable stands for this C expression, converted to the variable's type."""
        self.bind(var, f"(({self.types.name(var.type)}){number})")

    def bound(self, view: ir.Expr, dim: int, which: str) -> str:
        assert isinstance(view, ir.Ref) and isinstance(view.type, ir.View)
        slots = capture_slots(self.slots[identity(view.var)] + "[{}]", 0, view.type.rank)
        value = getattr(slots.dimensions[dim], which)
        if which == "stride":
            return f"({value} / {self.operand(ir.size_of(view.type.element) or ir.integer(1))})"
        return f"acc_max({value}, 0)" if which == "extent" else value

    def place(self, expr: ir.Expr) -> str:
        if isinstance(expr, ir.Ref) and (binding := self.bindings.get(identity(expr.var))):
            return binding.text
        return f"(*({self.types.name(expr.type)} *){self.location(expr)})"

    def location(self, expr: ir.Expr) -> str:
        """Its address on the host, as an integer."""
        match expr:
            case ir.Member(base, name) if field := ir.field_of(base.type, name):
                return f"({self.location(base)} + {field.offset})"
            case ir.Index(base, (subscript,)):
                first = self.location(base)
                if isinstance(base.type, ir.Pointer):
                    first = f"*(acc_slot *){first}"
                return f"({first} + {self.operand(subscript)} * {self.bytes_of(expr.type)})"
        assert isinstance(expr, ir.Ref)
        return f"{self.slots[identity(expr.var)]}[0]"

    def intrinsic(self, call: ir.Intrinsic) -> str:
        text = self.value(call.args[-1])
        for arg in call.args[:-1]:
            text = f"acc_{call.name}({self.value(arg)}, {text})"
        return f"acc_abs({text})" if call.name == "abs" else text
