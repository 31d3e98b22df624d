"""GPUs, drivers and launchers that are not here, as a fake driver and `nvidia-smi` show them."""

import fcntl
import os
import subprocess
import sys
from pathlib import Path

import pytest

import acc_kernel
from acc_kernel import doctor
from acc_kernel.execution import devices
from acc_kernel.execution.session import Session
from acc_kernel.options import Options, parse
from acc_kernel.toolchain import compilers, gpus, libraries, package
from acc_kernel.toolchain.cache import Cache

ROOT = Path(__file__).parents[2]
REGION = "int a[1];\n#pragma acc serial\na[0] = 1;\n"


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return str(path)


@pytest.fixture(autouse=True)
def tools(monkeypatch, tmp_path):
    """A folder that is first on the path, on a machine that has assigned no GPU."""
    for name in ("ACC_DEVICE_NUM", *gpus.LOCAL_RANKS):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    return tmp_path


@pytest.fixture(scope="module")
def fake_driver(tmp_path_factory):
    library = tmp_path_factory.mktemp("driver") / "libcuda.so.1"
    source = Path(__file__).parent / "native/fake_cuda.cpp"
    flags = ["-std=c++17", "-shared", "-fPIC", "-pthread", f"-I{package.INCLUDE}"]
    subprocess.run([*compilers.find("c++").command, *flags, source, "-o", library], check=True)
    return library.parent


@pytest.fixture
def one_gpu(fake_driver, monkeypatch, tmp_path):
    """The product asks the fake driver as it would a real one. Answers are kept for each node."""
    monkeypatch.setenv("LD_LIBRARY_PATH", str(fake_driver))
    monkeypatch.setattr(gpus, "_driver_files", lambda: [str(tmp_path)])


def have(monkeypatch, *architectures, driver=13000, exclusive=False):
    listed = [
        gpus.Gpu(f"G{n}", a, f"{n}{n}", driver, exclusive) for n, a in enumerate(architectures)
    ]
    monkeypatch.setattr(gpus, "visible", lambda cache: listed)


@pytest.mark.parametrize(
    ("cuda", "capabilities", "extra"),
    [
        ("13.0", "7.0", "cuda12"),
        ("13.0", "7.5", "cuda13"),
        ("13.1", "10.0 12.0", "cuda13"),
        ("13.0", "9.0 7.0", "cuda12"),
        ("13.0", "6.1 8.6", "cuda13"),
        ("13.0", "6.0", "nvrtc"),
        ("12.2", "7.0", "cuda12"),
        ("12.8", "12.0", "cuda12"),
        ("11.8", "8.0", "nvrtc"),
        ("", "", "nvrtc"),
    ],
)
def test_make_chooses_the_extra_by_driver_and_gpu_together(tools, cuda, capabilities, extra):
    banner = f"| NVIDIA-SMI 580.65.06  Driver Version: 580.65.06  CUDA Version: {cuda} |"
    answers = f'if [ $# = 0 ]; then echo "{banner}"; else printf "%s\\n" {capabilities}; fi'
    script(tools / "nvidia-smi", answers if cuda else "echo NVIDIA-SMI has failed; exit 9")
    command = ["make", "--dry-run", "lab", f"VENV={tools}/venv", f"PYTHON={sys.executable}"]
    plan = subprocess.check_output(command, cwd=ROOT, text=True, env={"PATH": os.environ["PATH"]})
    assert f"'.[cpp,lab,{extra}]'" in plan


@pytest.mark.parametrize(
    ("architecture", "driver", "reason"),
    [
        (60, 13000, "(Volta) or later"),
        (80, 11080, "driver 525"),
        (990, 14000, "Volta to Blackwell"),
    ],
)
def test_an_unsupported_gpu_leaves_the_cpu_device(monkeypatch, architecture, driver, reason):
    have(monkeypatch, architecture, driver=driver)
    report = acc_kernel.run(REGION + 'printf("%d", a[0]);')
    assert (report.device.kind, report.stdout) == ("cpu", "1")
    [note] = [each for each in report.diagnostics if each.code == "device"]
    assert reason in note.message


@pytest.mark.parametrize(("architecture", "driver"), [(70, 13000), (90, 12040)])
def test_cures_name_the_cuda_that_fits(monkeypatch, architecture, driver):
    have(monkeypatch, architecture, driver=driver)
    monkeypatch.setattr("acc_kernel.toolchain.nvrtc._paths", lambda majors: [])
    [error] = acc_kernel.run(REGION, device="gpu").errors
    assert 'pip install ".[cuda12]"' in error.message
    assert "[curand,cudart,nvcc,cccl]==12.9.*" in libraries.install_cure("curand.h")


