"""Given a loop and its accesses, finds what ties one iteration to another.

`scalars.py` sorts the scalars into reductions, privates and those that carry a value. For memory,
`conflicts.py` picks the pairs of accesses that matter, `equations.py` states when a pair is to one
element, and `solver.py` has isl decide. `causes.py` puts the outcome into words.
"""
