"""The one reader of directives, for every language.

A directive's text comes in, and an `ir.directives.Directive` goes out, or an error that names the
mistake. `grammar.parse` reads OpenACC, its old spellings (`legacy`) and OpenMP's target directives
(`openmp`) into the same nodes. `binding.bind` then connects those to the variables that a front end
has in scope. What each clause is, and where it may stand, is in `ir/clause_table.py`.
"""
