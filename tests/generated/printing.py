"""What the languages' printers share. Each kind of statement has a method that gives its lines."""

from .model import COUNTERS, Clause, Element, Loop, Name, Op, Print, View, every, names
from .sequential import measure

PRECEDENCE = {"||": 1, "&&": 2, "==": 3, "!=": 3, "<": 3, ">": 3, "+": 4, "-": 4}
TIGHTEST = 5  # of *, / and %


def indented(lines):
    return ["  " + line for line in lines]


class Printer:
    """Prints one program as the procedure `case<number>`, after the one that it calls."""

    sentinel: str

    def __init__(self, program, number):
        self.program, self.number = program, number
        self.shapes = measure(program).shapes
        self.arrays = {array.name: array for array in program.arrays}
        self.views = {view.name: view for view in every(View, program.body)}
        self.scalars = {scalar.name: scalar for scalar in program.scalars}
        self.callee = []
        used = {"n", *names(Name, program.body)}
        self.parameters = {name: value for name, value in program.parameters if name in used}
        self.passed = {} if program.constant_parameters else self.parameters

    def array_behind(self, name):
        return self.array_behind(self.views[name].base) if name in self.views else self.arrays[name]

    def variables(self, body):
        """The scalars and the counters that a procedure with this body declares."""
        used = {*names(Name | Print, body), *(loop.counter for loop in every(Loop, body))}
        used |= {name for clause in every(Clause, body) for name in clause.arguments}
        scalars = [scalar for scalar in self.program.scalars if scalar.name in used]
        return scalars, [name for name in COUNTERS if name in used]

    def length(self, name):
        """The first extent, in terms of `n` where a user might have written it so."""
        size, n = self.shapes[name][0], self.parameters["n"]
        return Name("n") + (size - n) if abs(size - n) <= 2 else size

    def block(self, body):
        methods = (getattr(self, type(each).__name__.lower() + "_") for each in body)
        return [line for method, each in zip(methods, body, strict=True) for line in method(each)]

    def text(self, node, around=0):
        if isinstance(node, Op):
            own = PRECEDENCE.get(node.operator, TIGHTEST)
            text = self.operation(node, own)
            return f"({text})" if own < around else text
        if isinstance(node, Element):
            return self.element(node)
        if isinstance(node, Name):
            return node.name
        return f"({node})" if node < 0 and around else str(node)

    def operation(self, node, own):
        return f"{self.text(node.left, own)} {node.operator} {self.text(node.right, own + 1)}"

    def clause(self, clause):
        words = [self.section(each) if each in self.shapes else each for each in clause.arguments]
        prefix = f"{self.reduction(clause.operator)}:" if clause.operator else ""
        return f"{clause.name}({prefix}{', '.join(map(str, words))})" if words else clause.name

    def reduction(self, operator):
        return operator

    def directive(self, name, clauses=()):
        return " ".join([self.sentinel, name, *map(self.clause, clauses)])

    def directive_(self, node):
        queues = f"({', '.join(map(str, node.queues))})" if node.queues else ""
        return [self.directive(node.name + queues, node.clauses)]

    def loop_(self, node):
        above = [] if node.clauses is None else [self.directive("loop", node.clauses)]
        return above + self.bare_loop(node)

    def data_(self, node):
        return self.construct("data", node.clauses, node.body)

    def region_(self, node):
        loop = node.body[0] if len(node.body) == 1 else None
        if node.combined and isinstance(loop, Loop) and loop.clauses is not None:
            directive = self.directive(f"{node.construct} loop", loop.clauses + node.clauses)
            return [directive, *self.bare_loop(loop)]
        return self.construct(node.construct, node.clauses, node.body)
