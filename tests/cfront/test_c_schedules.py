"""Loops of C that are best left to one thread."""

from acc_kernel.translate import Settings, finish

COUNTS = """void count(int n, int *bins) {
#pragma acc parallel loop copy(bins[0:n + 4])
  for (int i = 0; i < n; i++)
#pragma acc loop
    for (int k = 0; k < 4; k++)
#pragma acc atomic
      bins[%s]++;
}
"""


def test_a_short_loop_over_one_atomic_target_stays_in_its_thread(translate_c):
    def inner(subscript):
        notes = finish([translate_c(COUNTS % subscript)], Settings("gpu")).diagnostics
        return next(d.message for d in notes if d.code == "schedule" and d.pos.line == 5)

    assert "seq in each thread" in inner("i")
    assert "vector" in inner("i + k")
