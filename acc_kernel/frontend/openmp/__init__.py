"""OpenMP's rules for a whole `target` region, spelled out as OpenACC clauses.

After `settle`, later stages need not know OpenMP: each loop has its levels, and each scalar whose
default differs between the two models is named in a clause.
"""

from .blocks import enclose
from .clauses import clause_of, with_clauses
from .files import declared, review, wanted
from .regions import settle

__all__ = ["clause_of", "declared", "enclose", "review", "settle", "wanted", "with_clauses"]
