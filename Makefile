PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: run test lint benchmark screenshots team-trial

run: $(VENV)/.installed
	$(BIN)/claimscope

test: $(VENV)/.installed-dev
	$(BIN)/pytest -n 2 --dist loadfile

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
