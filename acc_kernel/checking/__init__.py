"""The checks that are made while a program runs, for what analysis could not settle before.

`doubts` decides what a kernel leaves open. If anything, or under `--check`, the kernel gets a
twin (`twins`) whose accesses (`sites`) go through runtime/include/acc_device_watch.h, and its
launcher describes that twin to the runtime (`tables`). The runtime gives the twin shadow memory
(runtime/src/watched_launch.cpp), and words what it finds (findings.cpp), so that an executable
reports without Python. After a run, `findings` adds the cures, which need the analysis.

Under `--check` the runtime also keeps a state for every mapped byte (elements.cpp), which the
host's own accesses change too (host_accesses.cpp). `verify` is the launcher's part of `--verify`.
"""
