# Each target does its own set-up, into .venv.
PYTHON ?= python3
BIN := .venv/bin
IMAGES ?= ../shared/data/overlays/train/images
ROUNDS ?= 1
# Packages are installed without bytecode, so Python must be free to cache what is used.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-windows lint reference bench

demo: .venv/base
	sh .ci/programs tesseract || echo "Going on without Tesseract."
	test -f demo/config.yml || $(BIN)/mtriage init demo
	$(BIN)/mtriage run demo/config.yml

test: .venv/dev
	sh .ci/programs tesseract chromium strace ogrinfo
	.ci/with-docker $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

test-windows: .venv/dev
	.ci/windows

lint: .venv/dev node_modules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy
	npm run --silent lint

bench: .venv/dev
	sh .ci/programs tesseract
	$(BIN)/python -m benchmarks.speed $(IMAGES) $(ROUNDS)

reference: .venv/dev
	PYTHONPATH=tests $(BIN)/python -c "import test_cli; print(test_cli.reference(), end='')" > docs/reference.md
	$(BIN)/python tests/manual.py > docs/classes.md

node_modules: package-lock.json
	sh .ci/programs npm
	npm ci --no-audit --no-fund
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/base: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --no-compile --editable '.[dev]'
	touch $@
