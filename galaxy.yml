---
namespace: headroom
name: eviction
version: 0.4.0
readme: README.md
authors:
  - The headroom.eviction maintainers
description: Configure Kubernetes node eviction safely, forecast it, and prove it on the live cluster.
license:
  - GPL-3.0-or-later
tags: [kubernetes, kubelet, eviction, taints, koordinator, infrastructure, tools]
dependencies: {}
# Galaxy requires an address; the project has no public home yet.
repository: https://example.com/headroom/eviction
build_ignore:
  - .ansible
  - .ansible-lint
  - .ci
  - .config
  - .github
  - .gitignore
  - .hypothesis
  - .lab
  - .mypy_cache
  - .ruff_cache
  - .venv
  - Makefile
  - benchmarks
  - dist
  - eviction-alerts
  - eviction-reports
  - molecule
  - pyproject.toml
  - reports
  - requirements.lock
  - tests
  - tools
