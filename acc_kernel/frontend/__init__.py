"""The front ends, which read one source file each.

A `Request` comes in (`request`), with the text and the host compiler's flags. A `Unit` goes out
(`ir/program.py`), which holds:

- a site for each directive that the host executes, with the IR of its statement if it is a compute
  construct;
- the IR of each routine that device code may call;
- an outline of what the host does between the sites;
- the user's host code, in which glue that calls a launcher stands for each site.

c, cpp, fortran  are the three front ends, and know nothing of each other
cfamily          has what C and C++ share; Fortran takes its calls of C's library from there too
openmp           restates an OpenMP `target` region in OpenACC's clauses, for all three
atomics          recognises the forms of statement that `atomic` allows
preprocessor     runs the host's preprocessor within limits
"""
