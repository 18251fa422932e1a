---
galaxy_info:
  author: The headroom.eviction maintainers
  description: Tell which workloads go first under memory or disk pressure
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
