PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: run demo test quick check format frames docs screenshot bench

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@

run: $(READY)
	@$(BIN)/dsh-tui $(ARGS)

demo: $(READY)
	@$(BIN)/dsh-tui --demo

test: $(READY)
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 $(ARGS)

quick: $(READY)
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --quick tests $(ARGS)

check: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(READY)
	$(BIN)/ruff check --fix --quiet --exit-zero .
	$(BIN)/ruff format .

frames: $(READY)
	$(BIN)/python -m scripts.record_frames $(ARGS)

docs: $(READY)
	$(BIN)/python -m scripts.reference

screenshot: $(READY)
	$(BIN)/python -m scripts.screenshot

bench: $(READY)
	$(BIN)/python -m bench $(ARGS)
