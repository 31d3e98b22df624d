"""The C front end. A `Request` for a C file comes in, and its `Unit` goes out.

Start at `unit`. All that needs no pycparser is in `cfamily`, which C++ shares.

toplevel, file, scope          split the file into declarations, and say what each name means
parsing, keywords, attributes  hand pycparser one declaration or expression, in standard C
types, structs, declarations   turn declarations into types and variables
sites, names, outline          walk the host code, bind its directives and outline the rest
routines, statements           lower the functions and statements of device code
expressions, calls             lower its expressions, with `initializers` for values in braces
"""

from .unit import translate

__all__ = ["translate"]
