"""Decides which threads run each loop, and how each variable reaches the device.

In: the units of a whole program. Out: a `Region` for each compute construct (`regions.py`, the
entry), made of the kernels, nests and private copies of `plan.py`. These are tables beside the IR,
so every later stage speaks of the same nodes. `acc run --dump schedule` prints them.

- The program: `linking.py` finds routines and globals across files. `association.py` and
  `extremes.py` make the only changes to the IR, before anything else looks at it. `shards.py` cuts
  a large program into shards that can be translated at the same time.
- Kernels: `splitting.py` cuts a `kernels` region into several, around what the launcher can
  evaluate (`launcher_values.py`).
- Loops: `independence.py` says which may be parallel, `joining.py` and `loops.py` make nests of
  them, `levels.py` and `lanes.py` give those their levels, and `gangs.py` withholds `gang` where it
  is unsafe. `copies.py` adds private copies and reductions, and `tiling.py` the layout on a GPU,
  where `windows.py` and `interior.py` simplify a stencil's loops and edges. `batches.py` does
  for a thread's own loops what a tile does for a nest, and `registers.py` bounds a thread's share.
  `refills.py` keeps a GPU's lanes busy in uneven loops, and `simd.py` says where a CPU's lanes are
  safe.
- Variables: `variables.py` lists them, `traffic.py` finds how the kernels use them, and `modes.py`
  settles how each is passed. `results.py` and `afterwards.py` find the scalars that the host gets
  back, and `targets.py` the sections that lie behind pointers.
- `work.py` estimates a launch's arithmetic and bytes, for the report.
- Memory on a GPU: `memory.py` finds the arrays that are apart or small, `tallies.py` the tables of
  which each gang keeps a copy, and `scratchpads.py` a thread's arrays for shared memory.
- `wording.py` has the words for a nest.
"""
