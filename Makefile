# `make lab`, `make demo` and `make test` each do all the set-up that they need.

PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
export PATH := $(abspath $(BIN)):$(PATH):$(abspath $(VENV))/tools/bin

# The CUDA extra that fits the driver. With no driver, NVRTC alone still lets the tests compile kernels.
DRIVER := $(shell nvidia-smi 2>/dev/null | sed -n 's/.*CUDA[A-Za-z ]*Version: *\([0-9]*\).*/\1/p' | head -n 1)
CUDA := $(if $(DRIVER),$(if $(filter 11 12,$(DRIVER)),cuda12,cuda13),nvrtc)

.PHONY: lab demo test test-slow lint ruff layout types layers native scripts compilers

lab: compilers $(VENV)/has-lab-$(CUDA)
	$(BIN)/acc lab

demo: compilers $(VENV)/has-test-$(CUDA)
	$(BIN)/python scripts/run_notebook.py $(firstword $(sort $(shell find tutorials -name '*laplace*.ipynb')))

test: compilers $(VENV)/has-test-$(CUDA)
	sh scripts/install-tools.sh $(VENV)/tools mpirun
	$(BIN)/python -m pytest -n auto --maxprocesses 8

test-slow: compilers $(VENV)/has-test-$(CUDA) $(VENV)/has-lab-$(CUDA)
	sh scripts/install-tools.sh $(VENV)/tools mpirun chromium configurable-http-proxy
	$(BIN)/python -m pytest -n auto --maxprocesses 4 -m slow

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
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11 ...")'
	$(PYTHON) -m venv $(VENV) || { rm -rf $(BIN); exit 1; }

$(VENV)/has-%-$(CUDA): pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e '.[cpp,$*,$(CUDA)]'
	@touch $@
