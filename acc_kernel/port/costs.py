"""What a run of a plan cost, as a whole and piece by piece.

On a GPU that nothing else uses, that is measured. Elsewhere a run only counts the launches and the
bytes that such a GPU would see, and the time is estimated from those.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Sequence

from ..report.model import Transfer
from .pieces import Piece
from .plan import Layout
from .runs import Outcome

# Seconds to launch a kernel, or to start a copy, and to wait for it; and only to queue it.
LAUNCH, QUEUED_LAUNCH = 10e-6, 4e-6
_BYTES_A_SECOND = 10e9  # over PCIe, from memory that is not pinned
_KERNEL_SPEED_UP = 30  # over one core: about the ratio of their memory bandwidths on a small GPU
_WORK = ("kernel", "to-device", "to-host")


class Costs:
    def __init__(
        self,
        outcome: Outcome,
        layout: Layout,
        pieces: Sequence[Piece],
        queued: Sequence[Piece],
        serial: Callable[[Piece], float] | None,
        total: float,
    ) -> None:
        """The serial program takes `total` seconds. `serial` gives a piece's, if that is known."""
        self._outcome, self._layout, self._total = outcome, layout, total
        self.is_measured = outcome.report.device.kind == "gpu" and not outcome.report.device.shared
        self.launches: dict[Piece, int] = defaultdict(int)
        self.kernel_seconds: dict[Piece, float] = defaultdict(float)
        for kernel in outcome.report.kernels:
            line = outcome.user_line(kernel.file, kernel.line)
            for piece in (each for each in pieces if each.holds(kernel.file, line)):
                self.launches[piece] += kernel.launches
                self.kernel_seconds[piece] += kernel.seconds
        self.gains = {piece: serial(piece) if serial else 0.0 for piece in pieces}
        self.has_gains = serial is not None
        self.is_judged = self.is_measured or self.has_gains  # else we cannot tell what pays
        self.of = {
            piece: self.launches[piece] * (QUEUED_LAUNCH if piece in queued else LAUNCH)
            + (
                self.kernel_seconds[piece]
                if self.is_measured
                else self.gains[piece] / _KERNEL_SPEED_UP
            )
            for piece in pieces
        }
        for transfer in outcome.report.transfers:
            self._charge(transfer, pieces)

    def seconds(self) -> float:
        """Of the whole program."""
        if self.is_measured:
            return self._outcome.seconds
        return max(self._total - sum(self.gains.values()), 0.0) + sum(self.of.values())

    def working_seconds(self) -> float:
        """Of the part that a tuning can change: from the device's first work to its last.

        A short trial may spend most of its time on setting up, and a long run will not.
        """
        if self._outcome.is_cut_short:
            return math.inf
        if not self.is_measured:
            return sum(self.of.values())
        work = [e for e in self._outcome.report.events if e.kind in _WORK]
        return max((e.end for e in work), default=0.0) - min((e.start for e in work), default=0.0)

    def _charge(self, transfer: Transfer, pieces: Sequence[Piece]) -> None:
        """The pieces that an array is held for share its copies, each as it gains."""
        file, line = transfer.file, self._outcome.user_line(transfer.file, transfer.line)
        users = (
            []
            if transfer.directive in ("data", "enter data", "exit data", "update")
            else [p for p in pieces if p.holds(file, line)]
        )
        for hold in () if users else self._layout.holds.all:
            places = [(hold.procedure.file, hold.lines[0])]
            places += ((u.procedure.file, u.statement.first) for u in hold.service.updates)
            if (file, line) in places:
                touches = self._layout.touches
                found = touches.of(hold.procedure, *hold.lines)
                users += (t.piece for t in found if t.piece and touches.meets(t, hold.array))
        users = list(dict.fromkeys(users)) or list(pieces)
        estimate = transfer.count * LAUNCH + transfer.bytes / _BYTES_A_SECOND
        total = sum(self.gains[piece] for piece in users)
        for piece in users:
            share = self.gains[piece] / total if total else 1 / len(users)
            self.of[piece] += share * (transfer.seconds if self.is_measured else estimate)
