PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

# Tests that drive a browser or another program, read large public files, rank whole queues, or fit many times over
SLOW = tests/browser tests/pages tests/casework tests/checks \
	tests/test_manual.py tests/test_worked_examples.py tests/test_architecture.py \
	tests/core/test_cluster.py tests/core/test_recovery.py tests/data/test_public_files.py \
	tests/exclusions/test_matching.py tests/explore/test_against_pandas.py \
	tests/coclustering/test_cocluster_command.py tests/outliers/test_stan_program.py tests/outliers/test_student_t.py

.PHONY: run test test-slow lint benchmark screenshots team-trial

run: $(VENV)/.installed
	$(BIN)/claimscope

test: $(VENV)/.installed-dev
	$(BIN)/pytest -n 2 --dist loadfile $(addprefix --ignore=,$(SLOW))

test-slow: $(VENV)/.installed-dev
	$(BIN)/pytest -n 2 --dist loadfile $(SLOW)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

benchmark: $(VENV)/.installed-dev
	$(BIN)/python -m benchmarks $(TOPICS)

screenshots: $(VENV)/.installed-dev
	$(BIN)/python -m scripts.screenshots

team-trial: $(VENV)/.installed-dev
	npm install --silent --prefix build/team-trial oidc-provider@9
	$(BIN)/python -m scripts.team_trial build/team-trial

$(VENV)/.installed: pyproject.toml requirements.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet -r requirements.txt -e .
	touch $@

$(VENV)/.installed-dev: $(VENV)/.installed requirements-dev.txt
	$(BIN)/python -m pip install --quiet -r requirements-dev.txt
	touch $@
