PYTHON ?= python3
BIN = .venv/bin

.PHONY: run test lint

run: .venv/.installed
	$(BIN)/python -m rlexp env=fsracing agent=sac +aug=mirror

test: .venv/.installed
	$(BIN)/python -m pytest -q -n 2 --dist worksteal

lint: .venv/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/.installed: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@
