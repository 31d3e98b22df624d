"""Makes the valid program of a seed: its variables, its regions, and the host's code around them.

A draft is a sequential program whose regions have no directives yet. It is run once to find its
dependences. Then directives and data movement are proposed until the interpreter accepts them.
"""

import contextlib
import random
from dataclasses import replace

from .directives import Directives, data_clauses
from .interpreter import ORDINARY_SIZES, interpret, require_valid_when_long
from .memory import Invalid
from .model import (
    LANGUAGES,
    Alias,
    Array,
    Assign,
    Call,
    Clause,
    Data,
    Directive,
    Element,
    Loop,
    Name,
    Print,
    Program,
    Region,
    Scalar,
    View,
    arguments,
    assigned,
    every,
    names,
    rewrite,
)
from .nests import Nests, i, m, n
from .sequential import measure

# Enough proposals that a draft with awkward dependences is seldom given up for an easier one.
PROPOSALS = 8
# Empty and single loops, and sizes on both sides of a warp and of a block.
SIZES = [(0, 3), (4, 0), (1, 1), (2, 7), (13, 4), (16, 8), (33, 3), (5, 37), (70, 2), (300, 2)]
ARGUMENT_FORMS = {
    "c": ["pointer", "restrict"],
    "c++": ["pointer", "restrict", "span", "reference"],
    "fortran": ["pointer", "assumed", "assumed", "explicit", "contiguous"],
}
LOCAL_FORMS = {
    "c": ["pointer"],
    "c++": ["pointer", "span", "reference"],
    "fortran": ["pointer", "associate"],
}


def language_of(seed):
    return LANGUAGES[seed % len(LANGUAGES)]


def generate(seed, language=None):
    language = language or language_of(seed)
    rng = random.Random(f"{language} {seed}")
    while True:
        with contextlib.suppress(Invalid):
            draft = Draft(rng, seed, language)
            facts = measure(draft.program)
            for _ in range(PROPOSALS):
                with contextlib.suppress(Invalid):
                    program = printable(draft.proposal(facts), facts.shapes)
                    require_valid_when_long(program)
                    return resized(rng, program)


def printable(program, shapes=None):
    """Without the printing of scalars that OpenACC leaves undefined. Raises Invalid."""
    dropped = [Print(name) for name in interpret(program, shapes).undefined]
    return rewrite(program, lambda node: () if node in dropped else node)


def resized(rng, program):
    if rng.random() < 0.6:
        rows, columns = rng.choice(SIZES)
        with contextlib.suppress(Invalid):
            sized = printable(program.with_parameters(n=rows, m=columns))
            # Compilers refuse `% n` for a constant 0, even in a loop that is empty.
            return sized if rows and columns else replace(sized, constant_parameters=False)
    return program


