"""The text of one device function as it grows, and the storage of its variables."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from ... import ir
from ...diagnostics import Pos
from ...schedule.linking import identity
from ...schedule.memory import array_of, is_only_subscripted
from ...schedule.plan import LOCAL_BYTES, WARP
from ...schedule.tallies import MOST_BYTES
from ..expressions import Binding, Expressions, Module
from ..types import elements_in, flat
from . import addresses

if TYPE_CHECKING:
    from ...schedule.launcher_values import LauncherValues
    from ...schedule.regions import Schedules

Owner = Literal["gang", "worker", "thread"]

_SHARED_BYTES = 32768  # of the 48 KiB that a block may declare; the rest is for the runtime


@dataclass(frozen=True)
class Scratch:
    """Device memory that the launcher provides, with `bytes` for each owner."""

    owner: Owner
    bytes: ir.Expr
    spread: bool = False  # see `Binding`


class Function(Expressions):
    """The code being written runs for each `owner`: in all its threads if `together`, or in one."""

    body: ir.Block  # of the whole kernel or routine

    def __init__(
        self, module: Module, schedules: Schedules, host: LauncherValues | None = None
    ) -> None:
        super().__init__(module)
        self.schedules, self.host = schedules, host
        self.effects, self.traffic = module.linked.effects, schedules.traffic
        self.on_gpu = schedules.settings.device == "gpu"
        self.is_tuned = self.on_gpu and not schedules.settings.conventional
        self.splits_addresses = self.is_tuned
        self.lines: list[tuple[str, Pos | None]] = []
        self.pos: Pos | None = None
        self.owner: Owner = "gang"
        self.together = False
        self.scratch: list[Scratch] = []
        self.tallies: dict[object, str] = {}  # the gang's copies of tables, by their identities
        self.scratchpad: dict[ir.Var, range] = {}  # see `Kernel`
        self.pooled: dict[ir.Stmt, ir.Atomic] = {}  # see `Nest`
        self.if_apart: dict[ir.Var, str] = {}  # the addresses to use once the launcher says so
        self.small: tuple[ir.Var, ...] = ()  # the arrays that it then vouches for; see `Kernel`
        self.uses_heap = False
        self.met = True  # nothing has happened since the team's last barrier
        self.shared_bytes = 0
        self._depth = 0

    def line(self, text: str) -> None:
        self.lines.append(("  " * min(self._depth, 30) + text, self.pos))
        self.met = False

    def comment(self, text: str) -> None:
        """Kernels are cached by their text, so a comment must not name a line of the source."""
        met = self.met
        self.line(f"// {text}")
        self.met = met

    @contextmanager
    def braces(self, head: str = "", tail: str = "") -> Iterator[None]:
        met = self.met and not head
        self.line(f"{head} {{".lstrip())
        self._depth += 1
        self.met = met
        with self.scope():
            yield
        self._depth -= 1
        met = self.met and not head
        self.line(f"}}{tail}")
        self.met = met

    @contextmanager
    def run_by(self, owner: Owner, together: bool, team: str | None = None) -> Iterator[None]:
        before = self.owner, self.together, self.team
        self.owner, self.together, self.team = owner, together, team or self.team
        yield
        self.owner, self.together, self.team = before

    def barrier(self) -> None:
        if self.together and not self.met:
            self.line(f"{self.team}.sync();")
            self.met = True

    @contextmanager
    def alone(self) -> Iterator[None]:
        """What is written inside is done by the team's first thread, on behalf of all."""
        if not self.together:
            yield
            return
        self.barrier()
        with self.braces(f"if ({self.team}.rank == 0)"), self.run_by(self.owner, False):
            yield
        self.barrier()

    def element(self, index: ir.Index) -> str:
        return (self.splits_addresses and addresses.element(self, index)) or super().element(index)

    def offset_of(self, expr: ir.Index) -> ir.Expr:
        offset, var = super().offset_of(expr), array_of(expr)
        if var and self.bindings[identity(var)].spread:
            return ir.binary("*", ir.cast(offset, ir.LONG), WARP)
        return offset

    def can_spread(self, var: ir.Var, scope: ir.Stmt) -> bool:
        """Whether an array that is being made is a thread's own, and may be spread."""
        is_own = self.is_tuned and self.owner == "thread" and not self.together
        return is_own and is_only_subscripted(var, scope, self.module.linked)

    def own_array(self, var: ir.Var, name: str, length: ir.Expr) -> Binding:
        """Storage for an array that can be spread."""
        element = flat(ir.element_of(var.type))
        if var not in self.scratchpad:
            return self.array(name, element, length, spread=True)
        name, type = self.fresh(name), self.types.name(element)
        place = f"{self.scratchpad[var].start}, {sum(map(len, self.scratchpad.values()))}"
        self.line(f"{type} *{name};")
        self.line(f"{name} = acc::scratchpad<{type}>({self.team}, {place});")
        return Binding(name, True, spread=True)

    def move(self, var: ir.Var, address: str) -> None:
        """From here on, reaches an array's elements through another pointer to them."""
        binding = self.bindings[identity(var)]
        if isinstance(var.type, ir.View):
            self.renew(var, f"acc::moved({binding.text}, {address})")
        else:
            self.bindings[identity(var)] = binding._replace(text=address)

    def renew(self, var: ir.Var, value: str) -> None:
        """From here on, uses an equal value of which the compiler knows more."""
        name = self.fresh(var.name)
        self.line(f"const auto {name} = {value};")
        self.bindings[identity(var)] = self.bindings[identity(var)]._replace(text=name)

    def is_shared(self, var: ir.Var) -> bool:
        binding = self.bindings.get(identity(var))
        return binding is not None and binding.shared

    def constant(self, name: str, value: ir.Expr | str) -> ir.Expr:
        """A 64-bit value that is worked out once, here."""
        if not isinstance(value, str) and ir.constant_of(value) is not None:
            return value
        var, name = ir.Var(name, ir.LONG), self.fresh(name)
        met = self.met and (isinstance(value, str) or not self.effects(value).reads_through)
        met = met and (
            isinstance(value, str) or not any(map(self.is_shared, ir.free_variables(value)))
        )
        self.line(
            f"const acc::Long {name} = {value if isinstance(value, str) else self.value(value)};"
        )
        self.met = met
        self.bind(var, name)
        return ir.ref(var)

    def variable(self, name: str, type: ir.Type, shared: bool) -> Binding:
        """Storage for a variable. Nothing is initialised here, so that a `goto` may pass it."""
        if isinstance(type, ir.Array):
            return self.array(name, flat(type), elements_in(type) or ir.integer(0))
        if shared and self.together:
            return Binding(f"{self.array(name, type, ir.integer(1)).text}[0]", True)
        name, met = self.fresh(name), self.met
        self.line(f"{self.types.declaration(type, name)};")
        self.met = met
        return Binding(name)

    def needs_sharing(self, var: ir.Var, scope: ir.Stmt) -> bool:
        """Whether the threads cannot each keep a copy of it."""
        return self.together and (
            var in self.traffic(scope).scattered or var in self.effects(scope).escapes
        )

    def array(self, name: str, element: ir.Type, length: ir.Expr, spread: bool = False) -> Binding:
        """With `spread`, an array in the device's memory is laid out for coalesced access."""
        name, type = self.fresh(name), self.types.name(element)
        size = ir.binary("*", ir.cast(length, ir.LONG), ir.size_of(element) or 0)
        fixed, in_kernel = ir.constant_of(size), self.host is not None
        if fixed is not None:
            declaration = f"{type} {name}[{max(ir.constant_of(length) or 1, 1)}];"
            if not self.together and (fixed <= LOCAL_BYTES or not in_kernel):
                self.line(declaration)
                return Binding(name)
            if in_kernel and self.owner == "gang" and self.shared_bytes + fixed <= _SHARED_BYTES:
                self.shared_bytes += fixed
                self.line(f"ACC_SHARED {declaration}")
                return Binding(name, True)
        if self.host and (known := self.host.value(size)):
            number = len(self.scratch)
            self.scratch.append(Scratch(self.owner, known, spread))
            if spread:
                self.line(f"{type} *{name};")
                memory = f"acc_scratch{number}, args.acc_scratch{number}_bytes"
                self.line(f"{name} = acc::spread<{type}>({self.team}, {memory});")
                return Binding(name, True, spread=True)
            owner = f"acc::{self.owner}_number({self.team})"
            start = f"args.acc_scratch{number} + {owner} * args.acc_scratch{number}_bytes"
        else:
            self.uses_heap = True
            kind, team = ("TeamHeap", f", {self.team}") if self.together else ("Heap", "")
            self.line(f"acc::{kind} acc_heap_{name}{{{self.converted(size, ir.LONG)}{team}}};")
            start = f"acc_heap_{name}.start"
        self.line(f"{type} *{name};")
        self.line(f"{name} = ({type} *)({start});")
        return Binding(name, True)

    def pool(self, name: str, element: ir.Type, length: ir.Expr) -> str:
        """A gang's `acc::Pool`, which is in shared memory if it turns out to be short enough."""
        fixed, name, size = ir.constant_of(length), self.fresh(name), ir.bytes_in(element) or 1
        room = min(MOST_BYTES, _SHARED_BYTES - self.shared_bytes) // size
        if fixed is not None:
            room = min(room, WARP * (fixed | 1) + 1) if fixed < room else 0
        near = self.array(f"{name}_near", element, ir.integer(room)).text if room else "nullptr"
        far = (
            "nullptr"
            if room and fixed is not None
            else self.array(f"{name}_far", element, length).text
        )
        arguments = ", ".join([near, str(room), far, self.value(length)])
        self.line(f"const acc::Pool<{self.types.name(element)}> {name}({arguments});")
        return name

    @contextmanager
    def each_element(self, count: ir.Expr, shared_out: bool) -> Iterator[str]:
        """A loop over `count` elements, which the team shares out if `shared_out`."""
        at = self.fresh("at")
        first, step = (
            (f"{self.team}.rank", f"{self.team}.size")
            if shared_out and self.together
            else ("0", "1")
        )
        with self.braces(
            f"for (acc::Long {at} = {first}; {at} < {self.operand(count)}; {at} += {step})"
        ):
            yield at
