PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt
TEST_TOOLS := httpx hypothesis matplotlib pytest pytest-xdist time-machine xlwt

.PHONY: demo pages test test-oldest lint

demo: .venv/.run
	$(BIN)/ashcast demo

pages: .venv/.run
	$(BIN)/ashcast demo --serve

# Three processes keep two cores busy, as many tests wait for a server or a browser.
test: .venv/.dev
	$(BIN)/python -m pytest -n 3 --dist worksteal $(TESTS)

# The oldest release of each dependency that pyproject.toml allows, on a test of each one's use.
OLDEST := .venv/oldest
OLDEST_TESTS := tests/digitizer/test_pdf.py tests/store/test_format_0001.py \
	$(addprefix tests/intake/test_,pdf_tables.py workbook_formats.py) \
	'tests/services/test_golden_versions.py::test_every_method_gives_the_numbers_of_its_revision[viscosity]' \
	tests/web/test_api.py \
	tests/web/test_access.py::test_the_service_stops_cleanly
test-oldest: .venv/.dev
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(OLDEST)
	$(BIN)/uv pip compile --quiet --python $(OLDEST) --resolution lowest-direct pyproject.toml -o $(OLDEST)/pins.txt
	$(BIN)/uv pip install --quiet --python $(OLDEST) -c $(OLDEST)/pins.txt . $(TEST_TOOLS)
	$(OLDEST)/bin/python -m pytest $(OLDEST_TESTS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e .
	touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e '.[dev]'
	touch $@ .venv/.run
