"""Decides whether a program is valid, by running it under OpenACC 3.3 and docs/openacc.md.

Valid means that every conforming schedule prints what the sequential program prints. Where the
rules leave a doubt, the program is taken as invalid.
"""

from .memory import Invalid, Memory, Touches, require
from .model import (
    COUNTERS,
    DATA_CLAUSES,
    LEVELS,
    TEMPORARIES,
    Element,
    If,
    Loop,
    Name,
    accumulated,
    arguments,
    assigned,
    every,
    has,
    names,
    tight_inner,
)
from .sequential import Sequential, measure

# A loop that is right only because it is short deserves its warning. So a program must be valid at
# ordinary and long sizes as well as at its own: `(2*i + m) % 7` in a loop of step 3 repeats only
# after i = 21.
ORDINARY_SIZES = {"n": 8, "m": 5}
LONG_SIZES = ({"n": 26, "m": 3, "shift": 0}, {"n": 3, "m": 26, "shift": 0})


def is_promised(construct, clauses):
    """Whether a loop's directive says that its iterations are independent."""
    if clauses is None or has(clauses, "seq", "auto"):
        return False
    return construct != "kernels" or has(clauses, "independent", *LEVELS)


def gang_loops(body):
    """The loops of a `parallel` region that an implementation may share among its gangs."""
    found = []
    for node in body:
        clauses = node.clauses if isinstance(node, Loop) else None
        if clauses is None or has(clauses, "seq"):
            found += gang_loops(getattr(node, "body", ()))
        elif has(clauses, "gang") or not has(clauses, *LEVELS):
            found.append(node)
    return found


class LoopRules:
    """What a loop's clauses mean. A loop that `collapse` or `tile` joins has those of the outer."""

    def __init__(self, loop, clauses, region):
        self.is_promised = is_promised(region.construct, clauses)
        self.private = arguments(clauses, "private")
        self.sums = accumulated(loop.body)
        reduced = arguments(clauses, "reduction")
        require(set(reduced) <= set(self.sums), "a reduction's variable has other uses")
        if self.is_promised:
            changed = set(assigned(Name, loop.body)) - set(self.sums)
            require(changed <= {*TEMPORARIES, *self.private}, "race")
            shared = set(arguments(region.clauses, *DATA_CLAUSES))
            require(not shared & (set(self.sums) - set(reduced) | changed), "race")
            self.private += [*changed, *(inner.counter for inner in every(Loop, loop.body))]
        self.reduced = list(self.sums) if self.is_promised else reduced