class Draft:
    def __init__(self, rng, seed, language):
        self.rng, self.language = rng, language
        self.is_call, self.is_alias = self.chance(0.35), self.chance(0.2)
        self.is_queued = self.chance(0.12)
        counter_type = self.pick("int", "int", "int", "long", "unsigned", "size_t")
        if language == "fortran" and counter_type != "long":
            counter_type = "int"
        element_type = self.pick("int", "long", "float", "double", "double")
        arrays = self.arrays(element_type, 0 if counter_type in ("unsigned", "size_t") else -3)

        self.visible = {array.name: array for array in arrays}  # and the array behind each name
        self.arguments = self.views("xyz", ARGUMENT_FORMS) if self.is_call else ()
        if self.is_call:
            self.visible = {view.name: self.visible[view.base] for view in self.arguments}
        self.locals = self.views("p", LOCAL_FORMS) if self.is_alias else ()
        if language == "c++" and self.is_alias and self.chance(0.5):
            self.locals += (View("e", self.locals[0].base, self.pick(0, 2), form="element"),)
        self.visible |= {view.name: self.visible[view.base] for view in self.locals}

        self.repeats = self.chance(0.15)
        outer = (Name("r"),) if self.repeats else ()
        if self.is_queued and self.chance(0.7):
            self.codes = self.disjoint_codes()
        else:
            count = 2 if self.is_queued else self.pick(1, 1, 1, 2)
            self.codes = [Nests(rng, self.visible, outer).region() for _ in range(count)]
        self.poke = self.host_statement() if self.chance(0.25) else None

        steps = {"step": self.pick(1, 2, 2, 3), "back": self.pick(-1, -2), "shift": self.pick(0, 2)}
        self.program = Program(
            seed,
            language,
            tuple((ORDINARY_SIZES | steps).items()),
            arrays,
            self.scalars(element_type),
            (),
            constant_parameters=self.chance(0.25),
            counter_type=counter_type,
            local_counters=language != "fortran" and self.chance(0.6),
        )
        body = self.scoped(self.sequence(self.codes, [self.poke] if self.poke else []))
        self.program = replace(self.program, body=body)

    def chance(self, probability):
        return self.rng.random() < probability

    def pick(self, *choices):
        return self.rng.choice(choices)

    def arrays(self, element_type, least):
        storages = ["heap", "heap", "stack", "static"]
        usual, arrays = self.pick(*storages), []
        for name in "abc"[: self.pick(2, 2, 3)]:
            rank = 1 if self.is_call or self.is_alias or self.chance(0.65) else 2
            storage = usual if self.chance(0.7) else self.pick(*storages)
            if self.language == "c++" and rank == 1 and self.chance(0.3):
                storage = "vector"
            has_members = rank == 2 and self.chance(0.3)
            origin, salt = self.pick(1, 1, 0, -2), self.rng.randrange(11)
            arrays.append(
                Array(name, element_type, storage, rank, has_members, origin, salt, least)
            )
        if not self.is_call and self.chance(0.25):
            arrays.append(Array("place", "int", self.pick(*storages)))  # it holds subscripts
        if not self.is_call and self.chance(0.15):
            arrays.append(Array("work", element_type))
        return tuple(arrays)

    def scalars(self, element_type):
        starts = {"t": 1, "u": 2, "last": 7, "total": 3, "most": self.pick(0, 9), "least": 6}
        scalars = [Scalar(name, element_type, start) for name, start in starts.items()]
        true = 1 if self.language == "fortran" else self.pick(1, 1, 5)
        return (*scalars, Scalar("every", "flag", true), Scalar("some", "flag", self.pick(0, true)))

    def views(self, wanted, forms):
        """Views that are apart, the same, shifted, side by side or interleaved."""
        bases = [name for name in self.visible if name not in ("place", "work")]
        first, form = self.pick(*bases), self.pick(*forms[self.language])
        layouts = self.pick(
            *[[(base, 0, 1) for base in bases]] * 2,
            [(first, 0, 1), (first, 0, 1)],
            [(first, self.pick(1, 2), 1), (first, 0, 1)],
            [(first, self.pick(n, n * m), 1), (first, 0, 1)],
            [(first, 1, 2), (first, 0, 2)],
            [(base, self.pick(0, 1), self.pick(1, 1, 3)) for base in bases],
        )
        if form == "reference":
            layouts = [(base, 0, 1) for base, _, _ in layouts]
        views = []
        for name, (base, offset, stride) in zip(wanted, layouts, strict=False):
            # A view with gaps would be passed to these as a copy, which is never on the device.
            is_copied = stride > 1 and form in ("explicit", "contiguous")
            views.append(View(name, base, offset, stride, "assumed" if is_copied else form))
        return tuple(views)

    def disjoint_codes(self):
        """Loops over different columns, members or halves of one array."""
        nests, codes = Nests(self.rng, self.visible), []
        is_flat, by_halves = self.visible[nests.target].rank == 1, self.chance(0.5)
        for part in (0, 1):
            flat = i + n * part if by_halves and part else i if by_halves else 2 * i + part
            target = Element(nests.target, (flat,) if is_flat else (i, part))
            store = Assign(target, i + part, self.pick("", "+"))
            codes.append((Loop("i", 0, n - 1, 1, (store,)),))
        return codes

    def host_statement(self):
        nests = Nests(self.rng, self.visible)
        element = nests.element(nests.target, [])
        return self.pick(Assign(element, 1, "+"), Assign(Name("total"), element, "+"))

    def sequence(self, pieces, between):
        body = (*pieces[0], *between, *(each for piece in pieces[1:] for each in piece))
        return (Loop("r", 0, 1, 1, body),) if self.repeats else body

    def scoped(self, body):
        """Puts the code where its names are visible, and prints its scalars."""
        scalars = assigned(Name, body) + [loop.counter for loop in every(Loop, body)]
        prints = tuple(map(Print, dict.fromkeys(scalars)))
        body = (Alias(self.locals, body), *prints) if self.locals else (*body, *prints)
        return (Call(self.arguments, body),) if self.is_call else body

    def proposal(self, facts):
        # Data may stay on the device around the whole call, or only around the regions.
        keeper = self.pick(*[None] * (0 if self.is_queued else 3), "caller", "regions")
        pieces = []
        for queue, code in enumerate(self.codes, 1):
            region = Directives(self.rng, self.program, facts.carried).region(code)
            clauses = region.clauses + self.region_data(region, keeper)
            if self.is_queued:
                clauses += (Clause("async", (self.pick(queue, queue, queue, 1),)),)
            pieces.append([replace(region, clauses=clauses)])
        if self.is_queued:
            self.add_waits(pieces)
        body = self.sequence(pieces, self.host_code(keeper))
        if keeper == "regions":
            body = self.kept(names(Element, body), body)
        body = self.scoped(body)
        used = {*names(Element, body), *(view.base for view in every(View, body))}
        arrays = tuple(array for array in self.program.arrays if array.name in used)
        if keeper == "caller":
            body = self.kept([array.name for array in arrays], body)
        prints = [Print(array.name) for array in arrays if array.name not in ("place", "work")]
        return replace(self.program, arrays=arrays, body=(*body, *prints))

    def changed(self, body):
        """The names, of arrays and of views, behind which something may be assigned."""
        arrays = {self.visible[name].name for name in assigned(Element, body)}
        return arrays | {name for name, array in self.visible.items() if array.name in arrays}

    def nameable(self, arrays):
        """Those that a data clause may name."""
        views = self.arguments + self.locals
        others = {v.name for v in views if v.stride > 1 or v.form in ("span", "element")}
        return [name for name in arrays if name not in others]

    def region_data(self, region, keeper):
        private = [
            name for loop in every(Loop, region) for name in arguments(loop.clauses, "private")
        ]
        used = [name for name in names(Element, region) if name not in private]
        used = self.nameable(used)
        style = self.pick("none", "none", "all", "some")
        if style == "none":
            return (Clause("default", ("present",)),) if keeper and self.chance(0.3) else ()
        named = [name for name in used if style == "all" or self.chance(0.5)]
        if keeper and self.chance(0.6):
            return tuple(Clause("present", (name,)) for name in named)
        return data_clauses(self.rng, named, region, self.changed(region))

    def add_waits(self, pieces):
        (second,) = pieces[1]
        how = self.pick("none", "none", "clause", "host", "queue")
        if how == "clause":
            pieces[1] = [replace(second, clauses=(*second.clauses, Clause("wait", (1,))))]
        elif how != "none":
            clauses = (Clause("async", (2,)),) if how == "queue" else ()
            pieces[1].insert(0, Directive("wait", clauses, (1,)))
        pieces[1].append(Directive("wait", queues=self.pick((), (), (1, 2), (2,))))

    def host_code(self, keeper):
        if not self.poke:
            return []
        code, array = [self.poke], tuple(names(Element, self.poke))
        if keeper:
            code.insert(0, Directive("update", (Clause("self", array),)))
            if assigned(Element, self.poke):
                code.append(Directive("update", (Clause("device", array),)))
        return [Directive("wait"), *code] if self.is_queued else code

    def kept(self, arrays, body):
        """Keeps the arrays on the device, by a data construct or by a pair of directives."""
        changed = self.changed(tuple(every(Region, body)))
        clauses = data_clauses(self.rng, self.nameable(arrays), body, changed)
        if not clauses:
            return body
        if self.chance(0.6):
            return (Data(clauses, body),)
        entries = {"copy": "copyin", "copyin": "copyin", "copyout": "create"}
        exits = {"copy": "copyout", "copyin": "delete", "copyout": "copyout"}
        enter, leave = (
            tuple(replace(clause, name=table[clause.name]) for clause in clauses)
            for table in (entries, exits)
        )
        return (Directive("enter data", enter), *body, Directive("exit data", leave))
