from dataclasses import replace

import pytest

import acc_kernel
from acc_kernel import advice
from acc_kernel.advice import advise
from acc_kernel.report.model import DeviceInfo


@pytest.fixture
def as_on_a_gpu(monkeypatch):
    """Runs on `cpu`, and advises as if a GPU had taken the given times for the same work."""

    def run(source, kernel, copy=0.0, **shape):
        def advise_as_if(report, units, settings):
            report.device = DeviceInfo("gpu", "A card", 1e12, 100)
            shaped = {"grid": (1000, 1, 1), "block": (128, 1, 1), **shape}
            report.kernels = [
                replace(k, seconds=kernel * k.launches, **shaped) for k in report.kernels
            ]
            report.transfers = [replace(t, seconds=copy * t.count) for t in report.transfers]
            report.seconds = 2 * sum(each.seconds for each in report.kernels + report.transfers)
            return advise(report, units, settings)

        with monkeypatch.context() as patch:
            patch.setattr(advice, "advise", advise_as_if)
            return acc_kernel.run(source, device="cpu")

    return run
