"""Given accesses, finds the parts of arrays that they reach.

`extents.py` gives a region's first and last element, for implicit data clauses, and `coverage.py`
says how it uses those between. `spans.py` has rectangles of elements, with which `footprints.py`
compares the host's statements, the clauses and the regions.
"""
