# `make lab`, `make demo` and `make test` each do all the set-up that they need.

# `python3`, unless that is too old and a newer one stands beside it, as on RHEL 8.
NEW_ENOUGH := import sys; sys.exit(sys.version_info < (3, 11))
PYTHON ?= $(shell for each in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$each -c '$(NEW_ENOUGH)' 2>/dev/null && echo $$each && break; done)
VENV ?= .venv
BIN := $(VENV)/bin
export PATH := $(abspath $(BIN)):$(abspath $(VENV))/tools/bin:$(PATH)

ifneq ($(shell $(PYTHON) -c '$(NEW_ENOUGH)' 2>/dev/null && echo yes),yes)
$(error Python 3.11 or later is needed. Name one, as in `make PYTHON=python3.12`, or use environment.yml)
endif
# The extra that fits the driver and the GPUs. On a login node, name it: `make CUDA=cuda12`.
CUDA := $(or $(shell $(PYTHON) scripts/cuda_extra.py),$(error This machine is not supported))

.PHONY: lab demo test test-slow lint ruff layout types layers native scripts compilers

lab: compilers $(VENV)/has-lab-$(CUDA)
	$(BIN)/acc lab

demo: compilers $(VENV)/has-test-$(CUDA)
	$(BIN)/python scripts/run_notebook.py $(firstword $(sort $(shell find tutorials -name '*laplace*.ipynb')))

test: compilers $(VENV)/has-test-$(CUDA)
	sh scripts/install-tools.sh $(VENV)/tools mpirun
	$(BIN)/python -m pytest -n auto --maxprocesses 8

# What tests/toolchain/test_other_machines.py builds with. None of it is on a path.
OTHER_MACHINES := $(VENV)/gcc-10/bin/gcc $(VENV)/gcc-16/bin/gcc $(VENV)/nvrtc-12

test-slow: compilers $(VENV)/has-test-$(CUDA) $(VENV)/has-lab-$(CUDA) $(OTHER_MACHINES)
	sh scripts/install-tools.sh $(VENV)/tools mpirun chromium configurable-http-proxy
	$(BIN)/python -m pytest -n auto --maxprocesses 4 -m 'slow and not exhaustive'

lint: ruff layout types layers native scripts

ruff: $(VENV)/has-test-$(CUDA)
	$(BIN)/ruff check .

layout: $(VENV)/has-test-$(CUDA)
	$(BIN)/ruff format --check .

types: $(VENV)/has-test-$(CUDA)
	$(BIN)/mypy

layers: $(VENV)/has-test-$(CUDA)
	$(BIN)/lint-imports --no-cache

RUNTIME := acc_kernel/runtime
native: compilers $(VENV)/has-test-$(CUDA)
	$(BIN)/clang-format --dry-run --Werror $(shell find $(RUNTIME) -name '*.[ch]' -o -name '*.cpp')
	printf '#include "%s"\n' $(wildcard $(RUNTIME)/src/*/*.cpp) | \
		g++ -std=c++17 -fsyntax-only -Wall -Werror -I$(RUNTIME)/include -x c++ -

scripts: export DENO_NO_UPDATE_CHECK := 1
scripts: $(VENV)/has-test-$(CUDA)
	$(BIN)/deno fmt --check
	$(BIN)/deno lint

compilers: | $(BIN)/python
	@sh scripts/install-tools.sh $(VENV)/tools gcc g++ gfortran

$(BIN)/python:
	$(PYTHON) -m venv $(VENV) || { rm -rf $(BIN); exit 1; }

PIP := $(BIN)/python -m pip --quiet --disable-pip-version-check

# CuPy cannot live beside another version's packages, so what another extra brought goes first.
STALE = $(if $(filter cuda%,$(CUDA)),$(filter-out %-$(CUDA),$(wildcard $(VENV)/has-*)))
OF_CUDA := cupy-cuda12x cupy-cuda13x nvidia-cuda-nvrtc nvidia-cuda-runtime
$(VENV)/has-%-$(CUDA): pyproject.toml | $(BIN)/python
	$(if $(STALE),$(PIP) uninstall --quiet --yes $(OF_CUDA) && rm -f $(STALE))
	$(PIP) install -e '.[cpp,$*,$(CUDA)]'
	@touch $@

$(VENV)/gcc-%/bin/gcc: | $(BIN)/python
	$(BIN)/python scripts/install_conda.py $(VENV)/gcc-$* gcc=$* gxx gfortran \
		sysroot_linux-$(subst x86_64,64,$(shell uname -m))=2.28

$(VENV)/nvrtc-12: | $(BIN)/python
	$(PIP) install --target $@ 'nvidia-cuda-nvrtc-cu12==12.9.*'
