"""The cache never serves a stale or damaged build, and is private and bounded."""

import errno
import os
import re
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import acc_kernel
from acc_kernel.execution.session import Session
from acc_kernel.options import Options
from acc_kernel.toolchain import compilers, jobs
from acc_kernel.toolchain.cache import Cache

PRINT = '#include <stdio.h>\n#include "value.h"\nint main() { printf("%d", VALUE); }\n'


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ACC_KERNEL_CACHE", str(tmp_path / "cache"))
    return Cache(size=25_000)


def store(cache, key, value="value"):
    with cache.scratch() as folder:
        (folder / "file").write_bytes(b"x" * 10_000)
        return cache.put(key, folder, value)


def test_an_unchanged_program_runs_no_compiler(here, monkeypatch):
    Path("value.h").write_text("#define VALUE 1\n")
    assert acc_kernel.run(PRINT, device="cpu").stdout == "1"
    monkeypatch.setattr(jobs, "Job", None)
    assert acc_kernel.run(PRINT, device="cpu", args=["other"], label="again").stdout == "1"


@pytest.mark.parametrize("device", ["cpu", "serial"])
def test_headers_and_flags_count(here, device):
    def printed(flags="-Iinclude"):
        return acc_kernel.run(PRINT, device=device, flags=flags).stdout

    Path("include").mkdir()
    header = Path("include/value.h")
    header.write_text("#ifndef VALUE\n#define VALUE 1\n#endif\n")
    assert printed() == "1"
    times = header.stat()
    header.write_text("#ifndef VALUE\n#define VALUE 2\n#endif\n")
    os.utime(header, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert printed() == "2"
    assert printed("-Iinclude -DVALUE=3") == "3"
    Path("value.h").write_text("#define VALUE 4\n")  # a new file hides the old one
    assert printed() == "4"


def test_precompiled_headers_change_nothing_but_the_wait(here):
    Path("mine.h").write_text("#include <vector>\nint twice(int n) { return 2 * n; }\n")
    text = """#include <iostream>
    #include "mine.h"
    int main() { std::vector<int> v{%s};
      std::cout << twice(v[0]) << std::flush; return *(volatile int *)0; }"""
    for number in (3, 4):
        report = acc_kernel.run(text % number, device="cpu")
        assert (report.stdout, [e.pos.line for e in report.errors]) == (str(2 * number), [4])
    assert list(Cache().root.glob("*/*/gch"))


def test_a_changed_library_counts(here):
    text = '#include <stdio.h>\nint value(void);\nint main() { printf("%d", value()); }'
    for value in "12":
        Path("value.c").write_text(f"int value(void) {{ return {value}; }}")
        assert os.system("gcc -fPIC -c value.c && ar rc libvalue.a value.o") == 0
        assert acc_kernel.run(text, device="serial", flags="-L. -lvalue").stdout == value


def test_another_gpu_counts(here, acc):
    Path("a.c").write_text("int a[1];\nint main(void) {\n#pragma acc serial\na[0] = 4;\n}")
    hidden = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    for number in (80, 90):
        done = acc("cc", "--device=gpu", f"-gpu=cc{number}", "a.c", env=hidden)
        assert done.returncode == 0, done.stderr
        assert set(re.findall(rb"sm_(\d+)", Path("a.out").read_bytes())) == {b"%d" % number}


def test_a_changed_compiler_counts(here, monkeypatch):
    real = compilers.find("fortran").command[0]
    wrapper = here / "my fortran"
    monkeypatch.setenv("FC", str(wrapper))
    for value in ("1", "22"):
        wrapper.write_text(f'#!/bin/sh\nexec {real} -DVALUE={value} "$@"\n')
        wrapper.chmod(0o755)
        assert acc_kernel.run("print *, VALUE", device="serial").stdout.strip() == value


def test_a_versioned_compiler_is_found_and_a_missing_one_named(here, monkeypatch):
    real = compilers.find("fortran").command[0]
    monkeypatch.setenv("PATH", str(here))
    monkeypatch.setenv("FC", "acc cc")
    [error] = acc_kernel.run("print *, 1", device="serial").errors
    assert (error.code, "apt-get install" in error.message) == ("toolchain", True)
    (here / "gfortran-13").symlink_to(real)
    assert compilers.find("fortran").command == (str(here / "gfortran-13"),)


@pytest.mark.parametrize("name", ["file", "manifest"])
@pytest.mark.parametrize("damage", [lambda data: data[:-1], lambda data: b"", lambda data: None])
def test_a_damaged_entry_is_dropped(cache, name, damage):
    path = store(cache, "key").directory / name
    damaged = damage(path.read_bytes())
    path.unlink() if damaged is None else path.write_bytes(damaged)
    assert cache.get("key") is None
    store(cache, "key", "new")
    assert cache.get("key").value == "new"


def test_the_least_recently_used_go_first(cache):
    for age, key in enumerate("abcd"):
        os.utime(store(cache, key).directory, (0, time.time() - 1000 * (9 - age)))
    assert cache.get("a")
    cache.trim()
    assert [key for key in "abcd" if cache.get(key)] == ["a", "d"]


def test_a_folder_that_others_can_write_is_not_used(cache, tmp_path, monkeypatch):
    assert cache.root.stat().st_mode & 0o777 == 0o700
    cache.root.chmod(0o777)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    assert Cache().root == tmp_path / f"acc-kernel-{os.geteuid()}"


def test_a_home_that_cannot_be_written_is_passed_over(tmp_path, monkeypatch):
    (tmp_path / "home").write_text("a file, so that not even root can make a folder in it")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("ACC_KERNEL_CACHE", raising=False)
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    store(Cache(), "key")
    assert Cache().get("key").directory.is_relative_to(tmp_path)


def test_a_full_disk_is_named(monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_text", full)
    [error] = acc_kernel.run(f'puts("{time.time()}");', device="serial").errors
    assert "disk that holds the build cache is full" in error.message
    assert list((Cache().root / "scratch").glob(f"{os.getpid()}-*")) == []


def test_the_same_cell_is_built_by_several_at_once():
    word = str(time.time())
    with ThreadPoolExecutor(3) as pool:
        runs = pool.map(
            lambda _: Session().run(f'puts("{word}");', Options(device="cpu")), range(3)
        )
        assert [report.stdout for report in runs] == [word + "\n"] * 3


def test_a_removed_cache_is_rebuilt(cache):
    store(cache, "key")
    shutil.rmtree(cache.root)
    store(Cache(), "key")
    assert Cache().get("key")
