"""Cutting a large program into shards, which can be translated and compiled at the same time.

Each shard is scheduled with the whole program in view, so its kernels are the same as they would
otherwise be. The cuts in a file depend on that file alone: after an edit elsewhere, its shards have
the texts that they had, and the cache has their code.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .. import ir
from ..ir.program import Site, Unit

# Weights are in nodes of the IR. A shard of this weight takes about a second to build, of which
# starting its compilers is a tenth.
SHARD_WEIGHT = 8000
# The compilers take as long over an empty kernel and its launcher as over this many nodes.
_KERNEL_WEIGHT = 800


class Shard(NamedTuple):
    sites: Sequence[Site] = ()  # which get their kernels and launchers
    followed: Sequence[Unit] = ()  # whose data flow is checked
    is_main: bool = False  # it has what a program has only once

    @classmethod
    def whole(cls, units: Sequence[Unit]) -> Shard:
        return cls(list({site: None for unit in units for site in unit.sites}), units, True)

    @property
    def analysed(self) -> list[Site]:
        """The compute constructs that it needs the facts of."""
        sites = [*self.sites, *(site for unit in self.followed for site in unit.sites)]
        return [site for site in dict.fromkeys(sites) if site.body]

    @property
    def weight(self) -> int:
        return sum(map(_weight, self.analysed))


def _weight(site: Site) -> int:
    return _KERNEL_WEIGHT + len(ir.walk(site.body)) if site.body else 0


def cut(units: Sequence[Unit]) -> list[Shard]:
    """Shards that have every site once, and follow every unit once."""
    # Kernels are named by procedure and line, and only within one shard are equal names told apart.
    names = Counter(_name(site) for site in Shard.whole(units).analysed)
    main: list[Site] = []
    shards: list[Shard] = []
    seen: set[Site] = set()
    for unit in (unit for unit in units if unit.sites):
        own = [site for site in unit.sites if site not in seen]
        seen.update(own)
        main += [site for site in own if names[_name(site)] > 1]
        runs = list(_runs([site for site in own if names[_name(site)] <= 1]))
        if len(runs) == 1:
            shards.append(Shard(runs[0], [unit]))
        else:
            shards += [*map(Shard, runs), Shard(followed=[unit])]
    return [Shard(main, is_main=True), *shards]


def _name(site: Site) -> tuple[str, int]:
    return site.procedure, site.directive.pos.line


def _runs(sites: Sequence[Site]) -> Iterator[list[Site]]:
    """Neighbours, up to the weight of a shard."""
    run: list[Site] = []
    total = 0
    for site in sites:
        if total and total + _weight(site) > SHARD_WEIGHT:
            yield run
            run, total = [], 0
        run.append(site)
        total += _weight(site)
    yield run
