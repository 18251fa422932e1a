# See README.md. Every target installs what it needs into .venv first.
SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.PHONY: demo test check lint types package unit scenarios bench lab-up lab-down setup lock

export PATH := $(CURDIR)/.venv/bin:$(PATH)
export ANSIBLE_COLLECTIONS_PATH := $(CURDIR)/.venv/collections

LAB := ANSIBLE_DISPLAY_SKIPPED_HOSTS=false ANSIBLE_PIPELINING=true ansible-playbook -i localhost, tools/playbooks/lab.yml

demo: setup
	@tools/demo.sh

test: check
	@$(MAKE) --no-print-directory scenarios

check: setup
	@$(MAKE) --no-print-directory --jobs=2 --output-sync lint package types unit

lint: setup
	ruff check .
	ruff format --check .
	ansible-lint --offline

types: setup
	MYPYPATH=$(ANSIBLE_COLLECTIONS_PATH) mypy -p ansible_collections.headroom.eviction.plugins
	MYPYPATH=$(ANSIBLE_COLLECTIONS_PATH):tests:benchmarks:tools/kubelet_comparison mypy tools benchmarks roles/lab/files

package: setup
	tools/check-package.sh

unit: setup
	pytest -q
	PYTHONPATH=.venv/oldest-client pytest -q tests/unit/plugin_utils/_k8s

# Two workers make a lane. ONLY="taint drain" picks scenarios, or for `bench` benchmarks.
scenarios: setup
	@LAB_WORKERS=$${LAB_WORKERS:-6} tools/with-lab.sh python tools/scenarios.py $(ONLY)

bench: setup
	@tools/with-lab.sh python benchmarks/run.py $(ONLY)

lab-up: setup
	@$(LAB) -e lab_state=present
	@echo "The lab is up. To use it: . .lab/env"

lab-down: setup
	@$(LAB) -e lab_state=absent

setup: .venv/ready

.venv/ready: requirements.lock tests/oldest-client.lock tools/setup.sh
	@tools/setup.sh

LOCK := uv pip compile --quiet --system-certs --universal --python-version 3.11 --generate-hashes --no-header --no-annotate

# After a change to the dependency groups of pyproject.toml.
lock: setup
	$(LOCK) --group dev -o requirements.lock
	$(LOCK) --group oldest-client -o tests/oldest-client.lock
