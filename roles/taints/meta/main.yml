---
galaxy_info:
  author: The headroom.eviction maintainers
  description: Taint the nodes of a play in one guarded step
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
