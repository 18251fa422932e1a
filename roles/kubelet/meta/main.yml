---
galaxy_info:
  author: The headroom.eviction maintainers
  description: Set kubelet eviction thresholds, reservations and enforcement
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
