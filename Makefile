# Every target sets up .venv on first use. `make help` lists them.
PYTHON ?= python3
SCENARIO ?= 16k_async
BIN := .venv/bin
INSTALL := -m pip install --quiet --disable-pip-version-check --no-compile -c requirements.lock

# pip would take longer to compile every module than to install it, so Python has to keep the
# bytecode of the few that it imports.
unexport PYTHONDONTWRITEBYTECODE

# A path reaches the command through the environment, so neither make nor the shell reads it as code.
override SCENARIO := $(value SCENARIO)
export SCENARIO

.PHONY: help sim plan sweep serve validate test lint bench real-run lock clean

help:
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 12

sim: .venv/product ## simulate SCENARIO (a name or a path); ARGS passes flags on
	@$(BIN)/goodput-sim run "$$SCENARIO" $(ARGS)

plan: .venv/product ## recommend settings for SCENARIO, and rank what to fix
	@$(BIN)/goodput-sim plan "$$SCENARIO" $(ARGS)

sweep: .venv/product ## vary settings of SCENARIO: ARGS="--vary checkpoint.stall=1s..2m/9log"
	@$(BIN)/goodput-sim sweep "$$SCENARIO" $(or $(ARGS),--vary checkpoint.interval=1m..2h/20log)

serve: .venv/product ## serve the calculator at http://127.0.0.1:8000
	@$(BIN)/goodput-sim serve $(ARGS)

validate: .venv/product ## hold the simulator against theory and published figures
	@$(BIN)/goodput-sim validate $(ARGS)

test: .venv/tools ## run the tests
	$(BIN)/pytest -n auto --maxprocesses 8 --dist worksteal $(ARGS)

lint: .venv/tools ## run ruff, strict mypy and import-linter
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/product ## measure speed and memory against their targets
	@$(BIN)/python -m benchmarks $(ARGS)

real-run: .venv/torch/ready ## predict a real PyTorch job with injected faults, then run it (20 min)
	@.venv/torch/bin/python -u -m real_run $(ARGS)

lock: ## rewrite requirements.lock from pyproject.toml (needs uv)
	uv pip compile --quiet --universal --all-extras --python-version 3.11 --no-annotate \
		--custom-compile-command "make lock" -o requirements.lock pyproject.toml

clean: ## remove the environment and the caches; reports stay
	rm -rf .venv .hypothesis .*_cache

.venv/product: pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: pass PYTHON=python3.11")'
	@echo "Setting up .venv (once)" >&2
	@$(PYTHON) -m venv .venv >&2
	@$(BIN)/python $(INSTALL) --editable . >&2
	@touch $@

.venv/tools: .venv/product
	@echo "Installing the test tools (once)" >&2
	@$(BIN)/python $(INSTALL) --editable '.[dev,notebook,slurm]' >&2
	@touch $@

# pip takes torch's CPU build where one of its sources has it. On Linux, set PIP_EXTRA_INDEX_URL to
# PyTorch's CPU index, or you get the CUDA build, which is several GB.
.venv/torch/ready: pyproject.toml requirements.lock
	@echo "Setting up .venv/torch (once)" >&2
	@$(PYTHON) -m venv .venv/torch >&2
	@.venv/torch/bin/python $(INSTALL) --editable . psutil >&2
	@.venv/torch/bin/python -m pip install --disable-pip-version-check torch==2.13.0 >&2
	@touch $@
