"""What the C and C++ front ends share: every step that needs neither pycparser nor libclang.

Text, tokens or already lowered operands come in. Directives, IR nodes, sites and the host's text
with its glue go out.

Reading
    preprocess  runs the preprocessor, and parses the directives in its output
    preamble    spares it the library's headers, when a file is edited
    tokens      splits that text into tokens
    skeleton    finds a function's statements among the tokens
Lowering
    literals, operators, library  give C's values, operators and functions their IR and types
    loops, statements             recognise counted loops, and lower what else needs no tree
    refusals                      words the errors that both languages give
The host's side
    sites             collects a file's sites, `declare` directives and globals
    regions           finds the variables that a region uses, and jumps across its edge
    separate_members  lets a region use a struct of which only members are on the device
    glue, pragmas     write the calls of launchers into the text, and take the pragmas out
"""
