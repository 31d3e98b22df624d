"""What is known while one file is lowered, and while one function of it is."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from ... import ir
from ...diagnostics import BuildError, Pos, refuse
from ...ir.directives import Directive
from ...ir.program import Capture, Unit
from ..cfamily.statements import Hoisting
from . import clang
from .clang import Cursor, Type
from .clang_copy import ClangCopy, Mark


@dataclass
class Layout:
    """A class's struct holds the fields of its bases too."""

    type: Type
    name: str  # "std::vector", "Grid"
    fields: dict[Cursor, str] = field(default_factory=dict)
    bases: dict[ir.Type, int] = field(default_factory=dict)  # the offset of each, indirect ones too
    repeated: set[object] = field(default_factory=set)  # the bases that it has twice, their fields


class Path(NamedTuple):
    """A place in the host's memory that the glue can reach from the variable `root`."""

    root: ir.Var
    name: str  # as the user would write it
    base: str  # the host's expression for a `char *`
    offset: int = 0
    sure: bool = True  # False behind a pointer, which may be null, or the device's

    @property
    def address(self) -> str:
        return f"({self.base} + {self.offset})"

    def part(self, name: str, offset: int) -> Path:
        return self._replace(name=name, offset=self.offset + offset)


@dataclass
class File:
    copy: ClangCopy
    unit: Unit
    prefix: str
    shares_memory: bool  # the device can follow the host's pointers
    moving: set[Cursor]  # the fields that device code changes
    keeps_branches: bool = False  # that constants turn off, for a port that holds in other builds
    fields: dict[ir.Var, Cursor] = field(default_factory=dict)  # variables for the others
    structs: dict[Cursor, ir.Struct] = field(default_factory=dict)
    layouts: dict[ir.Type, Layout] = field(default_factory=dict)
    variables: dict[object, ir.Var] = field(default_factory=dict)  # mostly by declaration
    captures: dict[ir.Var, Capture] = field(default_factory=dict)  # how the glue names each
    lengths: dict[ir.Var, str] = field(default_factory=dict)  # the `9` of a parameter `int a[9]`
    routines: dict[Cursor, Directive] = field(default_factory=dict)  # by first declaration
    binds: dict[Cursor, Cursor | str] = field(default_factory=dict)  # what to call instead
    numbers: dict[Cursor, int] = field(default_factory=dict)  # of what no other file can name
    started: set[str] = field(default_factory=set)  # the routines that are lowered, or being so
    # A function's version for particular objects of the host, and the arguments that it needs.
    versions: dict[object, tuple[str, list[int]] | None] = field(default_factory=dict)
    outer: dict[str, list[ir.Var]] = field(default_factory=dict)  # what each takes from the host
    closures: set[Cursor] = field(default_factory=set)  # made on the host, called on the device
    # What those capture by reference, each with the declaration that it names.
    by_reference: dict[ir.Var, Cursor] = field(default_factory=dict)
    # For each field of the device's own closures: the host's variable that stands in for it, or
    # the host's object that it holds.
    captured_from: dict[Cursor, ir.Ref | Path | None] = field(default_factory=dict)
    read: list[tuple[int, int]] = field(default_factory=list)  # functions whose trees we rely on
    skipped: list[tuple[int, int]] = field(default_factory=list)  # their parts that we cannot walk
    templates: list[tuple[int, int]] = field(default_factory=list)  # lambdas with `auto` in them
    offloaded: list[tuple[int, int]] = field(default_factory=list)  # where OpenMP is the device's
    lowered: set[Mark] = field(default_factory=set)  # the directives met in device code

    def link_name(self, declaration: Cursor) -> str:
        """Messages show only what follows the `::`."""
        name, title = declaration.mangled_name, declaration.spelling
        if declaration.linkage != clang.Linkage.EXTERNAL:
            # Mangled names do not tell lambdas, or the instances for them, apart.
            number = self.numbers.setdefault(declaration.canonical, len(self.numbers))
            name = f"{self.prefix}_private{number}"
        return name if name == title else f"{name}::{title}"

    def host_length(
        self, key: object, name: str, text: str, pos: Pos, owner: ir.Var | None = None
    ) -> ir.Ref:
        """A variable that holds the number which the host makes of `text`."""
        if key not in self.variables:
            var = ir.Var(name, ir.LONG, pos, synthetic=True)
            self.variables[key] = var
            self.captures[var] = Capture(var, text, by_value=True, owner=owner)
        return ir.ref(self.variables[key], pos)


@dataclass
class Frame(Hoisting):
    """What is known while one function or region is lowered.

    On the host, expressions are lowered only to be analysed.
    """

    file: File
    at: Pos  # stands for every place in a library's text, and in an inlined function's
    device: bool = True
    in_routine: bool = False
    construct: str = ""  # the compute construct around this place
    portable: bool = False  # it serves every caller, and so knows none of the host's objects
    aliases: dict[ir.Expr, Path] = field(default_factory=dict)  # copies of them, and references
    callers: tuple[Cursor, ...] = ()  # the functions whose versions are being lowered
    locals: dict[Cursor, ir.Var] = field(default_factory=dict)
    code: Cursor = None  # the region's statement, or the function
    loops: tuple[Cursor, ...] = ()  # the `for` statements around this place
    this: ir.Expr | None = None  # the object, and not its address
    inlined: tuple[Cursor, ...] = ()  # the functions being inlined, outermost first
    bound: dict[Cursor, ir.Expr] = field(default_factory=dict)  # names that stand for expressions
    returns_reference: bool = False
    openmp: bool = True  # False in an OpenACC region, where OpenMP directives mean nothing
    constructs: bool = False

    def pos(self, cursor: Cursor) -> Pos:
        if self.inlined or not cursor.is_users:
            return self.at
        return self.file.copy.position(cursor.start)

    def refuse(self, cursor: Cursor, what: str, hint: str = "") -> BuildError:
        return refuse(self.pos(cursor), f"Device code cannot use {what}. {hint}".strip())

    def text(self, cursor: Cursor) -> str:
        return self.file.copy.text(*clang.span(cursor)) if cursor.is_users else ""

    def mark(self, statement: Cursor) -> Mark | None:
        mark = self.file.copy.marks.get(statement.start)
        return mark if mark and statement.is_users else None
