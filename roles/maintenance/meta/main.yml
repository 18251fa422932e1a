---
galaxy_info:
  author: The headroom.eviction maintainers
  description: Run your own tasks on drained nodes, and open them again
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
