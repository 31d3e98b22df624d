"""A program, in no particular language. Subscripts count from 0, and the last one is fastest."""

from __future__ import annotations

from dataclasses import dataclass, fields, is_dataclass, replace

LANGUAGES = ("c", "c++", "fortran")
LEVELS = ("gang", "worker", "vector")
DATA_CLAUSES = ("copy", "copyin", "copyout", "create", "present")
COUNTERS = ("i", "j", "k", "r")
# Scalars that are always assigned just before they are used, so `private` may be left out.
TEMPORARIES = ("t", "u")


class Arithmetic:
    """Lets `2 * i + 1` build an expression. Adding 0 and multiplying by 1 build nothing."""

    def __add__(self, other):
        if isinstance(other, int) and other <= 0:
            return self - -other
        return Op("+", self, other)

    def __sub__(self, other):
        return self if other == 0 else Op("-", self, other)

    def __mul__(self, other):
        return self if other == 1 else Op("*", self, other)

    def __floordiv__(self, other):
        return Op("/", self, other)

    def __mod__(self, other):
        return Op("%", self, other)

    __radd__, __rmul__ = __add__, __mul__


@dataclass(frozen=True)
class Name(Arithmetic):
    """A scalar, a parameter or a loop's counter."""

    name: str


@dataclass(frozen=True)
class Element(Arithmetic):
    name: str
    subscripts: tuple[Expression, ...]


@dataclass(frozen=True)
class Op(Arithmetic):
    operator: str  # as in C
    left: Expression
    right: Expression


Expression = int | Name | Element | Op


@dataclass(frozen=True)
class Clause:
    name: str
    arguments: tuple[str | int, ...] = ()  # the name of an array stands for all of it
    operator: str = ""  # of a reduction


@dataclass(frozen=True)
class Assign:
    """With an `operator` (+, max, min, && or ||), the value is combined with the target's."""

    target: Name | Element
    value: Expression
    operator: str = ""
    atomic: bool = False
    spelling: int = 0  # chooses among a language's ways to write it


@dataclass(frozen=True)
class If:
    condition: Expression
    body: tuple[Statement, ...]


@dataclass(frozen=True)
class Loop:
    counter: str
    first: Expression
    last: Expression  # inclusive
    step: Expression
    body: tuple[Statement, ...]
    clauses: tuple[Clause, ...] | None = None  # None if it has no `loop` directive

    @property
    def descends(self):
        return self.step == Name("back") or (isinstance(self.step, int) and self.step < 0)


@dataclass(frozen=True)
class Region:
    construct: str  # parallel, kernels or serial
    body: tuple[Statement, ...]
    clauses: tuple[Clause, ...] = ()
    combined: bool = False  # with the directive of its loop, if that is its whole body


@dataclass(frozen=True)
class Data:
    clauses: tuple[Clause, ...]
    body: tuple[Statement, ...]


@dataclass(frozen=True)
class Directive:
    name: str  # enter data, exit data, update or wait
    clauses: tuple[Clause, ...] = ()
    queues: tuple[int, ...] = ()  # that a `wait` names


@dataclass(frozen=True)
class View:
    """Another name for part of an array: `name[i]` is `base[offset + stride * i]`."""

    name: str
    base: str
    offset: Expression = 0
    stride: int = 1
    # An argument is a pointer, restrict, span, assumed, explicit or contiguous. A local name is
    # a pointer, span or associate. Fortran's "pointer" argument is a `target`, which may alias.
    # C++ also has a "reference" to a whole array, and one to an "element", which is only read.
    form: str = "pointer"

    @property
    def is_exclusive(self):
        """Whether the language forbids other names for the elements that it changes."""
        return self.form in ("restrict", "assumed", "explicit", "contiguous")


@dataclass(frozen=True)
class Alias:
    """A block in which the views are visible too."""

    views: tuple[View, ...]
    body: tuple[Statement, ...]


@dataclass(frozen=True)
class Call:
    """A call of a procedure with this body. It has the views, the parameters and new scalars."""

    views: tuple[View, ...]
    body: tuple[Statement, ...]


