"""The language-neutral form of a program: what front ends give, and every later stage reads.

Nothing comes in: this package only defines data. Types, expressions and statements, with the
functions that build and walk them, are imported from here, as `ir.Loop`. The rest is by module:

    program       a source file's `Unit`, with a `Site` for each directive that the host executes
    directives    a parsed directive, with its clauses and their operands
    clause_table  what each clause is and does
    reductions    the reduction operators
    slots         the layout of the integers that the host hands to a launcher
    host          an outline of what the host does between directives
    loops, trips  the statements in a loop, and how often it runs
    calls         the routines that calls lead to, and what they may change
    show          an expression as the user would write it
"""

from .build import *  # noqa: F403
from .expressions import *  # noqa: F403
from .statements import *  # noqa: F403
from .types import *  # noqa: F403
from .walk import *  # noqa: F403
