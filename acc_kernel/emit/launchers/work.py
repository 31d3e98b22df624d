"""The lines with which a launcher tells the runtime how much work a launch has."""

from __future__ import annotations

from ...schedule.plan import Kernel
from ...schedule.work import Amount, work_of
from .clauses import combined, flags_that_hold
from .compute import ComputeLauncher


def expected_work(launcher: ComputeLauncher, kernel: Kernel) -> list[str]:
    work = work_of(launcher.region, kernel)
    trips = [launcher.host.value(count) if count else "1" for count in work.trips]

    def total(amount: Amount) -> str:
        terms = ([str(n), *(f"trips[{loop}]" for loop in loops)] for loops, n in amount.items())
        return " + ".join(map(" * ".join, terms)) or "0"

    shares = []
    for (variable, _), amount in work.reached.items():
        words = launcher.words.get(variable, "0") if variable else "0"
        size = total(amount) if all(map(work.is_known, amount)) else "ACC_UNKNOWN"
        shares.append(f"{{{words}, {size}}}")
    amounts = ", ".join(map(total, (work.single, work.double, work.atomics, work.requested)))
    doubts = flags_that_hold(MAY_BE_MORE=work.may_be_more, MAY_BE_LESS=work.may_be_less)
    return [
        f"const double trips[] = {{{', '.join([*trips, '0'])}}};",
        f"const acc_share shares[] = {{{', '.join([*shares, '{0}'])}}};",
        f"const acc_work work = {{{amounts}, {combined(doubts)}, {len(shares)}, shares}};",
        "acc_rt_expect(region, &work);",
    ]
