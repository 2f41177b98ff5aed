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

# A wheel, installed in a new environment outside the checkout, must run the demo. It must
# name the extra `sources` for a DuckDB file, and read that file once the extra is there.
wheel-check: $(VENV)/.installed-dev
	set -e; place=$$(mktemp -d); trap 'rm -rf "$$place"' EXIT; \
	$(BIN)/python -m pip wheel -q --no-deps -w "$$place" .; \
	$(PYTHON) -m venv "$$place/env"; cd "$$place"; \
	env/bin/python -m pip install -q --no-compile oddrow-*.whl; \
	env/bin/oddrow demo --report out.html; test -s out.html; \
	"$(abspath $(BIN))/python" -c "import duckdb; duckdb.connect('t.db').sql('create table t as from range(9)')"; \
	env/bin/oddrow scan t.db 2>&1 | grep -F 'oddrow[sources]'; \
	env/bin/python -m pip install -q --no-compile "$$(echo oddrow-*.whl)[sources]"; \
	env/bin/python -c "import psycopg, pyreadstat"; env/bin/oddrow scan t.db --method mad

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
