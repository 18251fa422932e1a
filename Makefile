# See CONTRIBUTING.md. Every target installs what it needs into .venv first.
SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.PHONY: demo test quick check lint types package sanity unit unit-quick unit-oldest unit-newest scenarios soak bench reference lab-up lab-down setup lock

export PATH := $(CURDIR)/.venv/bin:$(PATH)
export ANSIBLE_COLLECTIONS_PATH := $(CURDIR)/.venv/collections

# It holds a cache of bytecode for the Ansible processes that tests start.
SITE := $(CURDIR)/tests/site
test quick unit scenarios soak: export PYTHONPATH := $(SITE)

LAB := ANSIBLE_DISPLAY_SKIPPED_HOSTS=false ANSIBLE_PIPELINING=true ansible-playbook -i localhost, tools/playbooks/lab.yml

demo: setup
	@tools/demo.sh

test: setup .venv/oldest/ready .venv/newest/ready
	@tools/test.sh

quick: setup
	ruff check .
	ruff format --check .
	@$(MAKE) --no-print-directory --jobs=2 --output-sync types unit-quick

check: setup
	@$(MAKE) --no-print-directory --jobs=2 --output-sync unit lint package sanity types

lint: setup
	ruff check .
	ruff format --check .
	ansible-lint --offline
	python tools/reference.py --check
	if command -v actionlint >/dev/null; then actionlint; fi

types: setup
	MYPYPATH=$(ANSIBLE_COLLECTIONS_PATH) mypy -p ansible_collections.headroom.eviction.plugins
	MYPYPATH=$(ANSIBLE_COLLECTIONS_PATH):tests:benchmarks:tools/kubelet_comparison mypy tools benchmarks roles/lab/files

package: setup
	tools/check-package.sh

sanity: setup
	tools/sanity.sh

unit: setup
	pytest -q --numprocesses=auto --maxprocesses=4 --dist=worksteal --cov --cov-report=
	coverage report --format=total --include='plugins/module_utils/_node/*' --fail-under=85
	coverage report --format=total --include='plugins/plugin_utils/_kubelet/*' --omit='*/model/*' --fail-under=85

unit-quick: setup
	pytest -q --numprocesses=auto --maxprocesses=4 --dist=worksteal --ignore=tests/unit/{playbooks,simulation}

# Molecule is installed only beside the main ansible-core, and the long simulation needs no second run.
unit-oldest unit-newest: unit-%: .venv/%/ready
	PYTHONPATH=$(ANSIBLE_COLLECTIONS_PATH):$(SITE) .venv/$*/bin/pytest -q --ignore=tests/unit/docs/test_molecule_config.py \
		-k 'not three_thousand_steps'

# Scenarios that run at once have different workers.
test scenarios soak: export LAB_WORKERS ?= 6

# ONLY="taint drain" picks scenarios, or for `bench` benchmarks.
scenarios: setup .venv/oldest/ready .venv/newest/ready
	@tools/with-lab.sh python tools/scenarios.py $(ONLY)

soak: setup
	$(if $(ONLY),,pytest -q -m soak)
	@tools/with-lab.sh python tools/scenarios.py --soak $(ONLY)

reference: setup
	python tools/reference.py

bench: setup
	@tools/with-lab.sh python benchmarks/run.py $(ONLY)

lab-up: setup
	@$(LAB) -e lab_state=present
	@echo "The lab is up. To use it: . .lab/env"

lab-down: setup
	@$(LAB) -e lab_state=absent

setup: .venv/ready

.venv/ready: requirements.lock tools/setup.sh
	@tools/setup.sh

test unit unit-quick unit-oldest unit-newest scenarios soak bench: .venv/prometheus/ready

.venv/prometheus/ready: tools/setup-prometheus.sh | .venv/ready
	@tools/setup-prometheus.sh

.venv/oldest/ready: tests/oldest.lock tools/setup-ansible.sh | .venv/ready
	@tools/setup-ansible.sh oldest 3.10

.venv/newest/ready: tests/newest.lock tools/setup-ansible.sh | .venv/ready
	@tools/setup-ansible.sh newest 3.13

LOCK := uv pip compile --quiet --system-certs --universal --generate-hashes --no-header --no-annotate

# After a change to the dependency groups of pyproject.toml.
lock: setup
	$(LOCK) --python-version 3.11 --group dev -o requirements.lock
	$(LOCK) --python-version 3.10 --group oldest -o tests/oldest.lock
	$(LOCK) --python-version 3.13 --group newest -o tests/newest.lock
