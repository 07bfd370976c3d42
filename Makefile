PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: demo test lint

demo: .venv/reading
	$(BIN)/python infer.py datasets/samples/images

test: .venv/everything
	$(BIN)/python -m pytest -q -n 2 --dist loadfile

lint: .venv/everything node_modules/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	npm run --silent lint

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/reading: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

.venv/everything: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e ".[train,serve,cluster,test]"
	touch $@

node_modules/.installed: package.json
	npm install --no-package-lock --no-audit --no-fund
	touch $@
