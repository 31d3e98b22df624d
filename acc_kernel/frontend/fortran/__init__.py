"""The Fortran front end. A `Request` for a Fortran file comes in, and its `Unit` goes out.

Start at `units`.

Reading
    preprocess, reader               give one statement or directive at a time
    respelling, syntax, terms        give the tree of statements and of expressions
Names
    declarations, scopes, constructs  say what each name means; `modules` has those of other files
    summaries                         keeps those in files
    datatypes, variables              give a name its IR type and its variable
The host's side
    sites, markers, whole_arrays  walk the host's statements, and read and bind their directives
    stdpar                        gives `do concurrent` a directive, under `-stdpar`
    concurrent                    writes its types and locality specifiers as gfortran reads them
    glue, designators, globals    write the calls of launchers, which `hosttext` splices in
    contiguous, contiguous_glue   pass arrays to `contiguous` dummy arguments
    device_data                   lets CUDA Fortran's device variables be declared, but not used
    spans                         finds the lines of every loop, for `acc assess`
    conformance, outline          check shapes before a region, and outline the host's statements
Device code
    routines, statements, context                lower procedures and statements
    assignments, overlap, pointers, allocations  lower assignments, and `printing` lowers output
    foralls                                      lowers `forall`, and the head of `do concurrent`
    locality                                     finds the own variables of `do concurrent`
    expressions, values, arithmetic, strings     lower expressions
    calls, arguments                             lower calls of the user's procedures
    intrinsics                                   lowers those of Fortran's own, with `bits`,
                                                 `inquiries`, `reductions` and `reshaping`
"""

from .units import sequential_unit, summarise, translate

__all__ = ["sequential_unit", "summarise", "translate"]
