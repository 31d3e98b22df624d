"""A source text and its options come in; a `Report` of its build and its run goes out.

`session` is the way in. `cells` says what to build, and `devices` where to run it. The program runs
in a process of its own (`runner`), which `watch` follows within the `limits`. `trace`, `samples`
and `faults` read what it left behind, `host_time` shares out the host's time, and `outcome` puts
all that into the report; `steps` strings these together.
The next run's process is the `spare`, which after most programs is the same one (`renewal`).
`trials` then runs the program again, unseen, to check it and to try its cures.
`executables` reports on a program that `acc cc` has built, which a `command` starts.
`prompts` gets typed input for a program, and `sweeps` refuses a sweep that changes nothing.
"""
