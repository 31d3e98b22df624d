import pytest

from acc_kernel.report.agreement import agreement


@pytest.mark.parametrize(
    ("one", "other", "verdict"),
    [
        ("sum 3\n", "sum   3\n\n", "same"),
        ("sum 3\n", "sum 4\n", "differs"),
        ("count 10000001", "count 10000002", "differs"),
        ("sum 3\n", "sum 3\nand more\n", "differs"),
        ("sum nan", "sum 1.0", "differs"),
        ("pi = 3.14159265359", "pi = 3.14159265358", "same within rounding"),
        ("1.00000001D+03", "1.00000002D+03", "same within rounding"),
        ("pi = 3.14159", "pi = 3.15", "differs"),
        ("total: 1.5 s, 20 GB/s", "total: 0.1 s, 300 GB/s", "same but for timings"),
        ("seconds 1.5 check 7.0", "seconds 0.2 check 7.0", "same but for timings"),
        ("seconds 1.5 check 7.0", "seconds 0.2 check 8.0", "differs"),
        ("Time (ms): 12", "Time (ms): 3", "same but for timings"),
        ("r 1 s = 2", "r 5 s = 2", "differs"),
        ("x1 = 2", "x2 = 2", "differs"),
    ],
)
def test_outputs(one, other, verdict):
    assert agreement(one, other).verdict == verdict