@pytest.mark.parametrize(
    ("figures", "exclusive", "expected"),
    [
        (["90, 100", "0, 9000", "3, 500"], False, "G2"),
        (["80, 9000", "[N/A], 40", "60, 500"], False, "G1"),
        (["80, 9000", "50, 0", "[N/A], [Insufficient Permissions]"], False, "G2"),
        (["0, 500", "20, 3", "0, 500"], True, "G1"),
    ],
    ids=["shared", "MIG", "MIG in a container", "exclusive"],
)
def test_the_least_busy_gpu_is_taken(monkeypatch, tools, figures, exclusive, expected):
    script(
        tools / "nvidia-smi", "\n".join(f"echo 'GPU-{n}-{n}, {f}'" for n, f in enumerate(figures))
    )
    have(monkeypatch, 90, 90, 90, exclusive=exclusive)
    assert devices.choose("gpu", Cache()).name == expected


def test_an_idle_gpu_that_is_too_old_is_passed_over(monkeypatch, tools):
    script(tools / "nvidia-smi", "echo GPU-0-0, 0, 0; echo GPU-1-1, 90, 9000")
    have(monkeypatch, 61, 86)
    choice = devices.choose("gpu", Cache())
    assert (choice.name, choice.number) == ("G1", 1)


@pytest.mark.parametrize("variable", gpus.LOCAL_RANKS)
def test_a_launchers_rank_chooses_the_device(monkeypatch, variable):
    monkeypatch.setenv("SLURM_LOCALID", "0")  # of the job that the launcher runs in
    monkeypatch.setenv(variable, "5")
    monkeypatch.setenv("ACC_KERNEL_CPU_DEVICES", "3")
    text = '#include <openacc.h>\nprintf("%d", acc_get_device_num(acc_device_nvidia));'
    assert acc_kernel.run(text, device="cpu").stdout == "2"
    have(monkeypatch, 90, 90, 90)
    assert devices.choose("gpu", Cache()).number == 2


def test_an_exclusive_gpu_is_free_between_runs(one_gpu, monkeypatch, tmp_path):
    lock = tmp_path / "context"
    lock.touch()
    monkeypatch.setenv("FAKE_CUDA_EXCLUSIVE", str(lock))
    session = Session(spare=True)
    for text, succeeds in ((REGION, True), ("not C", False), (REGION, True)):
        assert (not session.run(text, parse(["--device", "gpu", "--no-check"])).errors) == succeeds
        with lock.open() as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    with lock.open() as file:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        [error] = session.run(REGION, Options(device="gpu")).errors
    session.close()
    assert "one process at a time" in error.message


def test_under_wsl2_the_host_may_touch_managed_memory_after_an_async_launch(one_gpu, monkeypatch):
    monkeypatch.setenv("FAKE_CUDA_WSL2", "1")
    text = """int *a = malloc(4), *b = malloc(4);
        #pragma acc serial async
        a[0] = 1;
        *(volatile int *)b = 2;
        #pragma acc wait
        printf("host wrote %d", *b);"""
    report = acc_kernel.run(text, device="gpu", managed=True, check=False)
    assert report.errors == [] and report.stdout.endswith("host wrote 2")


def test_a_kernel_within_one_tick_of_the_clock_takes_that_tick(one_gpu):
    [kernel] = acc_kernel.run(REGION, device="gpu", check=False).kernels
    assert kernel.seconds == pytest.approx(1024e-9)


def test_an_old_gcc_is_named_by_the_doctor_and_by_a_build(monkeypatch, tools):
    monkeypatch.setenv("FC", script(tools / "old", "echo 9.4.0"))
    [finding] = [each for each in doctor.examine() if each.subject == "Fortran compiler"]
    assert not finding.ok and "is GCC 9.4.0, and GCC 10" in finding.detail
    [error] = acc_kernel.run("program p\nend", device="cpu", lang="fortran").errors
    assert error.message == f"{finding.detail}. {finding.cure}"


def test_an_old_glibc_is_named(monkeypatch):
    monkeypatch.setattr(os, "confstr", lambda name: "glibc 2.17")
    system, *_ = doctor.examine()
    assert not system.ok and "glibc 2.17" in system.detail and "glibc 2.28" in system.cure


@pytest.mark.parametrize(("version", "replaced"), [("8.5.0", True), ("10", False)])
def test_the_set_up_replaces_a_gcc_that_is_too_old(tools, version, replaced):
    for name in ("gcc", "g++", "gfortran"):
        script(tools / name, f"echo {version}")
    script(tools / "micromamba", 'echo micromamba "$@"')
    (tools / "python").symlink_to(sys.executable)
    command = ["sh", ROOT / "scripts/install-tools.sh", tools / "tools", "gcc", "g++", "gfortran"]
    output = subprocess.check_output(command, text=True)
    assert ("-c conda-forge gcc=16 gxx gfortran binutils" in output) == replaced