class Interpreter(Sequential):
    def __init__(self, program, shapes):
        super().__init__(program, shapes)
        self.memory = Memory()
        self.region = None
        self.rules, self.joined = {}, {}  # by the `id` of a loop
        self.private_copies = {}  # for each private array, a number for its current copy
        self.gang_loops = []
        self.gangs = None  # what the gangs have touched, if there may be several
        self.in_gang_loop = False
        self.sums = {}  # the scalars that the region only accumulates
        self.output = []  # the words of each line
        self.undefined = set()  # the scalars that could not be printed

    def locate(self, name, subscripts, how):
        cell = super().locate(name, subscripts, how)
        if name in self.private_copies:
            cell = ((name, self.private_copies[name]), *subscripts)
            require(how == "writes" or cell in self.values, "a private array has no value")
            return cell
        side = "device" if self.region else "host"
        if how != "writes":
            self.memory.read(side, cell)
        if how != "reads":
            self.memory.write(side, cell)
        if not self.region:
            self.memory.order(Touches(writes={cell}), None)
        elif self.gangs and not self.in_gang_loop:
            require(how == "reads" and not self.gangs.conflicts(Touches({cell})), "race")
            self.gangs.reads.add(cell)
        return cell

    def assign_(self, node):
        if self.gangs and not self.in_gang_loop and isinstance(node.target, Name):
            require(node.target.name in TEMPORARIES, "every gang changes a scalar")
            require(node.target.name not in self.sums, "every gang accumulates")
        super().assign_(node)

    def require_truths(self, reduced, sums):
        for name in reduced:
            if sums[name].operator in ("&&", "||"):
                require(self.scalars.get(name) in (0, 1), "a reduction makes a flag 0 or 1")

    def loop_(self, node):
        if not self.region:
            require(node.clauses is None, "a loop directive outside a region")
            return super().loop_(node)
        clauses = self.joined.get(id(node), node.clauses)
        if id(node) not in self.rules:
            self.rules[id(node)] = LoopRules(node, clauses, self.region)
            if has(node.clauses, "collapse", "tile"):
                inner = tight_inner(node)
                require(inner and inner.clauses is None, "the nest is not tight")
                self.joined[id(inner)] = clauses
        rules = self.rules[id(node)]
        self.require_truths(rules.reduced, rules.sums)
        if id(node) in self.gang_loops:
            require(set(rules.sums) <= set(self.sums), "gangs combine at the region's end")
        copies = dict(self.private_copies)
        super().loop_(node)
        # The sequential program has used the original as scratch, and the parallel one has not.
        for name in set(rules.private) & set(self.places):
            for stale in self.memory.stale.values():
                stale.update(self.cells(name))
        self.private_copies = copies
        require(not (rules.is_promised and self.facts.carried[id(node)]), "race")
        if clauses is not None:
            require(not self.program.wraps(node), "the trips cannot be counted")
            self.forget([node.counter, *rules.private])

    def iteration(self, loop):
        if self.region:
            private = self.rules[id(loop)].private
            self.forget(private)
            self.private_copies |= {name: object() for name in private if name in self.places}
        if not (self.gangs and id(loop) in self.gang_loops):
            return self.run(loop.body)
        self.in_gang_loop = True
        self.run(loop.body)
        self.in_gang_loop = False
        require(not self.touches.conflicts(self.gangs), "race")
        self.gangs.add(self.touches)

    def region_(self, node):
        queue = next(iter(arguments(node.clauses, "async")), None)
        if has(node.clauses, "wait"):
            self.memory.wait(arguments(node.clauses, "wait"), queue)
        self.sums = accumulated(node.body)
        require(set(arguments(node.clauses, "reduction")) <= set(self.sums), "not a reduction")
        self.require_truths(arguments(node.clauses, "reduction"), self.sums)
        if queue is not None:
            self.check_queued(node)
        if any(self.form_of(name) == "element" for name in names(Element, node.body)):
            require(node.construct == "kernels", "a reference to a scalar is firstprivate")
        mapped = self.enter(node.clauses)
        implicit = self.implicit_cells(node)
        for cell in implicit:
            self.memory.enter("copy", [cell])

        self.count_gangs(node)
        outer, self.touches, self.region = self.touches, Touches(), node
        self.run(node.body)
        if queue is not None or self.memory.queued:
            self.add_guarded_touches(node)
        self.memory.order(self.touches, queue)
        self.touches, self.region, self.gangs = outer, None, None

        for cell in implicit:
            self.memory.exit("copy", [cell])
        self.exit(mapped)
        counters = {loop.counter for loop in every(Loop, node.body)}
        if node.construct != "kernels":  # its scalars are firstprivate
            kept = {*self.sums, *arguments(node.clauses, "copy")}
            self.forget({*counters, *assigned(Name, node.body)} - kept)
        if self.program.language == "fortran" or queue is not None:
            self.forget(counters)  # Fortran's are private in every construct

    def form_of(self, name):
        """A view's form, or None for an array. A reference is like what it refers to."""
        views = self.places[name].chain if name in self.places else ()
        return next((view.form for view in reversed(views) if view.form != "reference"), None)

    def add_guarded_touches(self, region):
        """Queues that stay apart only by the luck of a condition deserve their warning."""
        for guard in every(If, region.body):
            for name in names(Element, guard):
                self.touches.reads.update(self.cells(name))
            for name in assigned(Element, guard):
                self.touches.writes.update(self.cells(name))

    def count_gangs(self, region):
        loops = gang_loops(region.body) if region.construct == "parallel" else []
        for loop in loops:
            if has(loop.clauses, "auto"):  # it may stay sequential, and leave the gangs to others
                require(region.body == (loop,), "every gang may run an `auto` loop")
                inner = gang_loops(loop.body)
                require(all(has(each.clauses, "auto") for each in inner), "race")
                require(not has(region.clauses, "num_gangs"), "every gang may run an `auto` loop")
                loops = []
        self.gang_loops = [id(loop) for loop in loops]
        asked = arguments(region.clauses, "num_gangs")
        if region.construct == "parallel" and asked != [1] and (asked or loops):
            self.gangs = Touches()

    def check_queued(self, region):
        """The host goes on, so nothing may be copied at either end of the region."""
        for name in names(Element, region.body):
            require(self.memory.is_present(self.cells(name)), "async-hazard")
        changed = set(assigned(Name, region.body))
        require(changed <= set(TEMPORARIES) - set(self.sums), "async-hazard")
        require(not set(arguments(region.clauses, "copy")) - set(self.places), "async-hazard")
        if region.construct == "kernels":
            own = {loop.counter for loop in every(Loop, region.body)}
            hosts = set(names(Name, region.body)) - own - set(dict(self.program.parameters))
            is_private = self.program.local_counters or self.program.language == "fortran"
            require(is_private and not hosts, "async-hazard")

    def implicit_cells(self, region):
        """The cells that a region copies although no clause names them."""
        cells, elements = set(), every(Element, region.body)
        for name in names(Element, region.body):
            if not self.memory.is_present(self.cells(name)):
                require(not has(region.clauses, "default"), "not-present")
                place = self.places[name]
                if self.program.language != "fortran" and (
                    place.chain or place.array.storage == "heap"
                ):
                    subscripts = tuple(each.subscripts for each in elements if each.name == name)
                    wraps = any(map(self.program.wraps, every(Loop, region.body)))
                    is_known = not wraps and not every(Element, subscripts)
                    require(is_known, "a pointer's section is not known")
                cells.update(self.cells(name))
        return cells

    def sections(self, clauses, *wanted):
        """Pairs of a clause's name and the cells of one of its arrays."""
        scalars = {*COUNTERS, *(scalar.name for scalar in self.program.scalars)}
        found = []
        for clause in clauses:
            for name in clause.arguments if clause.name in wanted else ():
                if name not in scalars:
                    found.append((clause.name, self.cells(name)))
                    require(self.places[name].stride == 1, "a section has gaps")
                    require(self.form_of(name) not in ("span", "element"), "it has no sections")
        return found

    def enter(self, clauses):
        sections = self.sections(clauses, *DATA_CLAUSES)
        new = [cell for _, cells in sections for cell in cells if not self.memory.references[cell]]
        require(len(new) == len(set(new)), "the clauses of one directive overlap")
        for clause, cells in sections:
            require(clause != "present" or self.memory.is_present(cells), "not-present")
        for clause, cells in sections:
            self.memory.enter(clause, cells)
        return sections

    def exit(self, sections):
        for clause, cells in sections:
            self.memory.exit(clause, cells)

    def data_(self, node):
        mapped = self.enter(node.clauses)
        self.run(node.body)
        self.exit(mapped)

    def directive_(self, node):
        queue = next(iter(arguments(node.clauses, "async")), None)
        if node.name == "wait":
            return self.memory.wait(node.queues, queue)
        sections = self.sections(node.clauses, *DATA_CLAUSES, "delete", "self", "device")
        require(sections, "a directive names no data")
        if node.name == "enter data":
            self.enter(node.clauses)
        elif node.name == "exit data":
            self.exit(sections)
        else:
            for clause, cells in sections:
                require(self.memory.is_present(cells), "not-present")
                sides = ("device", "host") if clause == "self" else ("host", "device")
                self.memory.transfer(cells, *sides, queue)

    def print_(self, node):
        if node.name in self.places:
            cells = self.cells(node.name)
            self.memory.order(Touches(writes=set(cells)), None)
            require(self.memory.stale["host"].isdisjoint(cells), "stale-host")
            self.output.append([node.name, *(self.load(node.name, cell) for cell in cells)])
        elif node.name in self.scalars:
            self.output.append([node.name, self.scalars[node.name]])
        else:
            self.undefined.add(node.name)


def interpret(program, shapes=None):
    """The finished interpreter. Raises Invalid, except for printing an undefined scalar."""
    run = Interpreter(program, shapes or measure(program).shapes)
    run.run(program.body)
    require(not run.memory.queued, "async-hazard")
    require(not any(run.memory.references.values()), "freed-while-mapped")
    return run


def require_valid_when_long(program):
    for sizes in LONG_SIZES:
        interpret(program.with_parameters(**sizes))


def fault_of(program):
    """Why a program is not valid, or None."""
    try:
        for each in (program.with_parameters(**ORDINARY_SIZES), program):
            require(not interpret(each).undefined, "a scalar has no defined value")
        require_valid_when_long(program)
    except Invalid as reason:
        return str(reason)
    return None
