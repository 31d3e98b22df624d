"""The part of a launcher that finds the device's counterpart of each variable.

Each variable gets an array of words, which kernels take as they are. What goes into it depends on
the variable's mode (`schedule/variables.py`). For `a[i] = x`, the bytes of the scalar `x` are
copied into its words at once, and `acc_rt_map` stores the device's address for `a` in those of `a`.
"""

from __future__ import annotations

from ... import ir
from ...analysis.memory.coverage import coverage, is_read_first
from ...schedule.linking import identity
from ...schedule.variables import Variable
from ..expressions import quoted
from ..kernels.privates import element_type, span_of
from ..kernels.writers import words_of
from .clauses import flags_that_hold
from .compute import ComputeLauncher
from .members import outermost
from .reach import reach_of


class Mapper(ComputeLauncher):
    def map_variables(self) -> None:
        for number, (key, variable) in enumerate(self.region.variables.items()):
            if variable.mode != "unused":
                words = self.words[variable] = f"value{number}"
                self.lines.append(
                    f"acc_slot {words}[{word_count(variable) + words_of_cell(variable)}] = "
                    f"{{0}};  /* {quoted(variable.var.name)} */"
                )
                self._map(variable, self.host.slots.get(key, ""), words)
        self.lines += [*map(self.assumption, self.assumed), "acc_rt_map(region);"]
        self.lines += self.once_mapped

    def _map(self, variable: Variable, slots: str, words: str) -> None:
        var, mode, name = variable.var, variable.mode, quoted(variable.var.name)
        size, host = self.size_of(var.type), f"(void *){slots}[0]"
        if mode == "answer":
            self.lines.append(f"bool {words}_host = 0;")
            self.host.bind(var, f"{words}_host")
        elif mode == "scratch":
            initial = "0"
            if variable.source:
                self._address(variable, slots, f"({words} + 1)")
                initial = f"{words} + 1"
            self.once_mapped.append(
                f"{words}[0] = (acc_slot)acc_rt_scratch(region, {name}, {initial}, {size});"
            )
        elif mode == "snapshot":
            self._snapshot(variable, slots, words)
        elif variable.is_address:
            self._address(variable, slots, words)
        elif mode == "memory":
            self._use(variable, f"{slots}[0]", words, slots)
        elif mode == "result":
            flags = flags_that_hold(READS=True, WRITES=True, UNNAMED=not variable.clause)
            flags += flags_that_hold(READS_FIRST=is_read_first(var, self.region.facts.run))
            use = self.description(variable, flags)
            self.once_mapped.append(
                f"if ({slots}[0]) {{ {use} {words}[0] = (acc_slot)acc_rt_result(region, &use, "
                f"{host}, {size}); }}"
            )
        elif self.is_given(variable):
            self.lines.append(f"{words}[0] = {slots}[0];")
        else:
            self.lines.append(f"if ({slots}[0]) __builtin_memcpy({words}, {host}, {size});")
            if self.region.schedules.settings.check == "all" and variable.is_number:
                self._check_scalar(variable, host)
            if mode == "either":
                self.once_mapped.append(
                    f"{words}[{words_of(var.type)}] = acc_device_copy(region, {host}, {size});"
                )

    def _check_scalar(self, variable: Variable, host: str) -> None:
        """No access of the kernel's checked version shows a value that it is handed."""
        if not variable.writes or is_read_first(variable.var, self.region.facts.run):
            use = self.description(variable, flags_that_hold(READS=True, READS_FIRST=True))
            either = int(variable.mode == "either")
            self.once_mapped.append(
                f"{{ {use} acc_rt_check_scalar(region, &use, {host}, {either}); }}"
            )

    def _base(self, variable: Variable, slots: str, words: str) -> str:
        """The host's address in a pointer or view. A view's bounds go into `words`."""
        type = variable.var.type
        if isinstance(type, ir.View):
            name, size = quoted(variable.var.name), self.size_of(type.element)
            self.lines.append(f"acc_view(&place, {name}, {slots}, {type.rank}, {size}, {words});")
        is_stored = isinstance(type, ir.Pointer) and not self.is_given(variable)
        return f"({slots}[0] ? *(acc_slot *){slots}[0] : 0)" if is_stored else f"{slots}[0]"

    def _address(self, variable: Variable, slots: str, words: str) -> None:
        base = self._base(variable, slots, words)
        # With every check on, the order of work on the program's own device memory is followed.
        if variable.clause == "deviceptr" and self.region.schedules.settings.check != "all":
            self.lines.append(f"{words}[0] = {base};")
        else:
            self._use(variable, base, words, slots)

    def _snapshot(self, variable: Variable, slots: str, words: str) -> None:
        var = variable.var
        copy = next(c for c in self.region.kernels[0].copies if identity(c.var) == identity(var))
        base, steps = self._base(variable, slots, words), f"range.last = {self.size_of(var.type)};"
        if isinstance(var.type, ir.View):
            size = self.size_of(var.type.element)
            steps = f"acc_view_bytes({slots}, {var.type.rank}, {size}, &range);"
        elif copy.is_array:
            first, count = (self.known(e, hint=True) for e in span_of(copy))
            size = self.size_of(element_type(copy))
            steps = f"range = acc_elements({first}, {first} + {count} - 1, {size});"
        made = (
            f"acc_rt_scratch(region, {quoted(var.name)}, (char *){base} + range.first, "
            "range.last - range.first)"
        )
        self.lines.append(
            f"if ({base}) {{ acc_bytes range = {{0}}; {steps} {words}[0] = (acc_slot){made} "
            f"- range.first; }}"
        )

    def _use(self, variable: Variable, base: str, words: str, slots: str) -> None:
        flags = flags_that_hold(READS=variable.reads, WRITES=variable.writes)
        own = (a for a in self.region.facts.run.accesses if a.place.root is variable.var)
        first = next(own, None)
        replaced = variable.is_address and first and first.is_scalar and first.writes
        if not flags or replaced or variable.clause in ("no_create", "deviceptr"):
            flags.append("TOLERATED")
        elif variable.implicit == "present":
            flags.append("REQUIRED")
        elif variable.clause != "present":
            is_changed = variable.writes and not variable.var.constant
            flags += flags_that_hold(MAP_IN=True, MAP_OUT=variable.implicit == "copy" or is_changed)
        if not variable.clause and variable not in self.implied:
            flags.append("UNNAMED")
        extent = self.region.extent(variable)
        steps, more = reach_of(self, variable, extent, slots)
        if isinstance(type := variable.var.type, ir.View):
            steps += f" reach.layout = acc_view_layout({slots}, {type.rank});"
        accesses = self.region.facts.by_root.get(variable.var, [])
        covered = coverage(variable.var, accesses, bool(extent and extent.exact))
        more += [name.upper() for name, holds in covered._asdict().items() if holds]
        self.lines.append(
            f"{{ {self.description(variable, flags + more)} acc_reach reach = {{0}}; "
            f"{steps} acc_rt_use(region, &use, {base}, &reach, {words}); }}"
        )
        if variable.clause is None:
            dot = "%" if self.fortran else "."
            selector = "->" if variable.is_address and not self.fortran else dot
            for offset, size, path in outermost(variable.var, accesses):
                name = quoted(variable.var.name + selector + dot.join(path))
                self.once_mapped.append(f"acc_rt_member(region, {base}, {name}, {offset}, {size});")


def word_count(variable: Variable) -> int:
    """How many of its words a kernel takes."""
    if variable.mode == "either":
        return words_of(variable.var.type) + 1  # the last is the address of the device's copy
    if variable.mode == "value" or (variable.mode == "snapshot" and variable.is_address):
        return words_of(variable.var.type)
    return 1


def words_of_cell(variable: Variable) -> int:
    """A pointer that one kernel changes for the next has its first value after its address."""
    return words_of(variable.var.type) if variable.mode == "scratch" and variable.source else 0
