"""`acc port`: from a serial program to one with directives, in steps that are each run and timed.

Start at `porting`. It has `search` find the best plan, `steps` tell that as steps, and `text` lay
them out with the `caveats`. A *plan* is a set of *pieces*, the statements that run on the device.
All its other directives follow from those.

- What the program does: `survey` has the translator read it, `aliases` says which names of
  `arrays` lead to the same memory, and `touches` who uses which array on which line,
  with `hidden`, `arguments` and `reshaping` for the uses that a line does not show.
- What runs on the device: `choice` picks the pieces, and `nests` finds the clauses of each, with
  `leftovers` for the values that `private` would lose.
- Where the data is: `holds` keeps arrays on the device, and `updates` serves the host meanwhile.
  `sections` names the arrays, from `sizes` of their allocations or from what the pieces `reach`,
  with the names of `constants`.
- The text: `plan` and `routines` word the directives, and `writing` puts them among the lines.
- Whether it is right, and pays: `runs` runs a text, `outputs` compares it with the serial program,
  and `costs` accounts for its time.
"""
