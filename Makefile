PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

# NumPy's own wheel for the Pyodide in package.json. It has no final release yet.
WASM_NUMPY := numpy==2.6.0rc1 --platform pyemscripten_2026_0_wasm32 --python-version 3.14
KERNELS := explorer/engine/kernels/wasm/kernels
WASM ?= $(KERNELS).wasm
# The tests start many Pythons, and each would compile the source again if none may save the result.
PYTEST := PYTHONDONTWRITEBYTECODE= OMP_NUM_THREADS=1 $(BIN)/python -m pytest -n 2 --dist loadfile --no-loadscope-reorder
HAS_NODE := $(shell npm --version >/dev/null 2>&1 && node -p "parseInt(process.versions.node) >= 20")

.PHONY: run site lab wasm test test-slow lint test-scripts lint-scripts notebooks bench

run: .venv/has-app
	$(BIN)/rbm-explorer serve $(ARGS)

site: .venv/has-app
	$(BIN)/rbm-explorer serve --in-browser $(ARGS)

lab: .venv/has-app
	$(BIN)/rbm-explorer lab $(ARGS)

test: .venv/has-dev test-scripts
	$(PYTEST) -m "not slow" $(ARGS)

test-slow: .venv/has-dev $(if $(filter true,$(HAS_NODE)),node_modules/.installed .wheels/.fetched)
	$(PYTEST) -m slow $(ARGS)

lint: .venv/has-dev lint-scripts
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

ifeq ($(HAS_NODE),true)
test-scripts: node_modules/.installed .wheels/.fetched
	npm test

lint-scripts: node_modules/.installed
	npm run lint
else
test-scripts lint-scripts:
	@echo "$@ needs Node 20 or later, with npm, and was not run."
	@test -z "$(CI)"
endif

notebooks: .venv/has-dev
	$(BIN)/python notebooks/source/build.py

# Debian 12's clang and lld (14) give the committed module, byte for byte.
wasm:
	mkdir -p build
	clang-14 --target=wasm32-unknown-emscripten -msimd128 -mbulk-memory -O3 -fPIC -ffreestanding \
		-fno-strict-aliasing -fvisibility=hidden -Wall -Werror -c $(KERNELS).c -o build/kernels.o
	wasm-ld-14 --experimental-pic -shared --strip-all build/kernels.o -o $(WASM)
	chmod -x $(WASM)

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

node_modules/.installed: package.json
	npm install --ignore-scripts --no-audit --no-fund
	@touch $@

.wheels/.fetched: Makefile | .venv/has-app
	rm -rf .wheels
	$(BIN)/python -m pip download --quiet --no-deps --only-binary :all: --dest .wheels $(WASM_NUMPY)
	@touch $@
