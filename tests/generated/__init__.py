"""Seeded, valid, whole programs in C, C++ and Fortran, compared with the `serial` device.

    nests ─► directives ─► programs ─► c, fortran ─► check ─► shrink
    loops    clauses       calls, data  source text   runs     a small case

All of them work on the language-neutral nodes of `model`. The first three only propose:
`interpreter` runs each proposal under OpenACC's rules, and rejects it if it has a race, a stale
read or inexact arithmetic. It also measures the arrays, so that each has exactly the size it needs.
The shrinker asks it too, so a shrunk program is still valid.

`python -m tests.generated --help` describes a long run.
"""
