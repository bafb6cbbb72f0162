PYTHON ?= python3
BIN := .venv/bin
export ORT_DISABLE_TELEMETRY := 1

.PHONY: demo test lint test-wheel test-system

demo: .venv/has-product
	@$(BIN)/edge-iris demo

test: .venv/has-dev-tools
	$(BIN)/python -m pytest -q -n auto

lint: .venv/has-dev-tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The demo from a built wheel, away from the checkout, so that a file left out of the package shows.
test-wheel: .venv/has-dev-tools
	set -e; scratch=$$(mktemp -d); trap 'rm -rf "$$scratch"' EXIT; \
	$(BIN)/python -m build --outdir "$$scratch" . >/dev/null; \
	$(PYTHON) -m venv "$$scratch/venv"; \
	"$$scratch/venv/bin/pip" install --quiet "$$scratch"/*.whl; \
	cd "$$scratch"; venv/bin/edge-iris demo

test-system: .venv/has-dev-tools
	PATH="$(CURDIR)/$(BIN):$$PATH" tests/system/run

$(BIN)/python:
	@$(PYTHON) installer/pythons.py "Name another, as in: make PYTHON=python3.13"
	$(PYTHON) -m venv .venv

.venv/has-product: pyproject.toml | $(BIN)/python
	@echo "Installing Edge Iris into .venv"
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/has-dev-tools: pyproject.toml | $(BIN)/python
	@echo "Installing Edge Iris and its test tools into .venv"
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[dev]"
	@touch $@ .venv/has-product
