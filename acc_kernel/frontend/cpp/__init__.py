"""The C++ front end. A `Request` for a C++ file comes in, and its `Unit` goes out.

Start at `unit`. All that needs no libclang is in `cfamily`, which C shares.

worker, clang                   run libclang in a process of its own, and reuse library headers
clang_copy                      is the text that libclang reads, with a mark for each directive
context                         holds what is known of the file, and of the function at hand
sites, names, outline           walk the host code, bind its directives and outline the rest
routine_directives, routines    find the functions that are device code, and lower them
statements, ranges              lower statements, and range-based `for`
expressions, calls, objects     lower expressions, calls and constructors
types, variables, standard      give IR types and variables, and know the standard library
members, lambdas, references    make variables of what lies in the host's objects and closures
instances                       lets one text of glue serve every instance of a template
"""

from .worker import translate

__all__ = ["translate"]
