---
galaxy_info:
  author: The headroom.eviction maintainers
  description: Report the eviction settings, headroom and drift of each node
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
