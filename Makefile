PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo test test-rest lint docs figures bench clean

demo: $(READY)
	$(BIN)/corbandit plan restaurant --periods 2 --html plan.html
	$(BIN)/corbandit backtest restaurant --plot backtest.png --out backtest.html

test: $(READY)
	$(BIN)/pytest -q -n auto

# Needs CORBANDIT_TEST_POSTGRES and some programs; .ci/run installs them and starts a server.
test-rest: $(READY)
	$(BIN)/pytest -q -n auto -m "postgres or slow or system"

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# To read and search it: .venv/bin/mkdocs serve
docs: $(READY)
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build

figures: $(READY)
	$(BIN)/python examples/paper_figures.py

# The benchmarks of docs/results.md that need no other files.
BENCHMARKS := histories change ordering offers outside shelf_prices limits regret \
	segments identification uplift speed dask_overhead chain_speed experiment_growth service_load reading

bench: $(READY)
	$(BIN)/pip install -q -c constraints.txt -e ".[bench]"
	for name in $(BENCHMARKS); do $(BIN)/python benchmarks/$$name.py || exit; done
	$(BIN)/python benchmarks/estimating.py price-coffee

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -c constraints.txt -e ".[dev]"
	touch $@

clean:
	rm -rf .venv build dist site figures backtest.png backtest.html plan.html
