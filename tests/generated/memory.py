"""What OpenACC says of the two copies of each element, and of the queues that touch them.

A cell is an element: `("a", 2, 3)`. There is one value for each, that of the sequential program.
A copy that does not hold that value is stale, and a valid program never reads it.
"""

from collections import Counter
from dataclasses import dataclass, field


class Invalid(Exception):
    """The program breaks a rule, or its result is open."""


def require(condition, reason):
    if not condition:
        raise Invalid(reason)


@dataclass
class Touches:
    """The cells that one iteration, or one piece of queued work, has touched."""

    reads: set = field(default_factory=set)
    writes: set = field(default_factory=set)
    atomics: set = field(default_factory=set)

    def add(self, other):
        self.reads |= other.reads
        self.writes |= other.writes
        self.atomics |= other.atomics

    def conflicts(self, other):
        """The cells for which it matters which of the two comes first."""
        changed = self.writes & other.writes
        for one, two in ((self, other), (other, self)):
            changed |= one.writes & two.reads | one.atomics & two.reads | one.atomics & two.writes
        return changed


class Memory:
    def __init__(self):
        self.references = Counter()
        self.stale = {"host": set(), "device": set()}
        self.queued = []  # pairs: the queues that come after some work, and what it touches

    def read(self, side, cell):
        require(cell not in self.stale[side], f"stale-{side}")

    def write(self, side, cell):
        self.stale[side].discard(cell)
        self.stale["host" if side == "device" else "device"].add(cell)

    def is_present(self, cells):
        found = {self.references[cell] > 0 for cell in cells}
        require(len(found) == 1, "partly-present")
        return found.pop()

    def transfer(self, cells, source, target, queue=None):
        self.order(Touches(writes=set(cells)), queue)
        self.stale[target] -= set(cells)
        self.stale[target] |= self.stale[source] & set(cells)

    def enter(self, clause, cells):
        if not self.is_present(cells):
            self.stale["device"] |= set(cells)
            if clause in ("copy", "copyin"):
                self.transfer(cells, "host", "device")
        self.references.update(cells)

    def exit(self, clause, cells):
        require(self.is_present(cells), "not-present")
        self.references.subtract(cells)
        if not self.is_present(cells):
            self.order(Touches(writes=set(cells)), None)
            if clause in ("copy", "copyout"):
                self.transfer(cells, "device", "host")

    def order(self, touches, queue):
        """Does some work on a queue, or with None at once. The two copies count as one here."""
        for queues, earlier in self.queued:
            require(queue in queues or not touches.conflicts(earlier), "async-hazard")
        if queue is not None:
            self.queued.append(({queue}, touches))

    def wait(self, awaited, queue=None):
        """Makes a queue, or with None the host, wait for some queues, or with none for all."""
        for work in list(self.queued):
            if not awaited or work[0] & set(awaited):
                if queue is None:
                    self.queued.remove(work)
                else:
                    work[0].add(queue)
