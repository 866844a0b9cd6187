PYTHON ?= python3
VENV ?= .venv
SCRIPTS = $(if $(filter Windows_NT,$(OS)),Scripts,bin)
BIN = $(VENV)/$(SCRIPTS)

.PHONY: run test test-quick test-no-links test-lowest test-windows test-macos-disk test-round-trip lint docs bench conformance conformance-random

# Install skillctl alone, then list this repository's skills.
run: .venv-run/installed
	@.venv-run/$(SCRIPTS)/skillctl list

test: $(VENV)/installed
	$(BIN)/python -m pytest -n auto -q

test-quick: $(VENV)/installed
	$(BIN)/python -m pytest -n auto -q -m 'not slow'

# The main install tests as most users of Windows have it: with no right to make links.
NO_LINKS = links add_link new sync remove forced_remove spare_copies tidy
test-no-links: $(VENV)/installed
	$(BIN)/python -m pytest -n auto -q --no-links -m 'not slow' \
		$(NO_LINKS:%=tests/install/test_%.py) tests/changes/test_undo.py

# The tests, with every dependency and extra at its declared lower bound. ARGS go to pytest.
test-lowest:
	$(PYTHON) -m venv .venv-lowest
	$(PYTHON) scripts/lower_bounds.py > .venv-lowest/bounds.txt
	.venv-lowest/$(SCRIPTS)/python -m pip install --quiet --editable '.[dev]' \
		--requirement .venv-lowest/bounds.txt
	.venv-lowest/$(SCRIPTS)/python -m pytest -q $(or $(ARGS),-n auto)

# The tests on Windows' own Python, under Wine. ARGS go to pytest.
test-windows:
	scripts/platforms/windows.sh -m pytest -q $(or $(ARGS),-n auto)

# On a disk that ignores case and Unicode form, as root. See docs/platforms.md. ARGS go to pytest.
test-macos-disk: $(VENV)/installed
	scripts/platforms/macos_disk.sh $(BIN)/python -m pytest -q -m 'not slow' \
		$(or $(ARGS),-n auto tests/install tests/catalog tests/choices)

# One project, passed through git between Linux, Wine and that disk, and changed on each.
test-round-trip: $(VENV)/installed
	scripts/platforms/round_trip.sh $(BIN)/python

lint: $(VENV)/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --platform linux --cache-dir .mypy_cache/linux
	$(BIN)/mypy --platform darwin --cache-dir .mypy_cache/darwin
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32
	$(BIN)/lint-imports
	$(BIN)/skillctl doctor --strict

# Ask the real agents, installed from npm. See docs/conformance.md.
# LATEST=1 asks their newest releases instead, and AGENT="codex gemini" picks some.
conformance: $(VENV)/installed
	$(BIN)/python -m conformance $(if $(LATEST),latest,check) $(addprefix --agent=,$(AGENT))
	$(if $(LATEST),,$(BIN)/python -m conformance usage $(addprefix --agent=,$(AGENT)))

# The same on random whole setups, before and after off. SEEDS=100..399 picks others than 0..99.
conformance-random: $(VENV)/installed
	$(BIN)/python -m conformance random $(addprefix --seeds=,$(SEEDS)) $(addprefix --agent=,$(AGENT))

# The table of rules and the picture that are made from the code. Tests fail while one is stale.
docs: $(VENV)/installed
	$(BIN)/python -m scripts.generate_rules
	$(BIN)/python -m scripts.picture

# A real install, not an editable one, timed beside its peers. See docs/performance.md.
bench:
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/python -m pip install --quiet . agnix==0.59.3 toktok-rs
	.venv-bench/bin/python -m benchmarks.peers $(ARGS)
	.venv-bench/bin/python -m benchmarks.commands
	.venv-bench/bin/python -m benchmarks.adopt
	.venv-bench/bin/python -m benchmarks.doctor_base

.venv-run/installed: pyproject.toml
	$(PYTHON) -m venv .venv-run
	.venv-run/$(SCRIPTS)/python -m pip install --quiet --editable .
	@touch $@

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	@touch $@
