"""What device code does, whatever its schedule. Nothing here changes the IR or writes code.

In: the IR of a region or a routine. Out: `RegionFacts` (`region.py`, the entry), which says whether
each loop is independent and why not, and what part of each array is reached (`facts.py`).

From the simplest to the most exact:

- `effects.py` knows which variables some code reads and writes, and `origins.py` where the host
  got a region's pointers from.
- `symbolic/` lists every access, with its subscripts as polynomials.
- `dependence/` compares the accesses of different iterations.
- `memory/` bounds the elements that they reach.
- `concurrency.py` and `gang_races.py` are given a schedule, and find what may then clash.
"""
