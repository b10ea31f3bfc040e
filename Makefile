PYTHON ?= $(shell command -v python$$(cat .python-version) || echo python3)
BIN = .venv/bin
INSTALL = $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: run test test-all lint

run: .venv/.runs
	$(BIN)/python -m rlexp env=fsracing agent=sac +aug=mirror

test: .venv/.installed
	$(BIN)/python -m pytest -q -n 3 --dist worksteal -m "not slow"

test-all: .venv/.installed
	$(BIN)/python -m pytest -q -n 3 --dist worksteal

lint: .venv/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.runs: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable .
	touch $@

# Box2D has no wheel for this Python, and builds with SWIG and a C++ compiler.
.venv/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) setuptools swig
	PATH="$(CURDIR)/$(BIN):$$PATH" $(INSTALL) --no-build-isolation box2d-py
	$(INSTALL) --editable ".[dev]"
	touch $@
