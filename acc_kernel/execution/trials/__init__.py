"""Running a program again, unseen: with other options, or with its text changed.

`runs` is the one mechanism: it builds and runs a variant of a `Subject` on the CPU, within a time
limit, unless `confinement` cannot show that the variant has no effect outside itself;
`stand_ins` keeps it from changing the user's files. On it, `look` takes the second look, a run with
every check on, and `cures` tries cures. `background` takes a notebook's looks while the learner
reads the report.
`origins` keeps each report's subject, for the checks of exercises.
"""
