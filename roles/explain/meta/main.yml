---
galaxy_info:
  author: The headroom.eviction maintainers
  description: Tell which pods stopped, why, and what to change
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
