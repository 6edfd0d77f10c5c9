PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
MEDQU_DATA ?= $(abspath $(wildcard ../shared/data))
export MEDQU_DATA

.PHONY: run test install crash-test example

run: $(INSTALLED)
	$(BIN)/python app.py $(ARGS)

test: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	DENO_NO_UPDATE_CHECK=1 $(BIN)/deno lint
	DENO_NO_UPDATE_CHECK=1 $(BIN)/deno fmt --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest $(ARGS)

install: $(INSTALLED)

crash-test: $(INSTALLED)
	MEDQU_TEST_KILLS=100 $(BIN)/pytest -s tests/app/test_crashes.py

example: $(INSTALLED)
	$(BIN)/medqu summarize --input human_eval/study/examples/questions.csv --model baseline --model mtl \
		--output human_eval/study/examples/outputs.csv --overwrite

$(INSTALLED): requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
ifeq ($(shell uname)$(wildcard /proc/driver/nvidia /dev/dxg)$(CI),Linux)
	# With no NVIDIA driver, torch's CPU build saves gigabytes. If it is out of reach, go on.
	-$(BIN)/pip install --retries 0 --no-deps --index-url https://download.pytorch.org/whl/cpu \
		$(shell grep ^torch== requirements.txt)
endif
	$(BIN)/pip install --requirement requirements.txt
	$(BIN)/pip install --no-deps --no-build-isolation --editable .
	touch $@
