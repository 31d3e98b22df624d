"""The C++ front end.

The C front end's `preprocess` finds the directives. `marked` turns them into statements, in a copy
of the user's text that libclang reads (`clang`), in a process of its own (`worker`). `sites` walks
the host code; `statements`, `expressions`, `calls` and `objects` lower device code, and `standard`
knows the parts of the standard library that have a meaning of their own there.
`members` and `lambdas` make variables of what lies in the host's objects, and `instances` lets one
text of glue serve every instance of a template.
"""

from .worker import translate

__all__ = ["translate"]
