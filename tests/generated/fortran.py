"""Prints programs as Fortran."""

from .model import Alias, Call, every
from .printing import Printer, indented

TYPES = {"int": "integer(4)", "long": "integer(8)", "float": "real(4)", "double": "real(8)"}
OPERATORS = {"&&": ".and.", "||": ".or.", "!=": "/="}
PAIR = """\
  type pair_{name}
    {type} :: m0, m1
  end type
"""
HELPERS = """\
subroutine fill_{name}(to, rows, columns, salt, least)
  integer :: rows, columns, salt, least, k
  {type} :: to(0:*)
  do k = 0, rows * columns - 1
    to(k) = mod(5 * (k / columns) + 3 * mod(k, columns) + salt, 11) + least
  end do
end subroutine
subroutine show_{name}(name, from, count)
  character(*) :: name
  integer :: count
  {type} :: from(count)
  print '(a, *(1x, i0))', name, int(from, 8)
end subroutine

"""


class FortranPrinter(Printer):
    sentinel = "!$acc"

    @staticmethod
    def file(printers, procedures):
        used = sorted({array.type for each in printers for array in each.program.arrays})
        pairs, helpers = (
            "".join(text.format(name=name, type=TYPES[name]) for name in used)
            for text in (PAIR, HELPERS)
        )
        head = f"module cases\n  implicit none\n{pairs}contains\n{helpers}"
        main = ["end module", "", "program main", "  use cases"]
        for each in printers:
            values = ", ".join(map(str, each.passed.values()))
            main += [f"  print '(a)', 'case {each.number}'", f"  call case{each.number}({values})"]
        return head.splitlines(), [*main, "end program"]

    def procedures(self):
        arrays = self.program.arrays
        declarations = [self.declaration(array) for array in arrays]
        before = [
            f"allocate({array.name}({self.bounds(array.name, self.length(array.name))}))"
            for array in arrays
            if array.storage == "heap"
        ]
        for array in arrays:
            rows, columns = [*self.shapes[array.name], 1][:2]
            parts = [(array.name, columns, array.salt)]
            if array.has_members:
                parts = [(f"{array.name}%m{k}", 1, array.salt + 3 * k) for k in (0, 1)]
            for part, width, salt in parts:
                before += [
                    f"call fill_{array.type}({part}, {rows}, {width}, {salt}, {array.least})"
                ]
        case = self.procedure(f"case{self.number}", [], declarations, self.program.body, before)
        return self.callee + case

    def procedure(self, name, arguments, declarations, body, before=()):
        calls = every(Call, body)
        own = () if calls else body
        scalars, counters = self.variables(own)
        if self.passed:
            lines = [f"integer, intent(in) :: {', '.join(self.passed)}"]
        else:
            lines = [f"integer, parameter :: {n} = {v}" for n, v in self.parameters.items()]
        lines += declarations
        lines += [f"{TYPES.get(each.type, 'logical')} :: {each.name}" for each in scalars]
        if counters:
            lines.append(f"{TYPES[self.program.counter_type]} :: {', '.join(counters)}")
        for view in (view for alias in every(Alias, own) for view in alias.views):
            if view.form == "pointer":
                lines.append(f"{self.type_of(view.name)}, pointer :: {view.name}(:)")
        for scalar in scalars:
            truth = ".true." if scalar.initial else ".false."
            lines.append(f"{scalar.name} = {truth if scalar.type == 'flag' else scalar.initial}")
        lines += [*before, *self.block(body)]
        head = f"subroutine {name}({', '.join([*arguments, *self.passed])})"
        return [head, *indented(lines), "end subroutine", ""]

    def type_of(self, name):
        return TYPES[self.array_behind(name).type]

    def target(self, name):
        """The attribute that an array needs if a pointer, or an argument that aliases, names it."""
        views = [view for view in self.views.values() if view.base == name]
        own = [self.views[name]] if name in self.views else []
        return ", target" if any(view.form == "pointer" for view in views + own) else ""

    def origin(self, name):
        return self.arrays[name].origin if name in self.arrays else 1

    def bounds(self, name, rows):
        origin, sizes = self.origin(name), [rows]
        if not self.array_behind(name).has_members:
            sizes = [*self.shapes[name][1:], rows]
        return ", ".join(f"{origin}:{self.text(size + (origin - 1))}" for size in sizes)

    def declaration(self, array):
        kind = f"type(pair_{array.type})" if array.has_members else TYPES[array.type]
        kind += {"heap": ", allocatable", "static": ", save", "stack": ""}[array.storage]
        bounds = self.bounds(array.name, self.shapes[array.name][0])
        if array.storage == "heap":
            bounds = ", ".join(":" for _ in bounds.split(","))
        return f"{kind}{self.target(array.name)} :: {array.name}({bounds})"

    def operation(self, node, own):
        if node.operator == "%":
            kind = 8 if self.program.counter_type == "long" else 0
            operands = [self.text(each) for each in (node.left, node.right)]
            return f"mod({', '.join(f'int({each}, 8)' if kind else each for each in operands)})"
        operator = OPERATORS.get(node.operator, node.operator)
        return f"{self.text(node.left, own)} {operator} {self.text(node.right, own + 1)}"

    def reduction(self, operator):
        return OPERATORS.get(operator, operator)

    def element(self, node):
        subscripts = [self.text(each + self.origin(node.name)) for each in node.subscripts]
        if self.array_behind(node.name).has_members:
            return f"{node.name}({subscripts[0]})%m{node.subscripts[1]}"
        return f"{node.name}({', '.join(reversed(subscripts))})"

    def section(self, name):
        if self.array_behind(name).salt % 2 == 0:
            return name
        return f"{name}({self.bounds(name, self.length(name))})"

    def assign_(self, node):
        target, value, operator = self.text(node.target), self.text(node.value), node.operator
        if not operator:
            ways = [f"{target} = {value}"]
        elif operator in ("max", "min"):
            converted = TYPES[self.scalars[target].type].replace("integer", "int")
            converted = converted.replace("(", f"({value}, ")
            ways = [f"{target} = {operator}({target}, {converted})"]
            ways += [
                f"if ({value} {'>' if operator == 'max' else '<'} {target}) {target} = {value}"
            ]
        else:
            operator, operand = self.reduction(operator), self.text(node.value, 5)
            ways = [f"{target} = {target} {operator} {operand}"]
            ways += [f"{target} = {operand} {operator} {target}"]
        above = [self.directive("atomic")] if node.atomic else []
        return [*above, ways[node.spelling % len(ways)]]

    def if_(self, node):
        return [
            f"if ({self.text(node.condition)}) then",
            *indented(self.block(node.body)),
            "end if",
        ]

    def bare_loop(self, node):
        bounds = [node.first, node.last] + ([] if node.step == 1 else [node.step])
        head = f"do {node.counter} = {', '.join(map(self.text, bounds))}"
        return [head, *indented(self.block(node.body)), "end do"]

    def construct(self, name, clauses, body):
        return [self.directive(name, clauses), *self.block(body), self.directive(f"end {name}")]

    def view_value(self, view):
        first = view.offset + self.origin(view.base)
        last = first + (self.shapes[view.name][0] - 1) * view.stride
        stride = f":{view.stride}" if view.stride > 1 else ""
        return f"{view.base}({self.text(first)}:{self.text(last)}{stride})"

    def alias_(self, node):
        lines = self.block(node.body)
        for view in node.views:
            binding = f"{view.name} => {self.view_value(view)}"
            if view.form == "pointer":
                lines = [binding, *lines]
            else:
                lines = [f"associate ({binding})", *indented(lines), "end associate"]
        return lines

    def dummy(self, view):
        attributes = ", contiguous" if view.form == "contiguous" else ""
        shape = self.text(self.length(view.name)) if view.form == "explicit" else ":"
        kind = self.type_of(view.name) + attributes + self.target(view.name)
        return f"{kind} :: {view.name}({shape})"

    def call_(self, node):
        name, dummies = f"work{self.number}", [view.name for view in node.views]
        self.callee = self.procedure(name, dummies, map(self.dummy, node.views), node.body)
        if any(view.form == "contiguous" for view in node.views):
            # Through a procedure that does not know that its arguments are contiguous.
            passed = ", ".join([*dummies, *self.passed])
            lines = [f"integer :: {each}" for each in self.passed]
            lines += [f"{self.type_of(each)} :: {each}(:)" for each in dummies]
            lines += [f"call {name}({passed})"]
            name = f"outer{self.number}"
            self.callee += [f"subroutine {name}({passed})", *indented(lines), "end subroutine", ""]
        return [f"call {name}({', '.join([*map(self.view_value, node.views), *self.passed])})"]

    def print_(self, node):
        name, array = node.name, self.arrays.get(node.name)
        if not array:
            is_flag = name in self.scalars and self.scalars[name].type == "flag"
            value = f"merge(1, 0, {name})" if is_flag else f"int({name}, 8)"
            return [f"print '(a, 1x, i0)', '{name}', {value}"]
        if array.has_members:
            return [f"print '(a, *(1x, i0))', '{name}', int(transpose({self.members(name)}), 8)"]
        rows, columns = [*self.shapes[name], 1][:2]
        return [f"call show_{array.type}('{name}', {name}, {rows * columns})"]

    def members(self, name):
        return f"reshape([{name}%m0, {name}%m1], [{self.shapes[name][0]}, 2])"
