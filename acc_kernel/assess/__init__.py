"""`acc assess`: where a serial program spends its time, and which of its loops can be parallel.

Start at `assessment`. It has `sampling` run the program and note its call stacks, and adds those up
by loop, procedure and line. `questions` puts a directive before each costly loop and has the
translator analyse it, `verdicts` words the answer, and `text` lays it all out.
"""
