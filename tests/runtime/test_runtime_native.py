"""The native library by itself, on `cpu` and on a fake CUDA driver, with and without sanitizers."""

import itertools
import os
import random
import subprocess
from pathlib import Path

import pytest

import acc_kernel
from acc_kernel.execution.trace import progress, read_trace
from acc_kernel.report.model import Report
from acc_kernel.report.text import render
from acc_kernel.toolchain import compilers, gpus, native, nvrtc, package
from acc_kernel.toolchain.cache import Cache

HERE = Path(__file__).parent / "native"
SANITIZE = ("-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-g1")


def build(*words):
    command = [*compilers.find("c++").command, "-std=c++17", "-pthread", f"-I{package.INCLUDE}"]
    subprocess.run([*command, *map(str, words), "-ldl"], check=True)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("native")
    build("-O1", "-shared", "-fPIC", HERE / "fake_cuda.cpp", "-o", folder / "libcuda.so.1")
    build("-O1", "-c", HERE / "exercise.cpp", "-o", folder / "exercise.o")
    return folder


@pytest.fixture(scope="module")
def plain(folder):
    library = native.runtime(Cache())
    link = (library / "libacc.so", f"-Wl,-rpath,{library}")
    build(folder / "exercise.o", *link, "-o", folder / "plain")
    return folder / "plain"


@pytest.fixture(scope="module")
def sanitized(folder):
    whole = folder / "runtime.cpp"
    includes = "".join(f'#include "{f}"\n' for f in package.native_files("src", ".cpp"))
    whole.write_text(includes + native.wording_table())
    flags = (*SANITIZE, "-fno-exceptions", "-fno-rtti", "-no-pie")
    build(*flags, whole, folder / "exercise.o", "-o", folder / "sanitized")
    return folder / "sanitized"


def exercise(program, trace, *words, **settings):
    environment = {
        **os.environ,
        "LD_LIBRARY_PATH": str(program.parent),
        "ACC_KERNEL_TRACE": str(trace),
        "ASAN_OPTIONS": "detect_leaks=0",  # the runtime lasts as long as the process
        **settings,
    }
    command = [program, *map(str, words)]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)


@pytest.mark.parametrize("variant", ["plain", pytest.param("sanitized", marks=pytest.mark.slow)])
def test_random_programs_agree_with_the_model(request, tmp_path, variant):
    """One test for each build, which parallel workers would otherwise each make."""
    for kind, seed in itertools.product(("cpu", "gpu"), (1, 2)):
        trace = tmp_path / f"{kind}-{seed}"
        check_trace(
            exercise(request.getfixturevalue(variant), trace, kind, seed, 3000), trace, kind
        )


def test_each_group_of_kernels_is_compiled_once_and_loaded(folder, monkeypatch):
    compiled, prepare = [], nvrtc.prepare
    monkeypatch.setattr(nvrtc, "prepare", lambda *a: compiled.append(a) or prepare(*a))
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1})
    monkeypatch.setattr(gpus, "visible", lambda _: [gpus.Gpu("Fake GPU", 90, "", 13000)])
    monkeypatch.setenv("LD_LIBRARY_PATH", str(folder))
    kernel = "#pragma acc serial\na[0] = %d;\n"
    text = f"int a[1];\nvoid unused(void) {{\n{kernel}{kernel}}}\nint main(void) {{}}"
    first, second, edited = random.sample(range(10**9), 3)
    for numbers in ((first, second), (first, edited)):
        report = acc_kernel.run(text % numbers, device="gpu")
        assert (report.errors, report.stdout) == ([], "loaded a cubin\n" * 2)
        assert all(str(number) in report.ptx for number in numbers)
    assert len(compiled) == 3


@pytest.mark.gpu
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_random_programs_on_a_real_gpu(plain, tmp_path, seed):
    architecture = gpus.visible(Cache())[0].architecture
    image = nvrtc.compile_kernels((HERE / "advance.cu").read_text(), "advance.cu", architecture)
    (tmp_path / "image").write_bytes(image.cubin)
    real = {"LD_LIBRARY_PATH": os.environ.get("LD_LIBRARY_PATH", "")}
    run = exercise(plain, tmp_path / "trace", "gpu", seed, 8000, tmp_path / "image", **real)
    check_trace(run, tmp_path / "trace", "gpu")


def check_trace(run, path, kind):
    assert (run.returncode, run.stderr) == (0, ""), (run.stdout, read_trace(path).diagnostics)
    launches, to_device, to_host = map(int, run.stdout.split())
    assert progress(path) == (launches, to_device, to_host, 0)

    trace = read_trace(path)
    assert [d for d in trace.diagnostics if d.severity != "note"] == []
    assert trace.device.kind == kind
    assert trace.kernels[0].launches == launches
    for direction, expected in (("to-device", to_device), ("to-host", to_host)):
        assert sum(t.bytes for t in trace.transfers if t.direction == direction) == expected
        assert sum(e.bytes for e in trace.events if e.kind == direction) == expected
    assert sum(e.count for e in trace.events if e.kind == "kernel") == launches
    assert all(0 <= e.start <= e.end <= trace.seconds * 1.5 for e in trace.events)


def test_memory_is_pinned_when_it_pays_and_unpinned_when_freed(plain, tmp_path):
    log = exercise(plain, tmp_path / "trace", "gpu", 3, 1500, FAKE_CUDA_LOG="1").stderr.splitlines()
    heap = [line for line in log if line in (f"pinned {700 * 501 * 4}", f"pinned {5 * 20001 * 4}")]
    assert heap and len(heap) == log.count("unpinned")
    assert log.count(f"pinned {200 * 300 * 4}") == 1  # the static array, for good


def test_any_failed_driver_call_is_reported_or_harmless(plain, tmp_path):
    right = exercise(plain, tmp_path / "trace", "gpu", 4, 40).stdout
    stops = 0
    for call in range(1, 200, 3):
        run = exercise(plain, tmp_path / "trace", "gpu", 4, 40, FAKE_CUDA_FAIL=str(call))
        errors = [d for d in read_trace(tmp_path / "trace").diagnostics if d.severity == "error"]
        if errors:
            assert run.returncode == 1 and "CUDA_ERROR_UNKNOWN" in errors[0].message, call
            stops += 1
        else:
            assert (run.returncode, run.stdout) == (0, right), (call, run.stderr)
    assert stops > 30


def test_a_damaged_trace_is_read_as_far_as_it_goes(plain, tmp_path):
    path = tmp_path / "trace"
    exercise(plain, path, "gpu", 5, 100)
    whole = path.read_bytes()
    written = [at for at, byte in enumerate(whole) if byte]
    records = [at for at in written if at > 200_000]
    rng = random.Random(1)
    for _ in range(300):
        data = bytearray(whole)
        for _ in range(rng.randint(1, 8)):
            at = rng.choice(rng.choice([range(8, 256), written, records]))
            data[at : at + 8] = rng.choice([rng.randbytes(8), b"\xff" * 8, bytes(8), b"@" * 8])
        path.write_bytes(data[: rng.choice([len(data), len(data), rng.choice(written)])])
        trace = read_trace(path, locate=lambda calls: {})
        assert all(e.end >= e.start >= 0 and e.count > 0 for e in trace.events)
        assert all(t.count >= t.unused >= 0 for t in trace.transfers)
        if trace.device:
            parts = (trace.diagnostics, trace.kernels, trace.transfers, trace.events, trace.memory)
            assert isinstance(render(Report(trace.device, 0, *parts)), str)
    assert read_trace(tmp_path / "missing").events == []
