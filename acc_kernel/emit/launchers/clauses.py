"""The part of a launcher that applies its directive's clauses.

For `#pragma acc enter data copyin(a[0:n])`, that is the whole launcher:

    acc_region *region = acc_rt_begin(&place, 1, ACC_SYNC);
    { static const acc_item item = {"a", ACC_COPYIN, ACC_DYNAMIC, 1, 0, 8};
      acc_rt_data(region, &item, slots + 0); }
    acc_rt_map(region);
    acc_rt_end();
"""

from __future__ import annotations

from collections.abc import Iterator

from ...ir.clause_table import KINDS, SELECT_DEVICE
from ...ir.directives import Operand
from ...ir.program import Input, Site
from ...ir.slots import OperandSlots, operand_slots, placed, slot_count
from ..expressions import quoted

_POINTER_BYTES = 8
_WITH_ACTION = [name for name, kind in KINDS.items() if kind.action]
_DEVICE_TYPES = ("nvidia", "radeon", "host", "multicore", "default", "not_host")


class Launcher:
    """Lines of C in a function that has `slots`, and soon `place` and `region`."""

    def __init__(self, site: Site, fortran: bool) -> None:
        self.site, self.directive, self.fortran = site, site.directive, fortran
        self.lines: list[str] = []
        self.offsets = dict(placed(site.inputs()))

    def slot(self, item: Input) -> str:
        return f"slots[{self.offsets[item]}]"

    def slots_of(self, operand: Operand) -> OperandSlots:
        return operand_slots("slots[{}]", self.offsets[operand], len(operand.sections))

    def argument(self, clause: str, default: str, number: int = 0) -> str:
        found = self.directive.get(clause)
        given = found.arguments[number : number + 1] if found else ()
        return self.slot(given[0]) if given else default

    def place(self, name: str, line: int, last_line: int) -> str:
        file, directive = quoted(self.directive.pos.file), quoted(self.directive.name)
        return (
            f"static const acc_place {name} = {{{file}, {line}, {last_line}, {directive}, "
            f"{int(self.fortran)}}};"
        )

    def begin(self) -> None:
        directive = self.directive
        self.lines.append(self.place("place", directive.pos.line, self.site.last_line))
        condition = self.argument("if", "1")
        if directive.get("self"):
            condition += f" && !{self.argument('self', '1')}"
        if directive.name in SELECT_DEVICE:
            self.lines += [f"if ({condition}) {call}" for call in self._control()]
            return
        queue = self.argument("async", "ACC_NOVAL") if directive.get("async") else "ACC_SYNC"
        call = f"acc_rt_begin(&place, {condition}, {queue})"
        if device := self.argument("device_num", ""):
            call = f"acc_rt_begin_on(&place, {condition}, {queue}, {device})"
        self.lines.append(f"acc_region *region = {call};")
        for clause in directive.all("wait"):
            devices = [self.slot(a) for a in clause.arguments if a.key == "devnum"]
            number = devices[0] if devices else "ACC_THIS_DEVICE"
            queues = [self.slot(a) for a in clause.arguments if a.key != "devnum"]
            for queue in queues or ["ACC_ALL_QUEUES"]:
                self.lines.append(f"acc_rt_wait(region, {number}, {queue});")

    def _control(self) -> Iterator[str]:
        number = self.argument("device_num", "ACC_THIS_DEVICE")
        queue = self.argument("default_async", "ACC_ALL_QUEUES")
        named = [word for clause in self.directive.all("device_type") for word in clause.words]
        types = ["default" if word == "*" else word.removeprefix("acc_device_") for word in named]
        for type in [t.upper() for t in types if t in _DEVICE_TYPES] if named else ["NONE"]:
            what = self.directive.name.upper()
            yield f"acc_rt_control(&place, ACC_{what}, ACC_TYPE_{type}, {number}, {queue});"

    def data(self) -> None:
        directive, name = self.directive, self.directive.name
        clauses = directive.all(*_WITH_ACTION)
        # A pointer is attached once its target is present, and detached before that goes.
        for clause in sorted(clauses, key=lambda c: {"detach": -1, "attach": 1}.get(c.name, 0)):
            flags = flags_that_hold(
                DYNAMIC=name in ("enter data", "exit data"),
                ONE_COUNT=name == "exit data" and directive.openmp,
                PERMANENT=name == "declare" and not self.site.procedure,
                FINALIZE=directive.get("finalize"),
                IF_PRESENT=directive.get("if_present"),
                ZERO="zero" in clause.words,
                ALWAYS_IN=clause.always("copies in"),
                ALWAYS_OUT=clause.always("copies out"),
            )
            for operand in clause.operands:
                self.apply(operand, KINDS[clause.name].action, flags)

    def apply(self, operand: Operand, action: str, flags: list[str]) -> None:
        indirect = sum(section.indirect << d for d, section in enumerate(operand.sections))
        flags = flags + flags_that_hold(READ_ONLY=operand.read_only)
        slots, rank = f"slots + {self.offsets[operand]}", len(operand.sections)
        self._item(operand.base, action, flags, slots, (rank, indirect, operand.pointer_size))

    def apply_implicit(
        self, name: str, clause: str, flags: list[str], values: OperandSlots, indirect: int = 0
    ) -> None:
        """Applies a clause that nobody wrote, whose slots the launcher therefore fills itself."""
        slots = f"(acc_slot[]){{{', '.join(values.flat())}}}"
        shape = len(values.sections), indirect, _POINTER_BYTES
        self._item(name, KINDS[clause].action, ["IMPLICIT", *flags], slots, shape)

    def _item(
        self, name: str, action: str, flags: list[str], slots: str, shape: tuple[int, int, int]
    ) -> None:
        """`shape` has the last fields of an `acc_item`: `rank`, `indirect` and `pointer_size`."""
        item = f"{quoted(name)}, ACC_{action}, {combined(flags)}, {', '.join(map(str, shape))}"
        self.lines.append(
            f"{{ static const acc_item item = {{{item}}}; acc_rt_data(region, &item, {slots}); }}"
        )

    def function(self) -> list[str]:
        body = (f"  {line}" for line in self.lines)
        return [f"int {self.site.symbol}(acc_slot *slots) {{", *body, "}", ""]


def flags_that_hold(**conditions: object) -> list[str]:
    """Flags go by their names in acc_abi.h, less `ACC_`."""
    return [flag for flag, holds in conditions.items() if holds]


def combined(flags: list[str]) -> str:
    return " | ".join(f"ACC_{flag}" for flag in flags) or "0"


def data_launcher(site: Site, fortran: bool) -> list[str]:
    """For any directive but a compute construct."""
    out = Launcher(site, fortran)
    name = site.directive.name
    if name == "declare" and not site.procedure:
        out.lines += [
            f"extern void {site.symbol}_slots(acc_slot *);",
            f"acc_slot own[{sum(map(slot_count, site.inputs())) + 1}] = {{0}};",
            f"{site.symbol}_slots(slots = own);",
        ]
    out.begin()
    if name not in SELECT_DEVICE:
        out.data()
        out.lines.append("acc_rt_map(region);")
        stays_open = name == "data" or (name == "declare" and site.procedure)
        out.lines.append("acc_rt_leave_open(region);" if stays_open else "acc_rt_end();")
    out.lines.append("return 1;")
    return out.function()
