"""The user's text, made ready for a front end.

A file or a cell comes in, as it was saved or typed. A `Source` goes out: clean text with a language
and a form, whose lines still have the user's numbers.

sources    cleans the text, tells its language, and orders Fortran modules before their users
fragments  puts a main program around a cell of bare statements
dialect    rewrites Fortran that only NVIDIA's compiler accepts
brackets   counts brackets, for every package that reads text without a parser

The `openacc` module is partly written from a table, `openacc_routines`, by `fortran_interfaces`.
The build compiles that text, and the Fortran front end takes the routines' names from the table.
"""
