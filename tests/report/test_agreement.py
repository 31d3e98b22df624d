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
        ("pi = 3.1415926536", "pi = 3.1415926516", "differs"),
        ("checksum 1234.500 seconds 0.310", "checksum 99.000 seconds 0.110", "differs"),
        ("checksum 12.5 seconds 0.310", "checksum 12.5 seconds 0.110", "same but for timings"),
        ("took 512 iterations", "took 3 iterations", "differs"),
        ("time 0.3 seconds 512.0", "time 0.1 seconds 3.0", "differs"),
        ("time: 12", "time: 13", "differs"),
        ("time 1.5 years", "time 2.5 years", "differs"),
        ("sin(s) = 0.5", "sin(s) = 0.7", "differs"),
        ("2000 flops, 4 parsecs", "3000 flops, 4 parsecs", "differs"),
        ("Time (seconds): 1.2", "Time (seconds): 0.2", "same but for timings"),
        (" Time in seconds =  1.2", " Time in seconds = 11.0", "same but for timings"),
        ("took 1.5 s 20 GB/s", "took 0.1 s 300 GB/s", "same but for timings"),
        ("speedup: 1.5x", "speedup: 2.5x", "same but for timings"),
        ("1.0000000000001D+03", "1.0000000000002D+03", "same within rounding"),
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
