CONDA ?= $(shell command -v micromamba || command -v mamba || command -v conda)
ENV := $(CURDIR)/.conda
# Quarto finds its tools through the variables that the activation scripts set.
RUN := export CONDA_PREFIX="$(ENV)" PATH="$(ENV)/bin:$$PATH"; \
	for script in "$(ENV)"/etc/conda/activate.d/*.sh; do . "$$script"; done;
SHELL := bash
.SILENT:
.PHONY: book read lab test lint test-pages test-edits test-install references bench env lock

book: env
	$(RUN) python -m book

read: book
	$(RUN) python -m http.server --bind 127.0.0.1 --directory _book 8000

lab: env
	$(RUN) python -m book.lab notebooks

test: lint
	$(RUN) pytest -n 2 --dist loadfile -m "not browser and not install and not edits"
	$(RUN) python -m book --offline --no-render

lint: env
	$(RUN) ruff check && ruff format --check && mypy

test-pages: env
	$(RUN) python -m book --offline && pytest -m browser

test-edits: env
	$(RUN) pytest -n 2 -m edits

test-install: env
	$(RUN) pytest -m install

references: env
	$(RUN) python -m book.references

bench: env
	$(RUN) python -m benchmarks

env: .conda/.libraries

.conda/.programs: environment.yml
	test -n "$(CONDA)" || { echo "Install micromamba, mamba or conda first." >&2; exit 1; }
	echo "Setting up .conda (a few minutes, once)"
	rm -rf "$(ENV)"
	"$(CONDA)" env create --yes --quiet --prefix "$(ENV)" --file environment.yml
	touch $@

.conda/.libraries: .conda/.programs requirements.txt pyproject.toml
	$(RUN) uv pip install --quiet --compile-bytecode --python "$(ENV)/bin/python" -r requirements.txt
	touch $@

lock: .conda/.programs
	$(RUN) export UV_PYTHON="$(ENV)/bin/python"; uv lock && \
		uv export --quiet --no-header --no-hashes --no-annotate --output-file requirements.txt
