PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint wheel-check bench

demo: $(VENV)/.installed
	$(BIN)/oddrow demo

test: $(VENV)/.installed-dev
	$(BIN)/python -m pytest -q -n auto --maxprocesses 4 --dist loadfile

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# A wheel, installed in a new environment outside the checkout, must run the demo.
wheel-check: $(VENV)/.installed-dev
	set -e; place=$$(mktemp -d); trap 'rm -rf "$$place"' EXIT; \
	$(BIN)/python -m pip wheel -q --no-deps -w "$$place" .; \
	$(PYTHON) -m venv "$$place/env"; cd "$$place"; \
	env/bin/python -m pip install -q --no-compile oddrow-*.whl; \
	env/bin/oddrow demo --report out.html; test -s out.html

bench: $(VENV)/.installed-bench
	$(BIN)/python benchmarks/speed.py --data $(DATA)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

$(VENV)/.installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e ".[$*]"
	touch $@ $(VENV)/.installed