@dataclass(frozen=True)
class Print:
    name: str


Statement = Assign | If | Loop | Region | Data | Directive | Alias | Call | Print


@dataclass(frozen=True)
class Array:
    """Its shape is whatever the program turns out to need: see `sequential.Facts`."""

    name: str
    type: str  # int, long, float or double
    storage: str = "stack"  # or static, heap or vector
    rank: int = 1
    has_members: bool = False  # the second subscript, 0 or 1, is written as a struct's member
    origin: int = 1  # Fortran's lower bound
    salt: int = 0
    least: int = 0

    def initial(self, row, column=0):
        """The printers' `fill` procedures compute the same."""
        return (5 * row + 3 * column + self.salt) % 11 + self.least


@dataclass(frozen=True)
class Scalar:
    name: str
    type: str  # as for an array, or "flag": an int in C, and a logical in Fortran
    initial: int


@dataclass(frozen=True)
class Program:
    seed: int
    language: str
    parameters: tuple[tuple[str, int], ...]  # integers that never change: sizes, steps, a shift
    arrays: tuple[Array, ...]
    scalars: tuple[Scalar, ...]
    body: tuple[Statement, ...]
    constant_parameters: bool = False  # otherwise they are arguments
    counter_type: str = "int"  # or long, unsigned or size_t
    local_counters: bool = False  # declared by each `for`

    @property
    def is_unsigned(self):
        return self.counter_type in ("unsigned", "size_t")

    def wraps(self, loop):
        """Whether the loop ends by wrapping around, as `for (size_t i = n-1; i < n; i--)` does."""
        return self.is_unsigned and loop.descends and loop.last == 0

    def with_parameters(self, **values):
        return replace(self, parameters=tuple((dict(self.parameters) | values).items()))


def walk(node):
    """Every node within a node or a tuple of them, parents first."""
    found, waiting = [], [node]
    while waiting:
        node = waiting.pop()
        if isinstance(node, tuple):
            waiting += reversed(node)
        elif hasattr(node, "__dict__"):
            found.append(node)
            waiting += reversed(vars(node).values())
    return found


def every(kind, node):
    return [each for each in walk(node) if isinstance(each, kind)]


def rewrite(node, change):
    """Rebuilds a tree from its leaves. `change` may give a tuple in place of a tuple's item."""
    if isinstance(node, tuple):
        items = []
        for item in node:
            new = rewrite(item, change)
            items += new if is_dataclass(item) and isinstance(new, tuple) else [new]
        return tuple(items)
    if not is_dataclass(node):
        return node
    parts = {field.name: rewrite(getattr(node, field.name), change) for field in fields(node)}
    return change(type(node)(**parts))


def names(kind, node):
    """The names of the nodes of this kind, each once, in order."""
    return list(dict.fromkeys(each.name for each in every(kind, node)))


def assigned(kind, node):
    """The scalars (`Name`) or the arrays (`Element`) that are assigned."""
    targets = (each.target for each in every(Assign, node))
    return list(dict.fromkeys(each.name for each in targets if isinstance(each, kind)))


def accumulated(node):
    """The scalars that are only accumulated, all in one way, each with one such assignment."""
    nodes, found = walk(node), {}
    for name in assigned(Name, node):
        updates = [each for each in nodes if isinstance(each, Assign) and each.target == Name(name)]
        ways = {(each.operator, each.atomic) for each in updates}
        if len(ways) == 1 and updates[0].operator and nodes.count(Name(name)) == len(updates):
            found[name] = updates[0]
    return found


def has(clauses, *wanted):
    return any(clause.name in wanted for clause in clauses or ())


def arguments(clauses, *wanted):
    return [each for clause in clauses or () if clause.name in wanted for each in clause.arguments]


def tight_inner(loop):
    """The loop that `collapse` or `tile` could join with this one, if there is one."""
    inner = loop.body[0] if len(loop.body) == 1 else None
    if isinstance(inner, Loop) and loop.counter not in names(Name, (inner.first, inner.last)):
        return inner
    return None
