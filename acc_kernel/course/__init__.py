"""The course: checks of exercises, and the lessons as a learner and an instructor meet them.

`judging` turns a `Task` and a run into a `verdict`. It reads the run's report (`goals`), and then
runs the program again, unseen (`reruns`), to learn what no report shows, such as the `order` of
its queues. `lessons` finds the tutorials and makes a learner's copies, `welcome` writes the page
that opens first, with their `progress`. `recordings` keeps what a GPU did with each lesson's cells,
and `grading` runs learners' notebooks.
"""

from ..toolchain.package import ROOT

# The tutorials: in an installed package, or else in the checkout.
ORIGINALS = ROOT / "tutorials" if (ROOT / "tutorials").is_dir() else ROOT.parent / "tutorials"
WELCOME = "Welcome.ipynb"  # it marks a folder as a learner's copy of them
