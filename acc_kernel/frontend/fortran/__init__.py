"""The Fortran front end.

preprocess, reader    the text, as one statement or directive at a time
syntax, terms         its tree, from tree-sitter
declarations, scopes  what each name means; `modules` has those of other files
sites                 the host's directives, with their glue, which `hosttext` splices in
statements, routines  device code, lowered through `expressions` and `assignments`
"""

from .units import translate

__all__ = ["translate"]
