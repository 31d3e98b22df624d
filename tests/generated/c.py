"""Prints programs as C or C++."""

from .model import Call, Element, Loop, Name, Op
from .printing import Printer, indented

HEAD = """\
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
"""
HELPERS = """
static void fill_{0}(void *to, int rows, int columns, int salt, int least) {{
  for (int k = 0; k < rows * columns; k++)
    (({0} *)to)[k] = (5 * (k / columns) + 3 * (k % columns) + salt) % 11 + least;
}}
static void show_{0}(const char *name, const void *from, int count) {{
  printf("%s", name);
  for (int k = 0; k < count; k++) printf(" %.9g", (double)((const {0} *)from)[k] + 0.0);
  printf("\\n");
}}
struct pair_{0} {{ {0} m0, m1; }};
"""


class CPrinter(Printer):
    sentinel = "#pragma acc"

    @staticmethod
    def file(printers, procedures):
        text = "\n".join(line for lines in procedures for line in lines)
        head = HEAD + "".join(
            f"#include <{name}>\n" for name in ("span", "vector") if f"std::{name}" in text
        )
        types = {array.type for each in printers for array in each.program.arrays}
        head += "".join(HELPERS.format(each) for each in sorted(types))
        main = ["int main(void) {"]
        for each in printers:
            values = ", ".join(map(str, each.passed.values()))
            main += [f'  puts("case {each.number}"), fflush(stdout), case{each.number}({values});']
        return head.splitlines(), [*main, "}"]

    def procedures(self):
        arrays, body = self.program.arrays, self.program.body
        before = [self.declaration(array) for array in arrays]
        for array in arrays:
            rows, columns = [*self.shapes[array.name], 1][:2]
            values = f"{self.address(array.name)}, {rows}, {columns}, {array.salt}, {array.least}"
            before.append(f"fill_{array.type}({values});")
        after = [f"free({array.name});" for array in arrays if array.storage == "heap"]
        case = self.procedure(f"case{self.number}", [], body, before, after)
        return self.callee + case

    def procedure(self, name, arguments, body, before=(), after=()):
        arguments = [*arguments, *(f"int {each}" for each in self.passed)]
        scalars, counters = self.variables(tuple(s for s in body if not isinstance(s, Call)))
        lines = [f"const int {n} = {v};" for n, v in self.parameters.items() if not self.passed]
        for scalar in scalars:
            lines.append(f"{scalar.type.replace('flag', 'int')} {scalar.name} = {scalar.initial};")
        if counters and not self.program.local_counters:
            lines.append(f"{self.program.counter_type} {', '.join(f'{c} = 0' for c in counters)};")
        lines += [*before, *self.block(body), *after]
        return [f"void {name}({', '.join(arguments) or 'void'}) {{", *indented(lines), "}", ""]

    def declaration(self, array):
        name, (rows, *columns) = array.name, self.shapes[array.name]
        kind = f"struct pair_{array.type}" if array.has_members else array.type
        row = f"[{columns[0]}]" if columns and not array.has_members else ""
        length = self.text(self.length(name), 5)
        if array.storage == "vector":
            return f"std::vector<{kind}> {name}({length});"
        if array.storage == "heap":
            pointer = f"{kind} (*{name}){row}" if row else f"{kind} *{name}"
            cast = f"({pointer.replace('*' + name, '*')})" if self.program.language == "c++" else ""
            return f"{pointer} = {cast}malloc({length} * sizeof *{name});"
        return f"{'static ' if array.storage == 'static' else ''}{kind} {name}[{rows}]{row};"

    def address(self, name):
        return f"{name}.data()" if self.kind_of(name) in ("span", "vector") else name

    def kind_of(self, name):
        """An array's storage or a view's form. A reference is like what it refers to."""
        view = self.views.get(name)
        if not view:
            return self.arrays[name].storage
        return self.kind_of(view.base) if view.form == "reference" else view.form

    def stride(self, name):
        """C has no strided arrays, so the subscripts of a view are multiplied."""
        view = self.views.get(name)
        return view.stride * self.stride(view.base) if view else 1

    def span(self, name):
        stride = self.stride(name)
        return self.length(name) if stride == 1 else (self.shapes[name][0] - 1) * stride + 1

    def element(self, node):
        if self.kind_of(node.name) == "element":
            return node.name
        first, *others = node.subscripts
        text = f"{node.name}[{self.text(first * self.stride(node.name))}]"
        if self.array_behind(node.name).has_members:
            return f"{text}.m{others[0]}"
        return text + "".join(f"[{self.text(each)}]" for each in others)

    def section(self, name):
        array = self.arrays.get(name)
        if array and array.storage != "heap" and array.salt % 2 == 0:
            return name
        columns = self.shapes[name][1:] if array and not array.has_members else []
        return f"{name}[0:{self.text(self.span(name))}]" + "".join(f"[0:{c}]" for c in columns)

    def assign_(self, node):
        target, value, operator = self.text(node.target), self.text(node.value), node.operator
        if not operator:
            ways = [f"{target} = {value};"]
        elif operator == "+":
            operand = self.text(node.value, 5)
            ways = [f"{target} += {value};", f"{target} = {target} + {operand};"]
            ways += [f"{target} = {operand} + {target};"]
        elif operator in ("max", "min"):
            kind = self.scalars[target].type
            if kind in ("int", "long") and self.program.counter_type not in ("int", kind):
                value = f"({kind})({value})"  # compared in another type, it is no maximum
            beats = f"{value} {'>' if operator == 'max' else '<'} {target}"
            ways = [f"if ({beats}) {target} = {value};"]
            ways += [f"{target} = {beats} ? {value} : {target};"]
            if kind == "double":
                ways += [f"{target} = f{operator}({target}, {value});"]
        else:
            if isinstance(node.value, Op) and (node.value.operator, node.value.right) == ("!=", 0):
                value = self.text(node.value.left)
            ways = [f"{target} = {target} {operator} {value};"]
            ways += [f"{target} = {value} {operator} {target};"]
        above = [self.directive("atomic")] if node.atomic else []
        return [*above, ways[node.spelling % len(ways)]]

    def braces(self, head, body):
        return [f"{head} {{".lstrip(), *indented(body), "}"]

    def if_(self, node):
        return self.braces(f"if ({self.text(node.condition)})", self.block(node.body))

    def bare_loop(self, node):
        counter, first, last = node.counter, self.text(node.first), node.last
        if self.program.wraps(node):
            test = f"{counter} <= {first}"
        elif node.descends:
            test = f"{counter} >= {self.text(last)}"
        elif isinstance(last, Op) and (last.operator, last.right) == ("-", 1):
            test = f"{counter} < {self.text(last.left)}"
        else:
            test = f"{counter} <= {self.text(last)}"
        steps = {1: "++", -1: "--", -2: " -= 2"}
        step = steps.get(node.step, f" += {self.text(node.step)}")
        kind = f"{self.program.counter_type} " if self.program.local_counters else ""
        head = f"for ({kind}{counter} = {first}; {test}; {counter}{step})"
        return self.braces(head, self.block(node.body))

    def construct(self, name, clauses, body):
        is_one_loop = len(body) == 1 and isinstance(body[0], Loop)
        lines = self.block(body) if is_one_loop else self.braces("", self.block(body))
        return [self.directive(name, clauses), *lines]

    def view_declaration(self, view):
        kind = self.array_behind(view.name).type
        name = f"&{view.name}" if view.form in ("reference", "element") else view.name
        forms = {
            "element": f"const {kind} {name}",
            "restrict": f"{kind} *__restrict {name}",
            "span": f"std::span<{kind}> {name}",
            "vector": f"std::vector<{kind}> {name}",
            **dict.fromkeys(("pointer", "heap"), f"{kind} *{name}"),
            **dict.fromkeys(("stack", "static"), f"{kind} ({name})[{self.shapes[view.name][0]}]"),
        }
        return forms[self.kind_of(view.name)]

    def view_value(self, view):
        if view.form == "reference":
            return view.base
        if view.form == "element":
            return self.element(Element(view.base, (view.offset,)))
        start = self.text(Name(self.address(view.base)) + view.offset * self.stride(view.base))
        if view.form != "span":
            return start
        return f"std::span({start}, {self.text(self.span(view.name))})"

    def alias_(self, node):
        views = [f"{self.view_declaration(each)} = {self.view_value(each)};" for each in node.views]
        return self.braces("", views + self.block(node.body))

    def call_(self, node):
        name = f"work{self.number}"
        self.callee = self.procedure(name, map(self.view_declaration, node.views), node.body)
        return [f"{name}({', '.join([*map(self.view_value, node.views), *self.passed])});"]

    def print_(self, node):
        name = node.name
        if name not in self.arrays:
            return [f'printf("{name} %.9g\\n", (double){name} + 0.0);']
        rows, columns = [*self.shapes[name], 1][:2]
        return [f'show_{self.arrays[name].type}("{name}", {self.address(name)}, {rows * columns});']
