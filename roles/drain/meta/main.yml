---
galaxy_info:
  author: The headroom.eviction maintainers
  description: Drain the nodes of a play, or evict their misplaced pods
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
