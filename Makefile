PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: run lab test lint notebooks bench

run: .venv/has-app
	$(BIN)/rbm-explorer serve $(ARGS)

lab: .venv/has-app
	$(BIN)/rbm-explorer lab $(ARGS)

test: .venv/has-dev
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest -n 2 --dist loadfile --no-loadscope-reorder $(ARGS)

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

notebooks: .venv/has-dev
	$(BIN)/python notebooks/source/build.py

bench: .venv/has-bench
	$(BIN)/python benchmarks/training.py $(ARGS)

# The import compiles the training loops now, so that the first page learns at once.
.venv/has-app: pyproject.toml
	@$(PYTHON) -c "import sys; sys.version_info >= (3, 11) or sys.exit('Python 3.11 or later is needed. Try: make PYTHON=python3.11')"
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --editable .
	$(BIN)/python -c "import explorer.engine.kernels.compiled"
	@touch $@

.venv/has-%: .venv/has-app
	$(BIN)/python -m pip install --editable ".[$*]"
	@touch $@
