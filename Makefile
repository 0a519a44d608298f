PYTHON ?= python3
BIN := .venv/bin

.PHONY: run full test lint perf gpu-report leaderboard

run: .venv/installed
	$(BIN)/duckrabbit run --preview --suite drawn --suite bistable --controls \
		-e gradcam -e gradcam-contrast -e saliency -e integrated-gradients

full: .venv/installed
	$(BIN)/duckrabbit run

# The tests download weights. An inherited timeout of over 24 days would overflow in httpcore2.
test: .venv/installed-dev
	OMP_NUM_THREADS=1 HF_HUB_ETAG_TIMEOUT=3600 $(BIN)/pytest -n 2 --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

perf: .venv/installed-dev
	$(BIN)/python perf/compare.py

gpu-report: .venv/installed-dev
	$(BIN)/python perf/gpu_report.py

leaderboard: .venv/installed
	$(BIN)/duckrabbit leaderboard results --board all --out README.md
	$(BIN)/duckrabbit leaderboard results --out site

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -e .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -e ".[dev]"
	touch $@ .venv/installed
