---
galaxy_info:
  author: The headroom.eviction maintainers
  description: Prove with drills that pods are evicted as configured
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
