"""`--share`: Python's scalars and arrays as variables of a cell.

The cell declares each as a static variable (`declarations`). Values travel through a memory file
(`exchange`), never in the source, so new values need no new build.
"""
