---
galaxy_info:
  author: The headroom.eviction maintainers
  description: Recommend thresholds and reservations from what the nodes really use
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
