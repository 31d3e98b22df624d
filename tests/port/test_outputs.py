"""What a port's output may differ in, and what it may not."""

import struct

import pytest

from acc_kernel.port.outputs import Output, compare


def doubles(*values):
    return b"head" + struct.pack(f">{len(values)}d", *values)


@pytest.mark.parametrize(
    ("serial", "port", "again", "is_same"),
    [
        ("sum 1.0000001", "sum 1.0000002", None, True),
        ("sum 12.34", "sum 12.35", None, True),
        ("sum 12.34", "sum 12.36", None, False),
        ("sum 0.4", "sum 0.5", None, False),
        ("count 1000000000", "count 1000000001", None, False),
        ("error 2.2e-16", "error -7.1e-15", None, True),
        ("error 2.2e-16", "error 7.1e-9", None, False),
        ("sum 12.34", "sum nan", None, False),
        ("sum 12.34", "sum 12.34\nmore", None, False),
        ("0.513 7", "0.002 7", "0.513 7", False),
        ("0.513 7", "0.002 7", "0.524 7", True),
        ("0.513 7", "0.002 8", "0.524 7", False),
        (doubles(1.5, 3.0), doubles(1.5 + 1e-15, 3.0), None, True),
        (doubles(1.5, 3.0), doubles(1.6, 3.0), None, False),
        (struct.pack("4i", 1, 2, 3, 4), struct.pack("4i", 1, 2, 4, 4), None, False),
    ],
)
def test_differences(serial, port, again, is_same):
    serial, port, again = (each and Output(0, {"it": each}) for each in (serial, port, again))
    comparison = compare(serial, port, again, 1e-6)
    assert (not comparison.difference) == is_same
    assert comparison.excuses or not is_same
