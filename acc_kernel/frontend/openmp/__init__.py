"""OpenMP's rules for a whole `target` region, spelled out as OpenACC clauses.

A site with OpenMP's directives comes in, from any front end. After `settle`, later stages need not
know OpenMP: each loop has its levels, and each scalar whose default differs between the two models
is named in a clause.

regions  gives the loops their levels, and adds the implied clauses
blocks   turns `teams` and `parallel` blocks into loops
threads  cuts a `parallel` block at its barriers
files    deals with what concerns a whole file, such as `declare target`
team_scalars  finds the scalars of which each team can have its own
both_models   drops the OpenMP of a file that has OpenACC for the same loops
clauses  reads and changes the clauses of a directive, for the others
"""

from .blocks import enclose
from .both_models import Written, redundant_openmp
from .clauses import clause_of, with_clauses
from .files import declared, review, wanted
from .regions import settle

__all__ = [
    "Written",
    "clause_of",
    "declared",
    "enclose",
    "redundant_openmp",
    "review",
    "settle",
    "wanted",
    "with_clauses",
]
